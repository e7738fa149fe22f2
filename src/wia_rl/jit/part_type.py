"""Teaching numba what a `Part` is: a pointer to its packed words, with attributes at known offsets.

Arrays and generators are rebuilt from their addresses without an owner, so compiled code counts no
references. Python keeps them alive for the length of the call.
"""

# numba's extension interface has no annotations.
# mypy: disable-error-code="no-untyped-call, untyped-decorator, attr-defined, union-attr"
# mypy: disable-error-code="misc, override"

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, typeof, types
from numba.core import cgutils, errors, imputils
from numba.core.ir import SetAttr
from numba.core.typing import templates
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

from wia_rl.jit.parts import Field, PartSchema, constant_field, is_constant
from wia_rl.jit.programs import member_of, source_function
from wia_rl.jit.twins import refilled

_WORD = ir.IntType(64)
_NUMBER_TYPES = {"bool": types.boolean, "int": types.int64, "float": types.float64}
_FITTING_TYPES = {
    "bool": (types.Boolean,),
    "int": (types.Boolean, types.Integer),
    "float": (types.Boolean, types.Integer, types.Float),
}


class PartType(types.Type):
    """The type of one part in one compilation unit."""

    def __init__(self, schema: PartSchema, name: str, compile_method: Callable[[Any], Any]) -> None:
        self.owner = schema.owner
        self.fields = {field.name: field for field in schema.fields}
        self.compile_method = compile_method
        self.children = {
            field.name: PartType(field.detail, f"{name}.{field.name}", compile_method)
            for field in schema.fields
            if field.kind == "part"
        }
        super().__init__(f"{schema.owner.__name__}_{name}")

    def field(self, name: str) -> Field:
        """An attribute of the instance or, failing that, a constant of the class."""
        if name in self.fields:
            return self.fields[name]
        if name in self.owner._never_compiled:
            # The program's hash leaves it out, so an edit to it would go unseen.
            raise errors.TypingError(f"{self.owner.__name__}.{name} runs only in Python")
        member = member_of(self.owner, name)
        if is_constant(member):
            return constant_field(name, member)
        if isinstance(member, property):
            return Field(name, "property", 0, self.compile_method(member))
        if source_function(member):
            return Field(name, "method", 0, member)
        raise errors.TypingError(
            f"{self.owner.__name__}.{name} is not a number or an array that __init__ has set"
        )


def attachment(schema: PartSchema, name: str, compile_method: Callable[[Any], Any]) -> Any:
    """A compiled function that turns packed words into their root part."""
    root = PartType(schema, name, compile_method)

    @intrinsic
    def attach(typing_context: Any, words: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data = context.make_array(words)(context, builder, values[0]).data
            return builder.bitcast(data, cgutils.voidptr_t)

        return root(words), generate

    return attach


register_model(PartType)(models.OpaqueModel)


@infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> Any:
        field = part.field(name)
        match field.kind:
            case "bool" | "int" | "float":
                return _NUMBER_TYPES[field.kind]
            case "tuple":
                return types.Tuple([_NUMBER_TYPES[kind] for kind in field.detail])
            case "constant":
                return typeof(field.detail[0])
            case "array":
                dtype, dimensions, _, read_only = field.detail
                return types.Array(from_dtype(np.dtype(dtype)), dimensions, "C", readonly=read_only)
            case "generator":
                return types.npy_rng
            case "part":
                return part.children[name]
            case "property":
                getter = types.Dispatcher(field.detail)
                return getter.get_call_type(self.context, (part,), {}).return_type
            case "method" | "callback":
                if (part, name) not in _bound_types:
                    define = _define_method if field.kind == "method" else _define_callback
                    _bound_types[part, name] = types.BoundFunction(define(part, field), part)
                return _bound_types[part, name]
        raise errors.TypingError(
            f"{part.owner.__name__}.{name} is a {field.detail}; compiled code can use numbers, "
            "tuples of numbers and contiguous numpy arrays"
        )


_bound_types: dict[tuple[PartType, str], Any] = {}


def _define_method(part: PartType, field: Field) -> Any:
    function = types.Dispatcher(part.compile_method(field.detail))
    skipped = int(isinstance(field.detail, staticmethod))

    class Method(templates.AbstractTemplate):
        key = (part, field.name)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            arguments = (part, *map(_widened, arguments))[skipped:]
            signature = function.get_call_type(self.context, arguments, keywords)
            return signature.replace(recvr=part) if skipped else signature.as_method()

    @lower_builtin(Method.key, part, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        signature = signature.replace(args=signature.args[skipped:])
        return _call(context, builder, function, signature, values[skipped:])

    return Method


def _define_callback(part: PartType, field: Field) -> Any:
    kinds = [_NUMBER_TYPES[kind] for kind in field.detail]
    returned = types.Tuple(kinds) if len(kinds) > 1 else kinds[0]

    class Callback(templates.AbstractTemplate):
        key = (part, field.name)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return templates.signature(returned, *map(_widened, arguments), recvr=part)

    @lower_builtin(Callback.key, part, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        function = builder.inttoptr(
            builder.load(_word(builder, values[0], field.offset)), python.pyobj
        )
        arguments = list(map(python.from_native_value, signature.args[1:], values[1:]))
        result = python.call_function_objargs(function, arguments)
        for argument in arguments:
            python.decref(argument)
        with builder.if_then(cgutils.is_null(builder, result), likely=False):
            python.gil_release(lock)
            context.call_conv.return_exc(builder)
        native = python.to_native_value(returned, result)
        python.decref(result)
        python.gil_release(lock)
        with builder.if_then(native.is_error, likely=False):
            context.call_conv.return_exc(builder)
        return native.value

    return Callback


def _widened(argument: Any) -> Any:
    """One compilation of a method serves every kind of integer."""
    return types.int64 if isinstance(argument, types.Integer) else types.unliteral(argument)


def _call(context: Any, builder: Any, function: Any, signature: Any, values: Any) -> Any:
    implementation = context.get_function(function, signature)
    result = implementation(builder, values)
    context.add_linking_libs(getattr(implementation, "libs", ()))
    return imputils.impl_ret_new_ref(context, builder, signature.return_type, result)


def _word(builder: Any, words: Any, offset: int, kind: Any = _WORD) -> Any:
    return builder.gep(builder.bitcast(words, kind.as_pointer()), [_WORD(offset)], inbounds=True)


@lower_getattr_generic(PartType)
def _get(context: Any, builder: Any, part: PartType, words: Any, name: str) -> Any:
    field = part.field(name)
    result_type = context.typing_context.resolve_getattr(part, name)

    def load(index: int, kind: Any = _WORD) -> Any:
        return builder.load(_word(builder, words, field.offset + index, kind))

    def number(index: int, kind: str) -> Any:
        if kind == "float":
            return load(index, ir.DoubleType())
        return context.cast(builder, load(index), types.int64, _NUMBER_TYPES[kind])

    match field.kind:
        case "bool" | "int" | "float":
            return number(0, field.kind)
        case "tuple":
            items = [number(index, kind) for index, kind in enumerate(field.detail)]
            return context.make_tuple(builder, result_type, items)
        case "constant":
            return context.get_constant_generic(builder, result_type, field.detail[0])
        case "array":
            return _array(context, builder, result_type, load, width=field.detail[2])
        case "generator":
            return _generator(context, builder, load)
        case "property":
            getter = types.Dispatcher(field.detail)
            return _call(context, builder, getter, result_type(part), [words])
    return words


def _array(context: Any, builder: Any, array_type: Any, load: Any, width: int | None) -> Any:
    array = context.make_array(array_type)(context, builder)
    shape = [load(1 + axis) for axis in range(array_type.ndim)]
    if width is not None:
        shape[-1] = _WORD(width)
    item_size = _WORD(context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    strides, stride = [], item_size
    for length in reversed(shape):
        strides.append(stride)
        stride = builder.mul(stride, length)
    data = builder.inttoptr(load(0), array.data.type)
    populate_array(array, data, shape, strides[::-1], item_size, meminfo=None)
    return array._getvalue()


def _generator(context: Any, builder: Any, load: Any) -> Any:
    bits = cgutils.create_struct_proxy(types.npy_bitgen)(context, builder)
    bits.state = bits.state_address = load(0)
    bits.fnptr_next_uint64, bits.fnptr_next_uint32, bits.fnptr_next_double = map(load, (1, 2, 3))
    generator = cgutils.create_struct_proxy(types.npy_rng)(context, builder)
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


@lower_setattr_generic(PartType)
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    part, (words, value) = signature.args[0], values
    field, label = part.field(name), f"{part.owner.__name__}.{name}"
    is_tuple = field.kind == "tuple"
    if not (is_tuple or field.kind in _NUMBER_TYPES):
        raise errors.TypingError(f"{label} is assigned to, but is not a number set in __init__")
    kinds = field.detail if is_tuple else (field.kind,)
    # numba has already cast the value, which would silently drop a fraction.
    typemap = context.fndesc.typemap
    for statement in context.fndesc.calltypes:
        if not isinstance(statement, SetAttr):
            continue
        if (typemap[statement.target.name], statement.attr) == (part, name):
            assigned = typemap[statement.value.name]
            for kind, given in zip(kinds, assigned if is_tuple else [assigned], strict=True):
                if not isinstance(given, _FITTING_TYPES[kind]):
                    raise errors.TypingError(
                        f"{label} starts as {kind} but is given {given}; start it as that"
                    )
    items = cgutils.unpack_tuple(builder, value, len(kinds)) if is_tuple else [value]
    for index, (kind, item) in enumerate(zip(kinds, items, strict=True)):
        word = builder.zext(item, _WORD) if kind == "bool" else item
        builder.store(word, _word(builder, words, field.offset + index, word.type))


@type_callable(refilled)
def _type_refilled(context: Any) -> Any:
    return lambda example, numbers: types.Tuple([types.unliteral(kind) for kind in example])


@lower_builtin(refilled, types.BaseTuple, types.Array)
def _refill(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    numbers = signature.args[1]
    data = context.make_array(numbers)(context, builder, values[1]).data
    items = [
        context.cast(builder, builder.load(builder.gep(data, [_WORD(place)])), numbers.dtype, kind)
        for place, kind in enumerate(signature.return_type)
    ]
    return context.make_tuple(builder, signature.return_type, items)
