"""Running plain Python at compiled speed. No other package imports numba.

`call` compiles a function of arrays and numbers. `CompiledPart` compiles the methods of a tree of
`Part` objects, whose attributes are read and written as they would be in Python. Nothing here loads
numba until code has to be compiled.
"""

from wia_rl.jit.fallback import blames_numba, warn_uncompiled, without_warning
from wia_rl.jit.kernels import CompiledPart, call
from wia_rl.jit.parts import Callback, Part
from wia_rl.jit.programs import CompileError, is_ours
from wia_rl.jit.twins import compiled_as, refilled, to_float32

__all__ = [
    "Callback",
    "CompileError",
    "CompiledPart",
    "Part",
    "blames_numba",
    "call",
    "compiled_as",
    "is_ours",
    "refilled",
    "to_float32",
    "warn_uncompiled",
    "without_warning",
]
