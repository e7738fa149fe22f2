"""Compiling a sampler when that is worth the wait."""

from collections.abc import Callable
from typing import Any

from wia_rl import jit

COMPILE_ABOVE = 100_000
"""Steps. Interpreting this many takes about as long as loading compiled code."""


def runner_for(sampler: Any, steps: int) -> Callable[[], None]:
    """Its `run`, for a job of this many steps.

    Users' arithmetic may round differently compiled, so the size of the job alone decides.
    """
    if steps >= COMPILE_ABOVE:
        try:
            compiled = jit.CompiledPart(sampler)
            compiled.prepare()
            return compiled.run
        except jit.CompileError as error:
            jit.warn_uncompiled(error)
    return sampler.run  # type: ignore[no-any-return]
