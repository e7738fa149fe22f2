"""The settings that all agents share, for type checkers and as attributes of an agent."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

from wia_rl import checks
from wia_rl.agents.exploration import EpsilonByVisits, EpsilonGreedy, Exploration, epsilon_greedy
from wia_rl.agents.learner import Learner
from wia_rl.agents.schedules import Course, Schedule, meant_decay
from wia_rl.agents.step_sizes import EpisodeDecay, Rate, VisitDecay, step_sizes_for
from wia_rl.spaces import Discretizer


class Settings(TypedDict, total=False):
    """The keywords of `Agent`."""

    learning_rate: Rate | None
    discount_factor: float
    epsilon: Rate
    epsilon_decay: float | None
    epsilon_min: float | None
    learning_rate_decay: float
    learning_rate_min: float
    initial_value: float | None
    exploration: Exploration | None
    discretizer: Discretizer | None
    use_action_mask: bool | None
    seed: int | None


class _Forwarded:
    """A setting that one of the agent's parts holds."""

    def __init__(self, part: Callable[[Any], Any], field: str, check: Any) -> None:
        self._part, self._field, self._check = part, field, check

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: Any, owner: type) -> float:
        return self if agent is None else getattr(self._part(agent), self._field)  # type: ignore[return-value]

    def __set__(self, agent: Any, value: float) -> None:
        part = _unscheduled(self._part(agent), self._name)
        if not hasattr(part, self._field):
            raise AttributeError(f"{self._name} has no meaning for {part}")
        setattr(part, self._field, self._check(self._name, value))


def _unscheduled(part: Any, name: str) -> Any:
    if hasattr(part, "_course") and (schedule := part._course.schedule):
        raise ValueError(
            f"{name} has no effect beside {schedule}; first assign a number in its place"
        )
    return part


def _epsilon_greedy(agent: Learner) -> EpsilonGreedy | EpsilonByVisits:
    if not isinstance(agent.exploration, (EpsilonGreedy, EpsilonByVisits)):
        raise AttributeError(f"this agent has no epsilon: it explores by {agent.exploration}")
    return agent.exploration


_fraction = partial(checks.number, low=0, high=1)


class Adjustable(Learner):
    """Reading a setting gives its present value, and assigning takes effect at once."""

    epsilon_decay = _Forwarded(_epsilon_greedy, "decay", partial(meant_decay, may_be_zero=True))
    epsilon_min = _Forwarded(_epsilon_greedy, "minimum", _fraction)
    learning_rate_min = _Forwarded(lambda agent: agent._step_schedule, "minimum", _fraction)

    # These getters are plain enough for a user's compiled rule to call.
    @property
    def epsilon(self) -> float:
        """ε."""
        return self.exploration.epsilon  # type: ignore[attr-defined,no-any-return]

    @epsilon.setter
    def epsilon(self, value: Rate) -> None:
        rule = _epsilon_greedy(self)
        if isinstance(rule, EpsilonGreedy) and not isinstance(value, VisitDecay):
            course = Course(value, "epsilon", 1)
            rule.epsilon, rule._course = _fraction("epsilon", course.first(value)), course
        else:
            decay = None if isinstance(value, Schedule | VisitDecay) else 1.0
            self.exploration = epsilon_greedy(value, decay, None)

    @property
    def learning_rate(self) -> Any:
        """α, or the `VisitDecay` that sets it."""
        return self._step_schedule.rate

    @learning_rate.setter
    def learning_rate(self, value: Any) -> None:
        decay = 1.0 if isinstance(value, VisitDecay | Schedule) else self.learning_rate_decay
        minimum = 0.0 if isinstance(value, Schedule) else self.learning_rate_min
        self._set_step_sizes(value, decay, minimum)

    @property
    def learning_rate_decay(self) -> float:
        """What multiplies α after each episode."""
        return getattr(self._step_schedule, "decay", 1.0)

    @learning_rate_decay.setter
    def learning_rate_decay(self, value: float) -> None:
        if not isinstance(self._step_schedule, EpisodeDecay):
            raise ValueError("learning_rate_decay needs a number as learning_rate")
        decay = meant_decay("learning_rate_decay", value)
        _unscheduled(self._step_schedule, "learning_rate_decay").decay = decay

    def _set_step_sizes(self, rate: Rate, decay: float, minimum: float) -> None:
        self._step_schedule = step_sizes_for(rate, decay, minimum, self._counts_shape())

    def _counts_shape(self) -> tuple[int, int]:
        """The shape in which `VisitDecay` counts updates."""
        return self._value_store.q.shape
