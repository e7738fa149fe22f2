"""Settings that change with the episodes."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from wia_rl import checks
from wia_rl.agents.stateful import Stateful, require

_NONE, _LINEAR, _EXPONENTIAL = range(3)


@dataclass(frozen=True)
class LinearDecay:
    """From `start` to `end` in a straight line over this many episodes, and then `end`."""

    start: float
    end: float
    episodes: float

    def __post_init__(self) -> None:
        checks.number("start", self.start)
        checks.number("end", self.end)
        checks.number("episodes", self.episodes, 1)


@dataclass(frozen=True)
class ExponentialDecay:
    """After k episodes, end + (start − end) exp(−rate · k)."""

    start: float
    end: float
    rate: float

    def __post_init__(self) -> None:
        checks.number("start", self.start)
        checks.number("end", self.end)
        if 0.5 < checks.number("rate", self.rate, 0) < 1:
            raise ValueError(
                f"rate is the share that is lost each episode, so {self.rate:g} would end the "
                f"decay at once. To multiply by it, pass rate={-math.log(self.rate):.3g}"
            )


Schedule = LinearDecay | ExponentialDecay


def meant_decay(name: str, value: float, *, may_be_zero: bool = False) -> float:
    """A factor that is applied after each episode, unless it looks like a rate of decay."""
    decay = checks.number(name, value, 0, 1, above=not may_be_zero)
    if 0 < decay < 0.1:
        raise ValueError(
            f"{name} multiplies the value after each episode, so {decay:g} would end the decay at "
            f"once. To take off that share each episode, pass {name}={1 - decay:.10g}, or see "
            "LinearDecay and ExponentialDecay"
        )
    return decay


class Course(Stateful):
    """How far a setting has got along its schedule, if it has one.

    Args:
        name: The setting's, for errors.
        high: The most that it may be.
        above: Whether it must begin above 0.
        ends_above: Whether it must also end there.
    """

    _saved: ClassVar = {name: name for name in ("kind", "start", "end", "pace", "episodes")}

    def __init__(
        self, setting: Any, name: str, high: float, above: bool = False, ends_above: bool = False
    ) -> None:
        self.kind, self.episodes = _NONE, 0
        self.start = self.end = self.pace = 0.0
        if isinstance(setting, Schedule):
            self.start = checks.number(f"the start of {name}", setting.start, 0, high, above=above)
            self.end = checks.number(f"the end of {name}", setting.end, 0, high, above=ends_above)
            if isinstance(setting, LinearDecay):
                self.kind, self.pace = _LINEAR, float(setting.episodes)
            else:
                self.kind, self.pace = _EXPONENTIAL, float(setting.rate)

    @property
    def schedule(self) -> Schedule | None:
        """The one that it follows."""
        kind = LinearDecay if self.kind == _LINEAR else ExponentialDecay
        return kind(self.start, self.end, self.pace) if self.kind else None

    def first(self, setting: Any, **replaced: Any) -> Any:
        """The value to begin with. A schedule leaves no room for the settings that it replaces."""
        if not self.kind:
            return setting
        for name, value in replaced.items():
            if value is not None:
                raise ValueError(f"{setting} says how the value falls, so leave out {name}")
        return self.start

    def following(self, value: float, decay: float, minimum: float) -> float:
        """After one more episode. With no schedule that is `value * decay`, down to `minimum`."""
        if self.kind != _NONE and abs(value - self._present()) > 1e-9 * (self.start + self.end):
            self.kind = _NONE  # A number has been assigned in its place.
        if self.kind == _NONE:
            # A value that starts below the floor is never raised to it.
            floor = value if value < minimum else minimum
            return value * decay if value * decay > floor else floor
        self.episodes += 1
        return self._present()

    def _present(self) -> float:
        if self.kind == _LINEAR:
            left = max(1 - self.episodes / self.pace, 0.0)
        else:
            left = math.exp(-self.pace * self.episodes)
        return self.end + (self.start - self.end) * left

    def _rebuild(self, n_states: int, n_actions: int) -> None:
        require(self.kind in (_NONE, _LINEAR, _EXPONENTIAL) and self.episodes >= 0, "schedule")
        require(self.kind == _NONE or self.schedule, "schedule")
