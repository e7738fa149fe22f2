"""The compiled code that this process holds, and calling it."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, TypeVar

from wia_rl.jit.background import undisturbed
from wia_rl.jit.fallback import numba_fault
from wia_rl.jit.parts import PackedParts, Part, classes_in
from wia_rl.jit.programs import CompileError, program_of

Result = TypeVar("Result")

_kernels: dict[tuple[str, Any], Callable[..., Any]] = {}
_failures: dict[Any, str] = {}


def call(function: Callable[..., Result], *arguments: Any) -> Result:
    """Run `function` compiled, with the functions that it calls, and without the GIL.

    Raises:
        CompileError: It cannot be compiled. Nothing has run.
    """
    program, compiler = program_of(function), _compiler()
    signature = _attempt(None, compiler.signature_of, arguments)
    key = program.digest, signature
    if key not in _kernels:
        _kernels[key] = _attempt(key, undisturbed, compiler.compile_function, program, signature)
    result: Result = _kernels[key](*arguments)
    return result


class CompiledPart:
    """Runs `root.run()` compiled and without the GIL, any number of times."""

    def __init__(self, root: Part) -> None:
        self._root = root
        self._kernel: Any = None
        self._inspect()

    @property
    def is_built_in(self) -> bool:
        """Whether all the code that it can reach is this library's."""
        return self._program.built_in

    @property
    def is_loaded(self) -> bool:
        """Whether this process already holds its compiled code."""
        return self._key in _kernels

    def prepare(self) -> None:
        """Compile now, or raise a `CompileError` that says why not."""
        if not (self._program.is_current() and self._packed.refresh()):
            self._inspect()
        if self._kernel is not None:
            return
        if not self.is_loaded:
            work = _compiler().compile_parts, self._program, self._packed.schema
            _kernels[self._key] = _attempt(self._key, undisturbed, *work)
        self._kernel = _kernels[self._key]

    def run(self) -> None:
        """Run once, on the parts as they are now."""
        self.prepare()
        try:
            self._kernel(self._packed.words)
        except ZeroDivisionError as error:
            if self.is_built_in:
                raise  # It comes from a callback.
            raise ZeroDivisionError(
                f"{error} in compiled code. If an array's item is meant to give inf or NaN, as in "
                "numpy, pass compiled=False"
            ) from None
        finally:
            # Ctrl-C is raised as the kernel returns, when the arrays have already moved on.
            self._packed.write_back()

    def _inspect(self) -> None:
        self._program = program_of(_enter, classes_in(self._root))
        self._packed = PackedParts(self._root, self._program.names)
        self._key = self._program.digest, self._packed.schema
        self._kernel = None


def _enter(root: Any) -> None:
    root.run()


@functools.cache
def _compiler() -> Any:
    return _attempt("import", undisturbed, importlib.import_module, "wia_rl.jit.compiler")


def _attempt(key: Any, work: Callable[..., Result], *arguments: Any) -> Result:
    """Any failure is a `CompileError`. Work that has a key is not tried again after one."""
    if key in _failures:
        raise CompileError(_failures[key])
    try:
        return work(*arguments)
    except Exception as error:
        # We use numba's private interfaces, so a new release can fail in any way.
        reason = str(error) if isinstance(error, CompileError) else numba_fault(error)
        if key is not None:
            _failures[key] = reason
        raise CompileError(reason) from error
