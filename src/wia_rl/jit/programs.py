"""Finding all the code and constants that a compiled call can reach, and naming them by a hash.

The hash is of what is in memory, not of files. So an upgrade, an edit in another file, a class
redefined in a notebook and a changed global all give a new name, and old code is never run.
"""

import dis
import enum
import hashlib
import inspect
import itertools
import numbers
import operator
import os
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from wia_rl.jit.twins import TWINS

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_KNOWN_TO_NUMBA = {"numpy", "numba", "scipy", *sys.stdlib_module_names}
_NAME_IS_ENOUGH = {*_KNOWN_TO_NUMBA, "wia_rl"} - {"numba", "ctypes", "_ctypes"}
_LARGEST_COPIED = 10**6
_GLOBAL_GENERATORS = random.Random, np.random.RandomState


class CompileError(RuntimeError):
    """The work cannot run compiled. The message says why."""


def is_ours(function: Any) -> bool:
    """Whether a function was written in this library."""
    return isinstance(function, FunctionType) and function.__code__.co_filename.startswith(_PACKAGE)


def source_function(value: Any) -> FunctionType | None:
    """The Python function to compile in this value's place, if there is one."""
    if isinstance(value, (staticmethod, property)):
        value = value.fget if isinstance(value, property) else value.__func__
    if isinstance(value, (FunctionType, BuiltinFunctionType)):
        value = TWINS.get(value, value)
    if type(value).__module__.startswith("numba."):
        value = getattr(value, "py_func", None)
    if not isinstance(value, FunctionType):
        return None
    if str(value.__module__).partition(".")[0] in _KNOWN_TO_NUMBA:
        return None
    return value


def member_of(owner: type, name: str) -> Any:
    """A class's attribute as it was written, or None."""
    for base in owner.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return None


def names_in(function: FunctionType) -> set[str]:
    """The globals and attributes that it mentions, in its nested functions too."""
    return {name for code in _codes(function.__code__) for name in code.co_names}


class Program:
    """An entry function, with every function, method of `classes` and constant that it names.

    Attributes:
        digest: Changes whenever any of them does.
        names: Every name that the code mentions.
        functions: All the code.
        is_wholly_hashed: Whether the digest covers all that it names, so that other processes
            may trust it.
    """

    def __init__(self, entry: Callable[..., Any], classes: tuple[type, ...]) -> None:
        self.entry = entry
        self.names: set[str] = set()
        self.functions: list[FunctionType] = []
        self._classes, self.is_wholly_hashed = classes, True
        self._hash = hashlib.sha256()
        self._look_ups: list[Callable[[], Any]] = []
        self._found: list[Any] = []
        self._arrays: list[tuple[np.ndarray[Any, Any], bytes]] = []
        self._note(entry)
        for function in self.functions:
            self._read(function)
        self.digest = self._hash.hexdigest()
        self.built_in = all(map(is_ours, self.functions))

    def is_current(self) -> bool:
        """Whether every name still means what it meant."""
        if not all(map(operator.is_, [look_up() for look_up in self._look_ups], self._found)):
            return False
        return all(array.tobytes() == content for array, content in self._arrays)

    def refuse_global_randomness(self) -> None:
        """numba would swap in a generator of its own, which no seed reaches."""
        for function in self.functions:
            for first, second in itertools.pairwise(dis.get_instructions(function)):
                if first.opname != "LOAD_GLOBAL":
                    continue
                value = function.__globals__.get(first.argval)
                if value is np and second.argval == "random":
                    value = np.random
                owner = getattr(value, "__self__", value)
                if owner is random or owner is np.random or isinstance(owner, _GLOBAL_GENERATORS):
                    raise CompileError(
                        f"{function.__qualname__} draws from the global random state. Use the "
                        "run's generator: `self.rng` in an agent, `rng` in a simulator"
                    )

    def _read(self, function: FunctionType) -> None:
        self._bind("code", partial(getattr, function, "__code__"))
        names = sorted(names_in(function))
        for code in _codes(function.__code__):
            constants = [c for c in code.co_consts if not isinstance(c, CodeType)]
            self._hash.update(code.co_code + repr((constants, code.co_names)).encode())
        if not is_ours(function):
            # Errors in compiled code name their line.
            code = function.__code__
            self._hash.update(
                repr((code.co_filename, code.co_name, list(code.co_lines()))).encode()
            )
        self._hash.update(repr(inspect.getargs(function.__code__)).encode())
        self._bind("defaults", partial(getattr, function, "__defaults__"))
        for cell in function.__closure__ or ():
            value = self._bind("cell", partial(getattr, cell, "cell_contents"))
            self._read_module(value, names, set())
        for name in names:
            if name in function.__globals__:
                value = self._bind(name, partial(function.__globals__.get, name))
                self._read_module(value, names, set())
            if name not in self.names:
                self.names.add(name)
                for position, owner in enumerate(self._classes):
                    is_compiled = name not in getattr(owner, "_never_compiled", ())
                    if is_compiled and member_of(owner, name) is not None:
                        self._bind(f"{position}.{name}", partial(getattr, owner, name, None))

    def _read_module(self, module: Any, names: list[str], seen: set[ModuleType]) -> None:
        """Follow `config.RATE` and `package.config.RATE`."""
        if not isinstance(module, ModuleType) or module in seen:
            return
        if module.__name__.partition(".")[0] not in _KNOWN_TO_NUMBA:
            seen.add(module)
            for name in filter(vars(module).__contains__, names):
                self._read_module(self._bind(name, partial(vars(module).get, name)), names, seen)

    def _bind(self, name: str, look_up: Callable[[], Any]) -> Any:
        value = look_up()
        self._look_ups.append(look_up)
        self._found.append(value)
        self._hash.update(name.encode())
        self._note(value)
        return value

    def _note(self, value: Any) -> None:
        if function := source_function(value):
            if function not in self.functions:
                self.functions.append(function)
            self._hash.update(f"function {self.functions.index(function)}".encode())
        elif isinstance(value, np.ndarray):
            # numba compiles in the address of any other array, and not its contents.
            self.is_wholly_hashed &= value.flags.c_contiguous and value.nbytes < _LARGEST_COPIED
            self._arrays.append((value, value.tobytes()))
            self._hash.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
        elif isinstance(value, tuple):
            self._hash.update(f"tuple {len(value)} {getattr(value, '_fields', '')}".encode())
            for item in value:
                self._note(item)
        elif value is None or isinstance(value, (numbers.Number, str, bytes, np.generic, np.dtype)):
            self._hash.update(repr(value).encode())
        elif isinstance(value, (enum.Enum, enum.EnumMeta)):
            self._hash.update(repr(list(value) if isinstance(value, type) else value).encode())
        else:
            module = getattr(value, "__module__", None) or type(value).__module__
            home = str(module).partition(".")[0]
            if callable(value) and home not in _NAME_IS_ENOUGH:
                # Only its identity tells it from another of its name, so none may reuse that.
                self.is_wholly_hashed, _kept_alive[id(value)] = False, value
                home += str(id(value))
            self._hash.update(f"{home} {getattr(value, '__name__', type(value).__name__)}".encode())


def program_of(entry: Callable[..., Any], classes: tuple[type, ...] = ()) -> Program:
    """The program as it stands now."""
    program = _programs.get((entry, classes))
    if program is None or not program.is_current():
        program = _programs[entry, classes] = Program(entry, classes)
    return program


_kept_alive: dict[int, Any] = {}
_programs: dict[tuple[Callable[..., Any], tuple[type, ...]], Program] = {}


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
