"""Compiling a program with numba, through a disk cache."""

import hashlib
import re
import threading
from collections.abc import Callable
from pathlib import Path
from types import CellType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target

from wia_rl.jit.fidelity.pipeline import add_passes
from wia_rl.jit.part_type import attachment
from wia_rl.jit.parts import PartSchema
from wia_rl.jit.programs import CompileError, Program, is_ours, names_in, source_function

# Its annotations leave out options that we need.
_njit: Any = numba.njit
# Hashed as they are imported: these files shape all compiled code.
_COMPILER_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
).hexdigest()
_USERS_MARK, _MOST_USERS_FILES = "own", 400
# With the processor's name and features, since unlike machines may share one cache folder.
_PLATFORM = np.__version__, numba.__version__, cpu_target.target_context.codegen().magic_tuple()
_WAY_OUT = "Pass compiled=False to run it as it is"
_HINTS = {
    "'super'|LOAD_SUPER_ATTR": "super() cannot be compiled; write the parent's line out",
    "NumPyRandomGeneratorType_integers": "rng.integers needs both bounds, as in rng.integers(0, n)",
    "'choice'": "rng.choice cannot be compiled; index with rng.integers(0, n)",
}
# Threads of one sweep all ask for the same kernel at once.
_lock = threading.Lock()
_compiled: dict[str, Callable[..., Any]] = {}


def signature_of(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The numba types of a call's arguments."""
    return tuple(map(numba.typeof, arguments))


def compile_function(program: Program, signature: tuple[Any, ...]) -> Callable[..., Any]:
    """The program's entry function, compiled for one signature."""
    unit = Unit(program, str(signature))
    return unit.kernel(unit.linked(program.entry), signature)


def compile_parts(program: Program, schema: PartSchema) -> Callable[..., Any]:
    """A function that runs the program on the words of parts with this schema."""
    if not program.built_in:
        program.refuse_global_randomness()
    unit = Unit(program, repr(schema))
    attach = attachment(schema, unit.name, unit.inlined)
    entry = unit.linked(_enter_words, _attach=attach)
    try:
        return unit.kernel(entry, (numba.types.int64[::1],))
    except Exception as error:
        # Code that numba cannot follow fails with errors of many kinds, not only numba's own.
        if program.built_in:
            raise
        raise CompileError(f"{unit.explain(error)}. {_WAY_OUT}") from error


_attach: Any = None
"""`compile_parts` fills this in, in its own copy of `_enter_words`."""


def _enter_words(words: Any) -> None:
    _attach(words).run()


class _Piece(Compiler):
    """Compiles a function that will only ever be inlined.

    On its own it does not know the length of its rows. LLVM would vectorise its loops for long
    ones and mark them as done, and they could no longer be unrolled once the length is known.
    """

    def define_pipelines(self) -> Any:
        library = self.state.library = self.state.targetctx.codegen().create_library("piece")
        add_module = library.add_ir_module

        def add_compact_module(module: Any) -> None:
            for function in module.functions:
                function.attributes.add("optsize")
            add_module(module)

        library.add_ir_module = add_compact_module
        return super().define_pipelines()  # type: ignore[no-untyped-call]


class _UsersPiece(_Piece):
    """Also makes the function give Python's numbers or stop. Ours are tested to, at no cost."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        add_passes(pipeline)
        return [pipeline]


class Unit:
    """One program compiled for one set of types and one processor, and named by a hash of them.

    numba names cache files and symbols after functions. With one signature and processor to a
    name, two processes on a cold cache can only ever write the same code to the same file.
    """

    def __init__(self, program: Program, types: str) -> None:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise RuntimeError("NUMBA_DISABLE_JIT is set")
        identity = f"{_COMPILER_DIGEST} {_PLATFORM} {program.digest} {types}"
        digest = hashlib.sha256(identity.encode()).hexdigest()[:24]
        self.name = digest if program.built_in else _USERS_MARK + digest
        self._program = program
        self._dispatchers: dict[FunctionType, Any] = {}
        # Users' code is checked for bounds and division by zero, and so is ours beside it.
        self._options: dict[str, Any] = (
            {"error_model": "numpy"} if program.built_in else {"boundscheck": True}
        )

    def kernel(self, entry: FunctionType, signature: tuple[Any, ...]) -> Callable[..., Any]:
        """Load or compile the entry function."""
        with _lock:
            if self.name not in _compiled:
                _compiled[self.name] = self._load(entry, signature)
        return _compiled[self.name]

    def _load(self, entry: FunctionType, signature: tuple[Any, ...]) -> Any:
        options: dict[str, Any] = {"nogil": True, "no_cfunc_wrapper": True, **self._options}
        if self._program.built_in or self._program.is_wholly_hashed:
            try:
                cached = _njit(cache=True, **options)(entry)
                if not self._program.built_in:
                    _prune(Path(cached.stats.cache_path))
                try:
                    return cached.compile(signature)
                except numba.core.errors.NumbaError:
                    raise
                except Exception:
                    # A damaged file fails to unpickle in many ways. This empties the index.
                    cached.recompile()
                    return cached.compile(signature)
            except (RuntimeError, OSError):
                pass  # No folder can be written, or the disk is full.
        return _njit(**options)(entry).compile(signature)

    def inlined(self, value: Any) -> Any:
        """The compiled counterpart of a function. Anything else stands for itself."""
        function = source_function(value)
        if function is None:
            return value
        if function not in self._dispatchers:
            self._dispatchers[function] = None  # A recursive function finds itself taken.
            # What a user has compiled with numba has numba's arithmetic on every path.
            is_plain = is_ours(function) or hasattr(getattr(value, "__func__", value), "py_func")
            self._dispatchers[function] = _njit(
                pipeline_class=_Piece if is_plain else _UsersPiece,
                forceinline=True,
                no_cpython_wrapper=True,
                no_cfunc_wrapper=True,
                **self._options,
            )(self.linked(function))
        return self._dispatchers[function]

    def linked(self, function: Any, **replacements: Any) -> FunctionType:
        """A copy of a function, under this unit's name, that calls compiled functions."""
        # numba's int() leaves a number unsigned, and mixed arithmetic on those gives floats.
        namespace = {"int": np.int64} | function.__globals__
        for name in names_in(function) & namespace.keys():
            namespace[name] = self.inlined(namespace[name])
        cells = tuple(
            CellType(self.inlined(cell.cell_contents)) for cell in function.__closure__ or ()
        )
        copy = FunctionType(
            function.__code__, namespace | replacements, None, function.__defaults__, cells
        )
        copy.__qualname__ = f"{function.__qualname__}_{self.name}"
        return copy

    def explain(self, error: Exception) -> str:
        """The innermost cause in numba's nested message, and where it is."""
        text = re.sub(r"\x1b\[[\d;]*m", "", str(error)).replace(f"_{self.name}", "")
        noise = ("Failed in nopython", "- Resolution failure", "During:")
        lines = [line.strip() for line in text.splitlines()]
        causes = [line for line in lines if line and not line.startswith(noise)]
        place = re.search(r'File "(.+)", line (\d+)', text)
        cause = causes[0] if causes else type(error).__name__
        if cause.endswith(":") and len(causes) > 1:
            cause += " " + causes[1].removeprefix(">>> ")
        cause = next((hint for sign, hint in _HINTS.items() if re.search(sign, cause)), cause)
        return cause + (f" ({place[1]}, line {place[2]})" if place else "")


def _prune(folder: Path) -> None:
    """Every edit to a user's code adds an entry, so the oldest go."""
    files = sorted(folder.glob(f"*_{_USERS_MARK}*.nb[ci]"), key=lambda path: path.stat().st_mtime)
    for path in files[:-_MOST_USERS_FILES]:
        path.unlink(missing_ok=True)
