"""Standing in for every generator that an environment can reach, on one thread only."""

from __future__ import annotations

import contextlib
import functools
import os
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from wia_rl.problem.discovery.distributions import GeneratorDraws, PythonDraws, RandomStateDraws
from wia_rl.problem.discovery.draws import Draws

_Generator, _RandomState, _Random = np.random.Generator, np.random.RandomState, random.Random
_default_rng = np.random.default_rng
_GLOBALS: dict[Any, Any] = {
    np.random: np.random.get_state.__self__,  # type: ignore[attr-defined]
    random: random.getstate.__self__,  # type: ignore[attr-defined]
}
GENERATORS = (_Generator, _RandomState, _Random)

# Modules are patched, so explorations take turns.
_turn = threading.RLock()
_thread = threading.local()


def _sources() -> Sources | None:
    """Those of the exploration whose environment is running on this thread."""
    sources: Sources | None = getattr(_thread, "sources", None)
    return sources if sources is not None and sources.draws.running else None


class StandIn:
    """Lists draws for the exploring thread, and passes those of others to `real`."""

    real: Any = None
    make: Callable[..., Any]
    family: type
    listing: type
    is_copy = False

    def __deepcopy__(self, memo: Any = None) -> Any:
        sources = _sources()
        if sources is None:
            return self
        twin = sources.stand_in(None, self.family)
        twin.is_copy = True
        return twin

    __copy__ = __deepcopy__

    def _method(self, name: str) -> Any:
        sources = _sources()
        if sources is None:
            self.real = self.real or self.make()
            return getattr(self.real, name)
        if self.is_copy:
            sources.draws.refuse(
                "draws from a copy of a generator, which foretells the original's draws",
                "Draw from self.np_random",
            )
        return sources.method(self, name)


def _forwarder(name: str) -> Callable[..., Any]:
    def forward(self: StandIn, *arguments: Any, **keywords: Any) -> Any:
        return self._method(name)(*arguments, **keywords)

    return forward


def _stand_in_class(base: type, make: Callable[..., Any], listing: type) -> type:
    names = [name for name in dir(base) if name[0] != "_" and callable(getattr(base, name))]
    methods: dict[str, Any] = {name: _forwarder(name) for name in names}
    if base is _Generator:
        methods["bit_generator"] = property(lambda self: self._method("bit_generator"))
    members = {"make": staticmethod(make), "family": base, "listing": listing}
    return type(base.__name__, (StandIn, base), methods | members)


_GeneratorStandIn = _stand_in_class(_Generator, _default_rng, GeneratorDraws)
_RandomStateStandIn = _stand_in_class(_RandomState, _RandomState, RandomStateDraws)
_RandomStandIn = _stand_in_class(_Random, _Random, PythonDraws)


class Sources:
    """The stand-ins of one exploration, and the real generators that they replace.

    Attributes:
        fixed: The stand-ins for generators that every reset leaves in the same place.
    """

    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self._listings: dict[type, Any] = {
            listing: listing(draws) for listing in (GeneratorDraws, RandomStateDraws, PythonDraws)
        }
        self.fixed: set[StandIn] = set()
        self._seed: int | None = None
        self._private: dict[StandIn, Any] = {}
        self._stand_ins: dict[int, Any] = {}
        self._watched: list[tuple[Any, Any]] = []
        self._replacements: dict[int, Any] = {}
        for generator in _GLOBALS.values():
            self.replacement(generator)

    def stand_in(self, real: Any, family: type = _Generator) -> Any:
        """A new stand-in for this generator, or with None for one of the family."""
        family = family if real is None else type(real)
        if issubclass(family, _Random):
            stand_in: Any = _Random.__new__(_RandomStandIn)
        else:
            kind = _GeneratorStandIn if issubclass(family, _Generator) else _RandomStateStandIn
            stand_in = kind(np.random.PCG64(0))
        stand_in.real = real
        return stand_in

    def replacement(self, value: Any) -> Any:
        """What to put in place of a generator, its method or its constructor; else None."""
        if isinstance(value, StandIn):
            return None
        if type(value) in GENERATORS:
            if id(value) not in self._stand_ins:
                self._stand_ins[id(value)] = self.stand_in(value)
                self.watch(value)
            return self._stand_ins[id(value)]
        if type(value).__name__.endswith("method"):
            owner = getattr(value, "__self__", None)
            if type(owner) in GENERATORS:
                return getattr(self.replacement(owner), value.__name__, None)
        return self._replacements.get(id(value))

    def watch(self, generator: Any) -> None:
        """Count it among the real generators, which no call may move."""
        if not isinstance(generator, random.SystemRandom):
            self._watched.append((generator, _position(generator)))

    def adopt(self, generator: Any) -> Any:
        """A stand-in for a generator that a seeded reset has made."""
        stand_in = self.stand_in(generator)
        self._private[stand_in] = generator
        return stand_in

    def streams(self) -> dict[StandIn, bytes]:
        """Where the latest real drawing left each generator that it used or made."""
        return {key: pickle.dumps(_position(real)) for key, real in self._private.items()}

    def method(self, stand_in: StandIn, name: str) -> Any:
        """What a stand-in's method does now."""
        if self._seed is not None:
            if stand_in not in self._private:
                self._private[stand_in] = stand_in.make((self._seed + len(self._private)) % 2**32)
            return getattr(self._private[stand_in], name)
        if name == "seed":
            return self._reseed
        if stand_in in self.fixed:
            self.draws.refuse(
                "draws from a generator that reset seeds alike whatever its seed, so that nothing "
                "is left to chance",
                "Seed it only with the seed that reset is given",
            )
        return getattr(self._listings[stand_in.listing], name, None) or self.draws.refuse(
            f"calls for {name}, whose results cannot be listed"
        )

    @contextlib.contextmanager
    def really_drawing(self, seed: int) -> Iterator[None]:
        """Let the stand-ins draw as real generators do, from streams of their own."""
        self._seed, self._private = seed, {}
        try:
            yield
        finally:
            self._seed = None

    def positions(self) -> list[bytes]:
        """Where the real generators are in their streams."""
        return [pickle.dumps(_position(generator)) for generator, _ in self._watched]

    def moved(self, positions: list[bytes]) -> str:
        """The real generators that are no longer there, as messages name them."""
        names = {id(real): f"the global {module.__name__}" for module, real in _GLOBALS.items()}
        return " and ".join(
            names.get(id(real), f"a {type(real).__name__} that it holds")
            for (real, _), before, now in zip(
                self._watched, positions, self.positions(), strict=True
            )
            if now != before
        )

    def rewind(self) -> None:
        """Put the real generators back to where they were found."""
        for generator, position in self._watched:
            if isinstance(generator, _Generator):
                generator.bit_generator.state = position
            elif isinstance(generator, _RandomState):
                generator.set_state(position)
            else:
                generator.setstate(position)

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        """Patch the global generators, and the ways to make an unseeded one."""
        with _turn, contextlib.ExitStack() as undo:
            undo.callback(setattr, _thread, "sources", getattr(_thread, "sources", None))
            _thread.sources = self
            for owner, name, patch in list(self._patches()):
                original = getattr(owner, name)
                self._replacements[id(original)] = patch
                undo.callback(setattr, owner, name, original)
                setattr(owner, name, patch)
            yield

    def _patches(self) -> Iterator[tuple[Any, str, Any]]:
        for module, generator in _GLOBALS.items():
            stand_in = self.replacement(generator)
            for name in module.__all__:
                if name in vars(type(stand_in)):
                    yield module, name, _global(getattr(module, name), stand_in, name)
        stand_in = self.replacement(_GLOBALS[np.random])
        for alias in ("ranf", "sample"):
            yield np.random, alias, _global(getattr(np.random, alias), stand_in, "random_sample")
        generator, random_state = self.stand_in(None), self.stand_in(None, _RandomState)
        yield np.random, "default_rng", _unless_seeded(_default_rng, generator)
        yield np.random, "RandomState", _class_unless_seeded(_RandomState, random_state)
        yield _Random, "__init__", _init_unless_seeded(_Random.__init__)
        for name in ("gymnasium.utils.seeding", "gym.utils.seeding"):
            if seeding := sys.modules.get(name):
                yield seeding, "np_random", _unless_seeded(seeding.np_random, (generator, 0))
        yield os, "urandom", self._unlisted(os.urandom)
        yield random, "_urandom", self._unlisted(vars(random)["_urandom"])

    def _reseed(self, *seeds: Any, **keywords: Any) -> None:
        if _is_seeded(seeds, keywords):
            self.draws.refuse(
                "seeds a generator with a number of its own, so what follows is not left to chance",
                "Seed it only with the seed that reset is given",
            )

    def _unlisted(self, urandom: Callable[[int], bytes]) -> Callable[[int], bytes]:
        def patch(size: int) -> bytes:
            if _sources() is self and self._seed is None:
                self.draws.refuse("draws from the operating system", "Draw from self.np_random")
            return urandom(size)

        return patch


def _position(generator: Any) -> Any:
    if isinstance(generator, _Generator):
        return generator.bit_generator.state
    if isinstance(generator, _RandomState):
        return generator.get_state(legacy=False)
    return generator.getstate()


def _is_seeded(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    return any(seed is not None for seed in (*arguments, *keywords.values()))


def _global(original: Any, stand_in: StandIn, name: str) -> Any:
    @functools.wraps(original)
    def patch(*arguments: Any, **keywords: Any) -> Any:
        sources = _sources()
        return (sources.method(stand_in, name) if sources else original)(*arguments, **keywords)

    return patch


def _unless_seeded(original: Any, unseeded: Any) -> Any:
    def patch(*arguments: Any, **keywords: Any) -> Any:
        if _sources() and not _is_seeded(arguments, keywords):
            return unseeded
        return original(*arguments, **keywords)

    return patch


def _class_unless_seeded(original: type, unseeded: Any) -> type:
    """Libraries test `isinstance(x, np.random.RandomState)`, so a function would not do."""
    make = _unless_seeded(original, unseeded)

    class Patch(type):
        def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
            return (make if cls is patch else super().__call__)(*arguments, **keywords)

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, original) if cls is patch else cls in type(value).__mro__

    patch = Patch(original.__name__, (original,), {})
    return patch


def _init_unless_seeded(original: Any) -> Any:
    """`random.Random` is pickled by name, so the class itself has to stay."""

    def patch(self: Any, *arguments: Any, **keywords: Any) -> None:
        if _sources() and type(self) is _Random and not _is_seeded(arguments, keywords):
            self.__class__ = _RandomStandIn
        else:
            original(self, *arguments, **keywords)

    return patch
