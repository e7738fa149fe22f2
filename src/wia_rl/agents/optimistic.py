"""The base of rules that explore by following a hopeful plan."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from wia_rl import checks
from wia_rl.agents.memory.learned_model import ENDLESS_MEMORY, LearnedModel
from wia_rl.agents.memory.plans import Plan
from wia_rl.agents.model_based import ModelAgent
from wia_rl.agents.settings import Settings
from wia_rl.agents.values.rows import FORBIDDEN, Row
from wia_rl.problem import EnvLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Without a discount a loop keeps any value that it once had, and ties with the way out of it.
_IN_PLACE_OF_NO_DISCOUNT = 0.999
# The backups that a step earns each plan: a little always, and much while its pair is new.
_BACKUPS_A_STEP, _BACKUPS_A_FIRST_TRY, _MOST_SWEEPS_SAVED = 16.0, 2000.0, 100.0
# A long episode gets a new plan about as often as play can cross the states that it has met.
_STEPS_A_STATE, _FEWEST_STEPS = 4, 20
# Of the running mean of the work done a step.
_FADE = 0.001
_UNUSED = ("learning_rate", "learning_rate_decay", "learning_rate_min", "initial_value")


class OptimisticAgent(ModelAgent):
    """Keeps two plans: a hopeful one that it follows, and one on the frequencies for its table.

    Planning is paid for by the steps, so its cost a step is bounded whatever the model's size.
    """

    _model_type: ClassVar[type[LearnedModel]] = LearnedModel
    _saved: ClassVar[dict[str, str | None]] = {
        "_hopeful_plan": "hopeful_plan",
        "_sober_plan": "sober_plan",
        "_lowest_reward": "lowest_reward",
        "_highest_reward": "highest_reward",
        "_range_is_given": "range_is_given",
        "_wants_new_model": "wants_new_model",
        "_recent_backups": "recent_backups",
        "_hopeful_row": None,
    }

    def __init__(
        self,
        env: EnvLike,
        *,
        reward_range: tuple[float, float] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        for name in _UNUSED:
            if settings.get(name) is not None:
                raise TypeError(f"{type(self).__name__} plans on counts, so it takes no {name}")
        settings.setdefault("epsilon", 0.0)
        settings["initial_value"] = 0.0
        super().__init__(env, **settings)
        self._range_is_given = reward_range is not None
        self._lowest_reward, self._highest_reward = _checked_range(reward_range)
        self._learned_model = self._model_type(self.q.shape, ENDLESS_MEMORY)
        self._hopeful_plan = Plan(self.n_states, 1, 1e-3)
        self._sober_plan = Plan(self.n_states, 1, 1e-5)
        self._wants_new_model, self._recent_backups = False, 200.0
        self._hopeful_row = np.zeros(self.n_actions)

    def act(self, state: int) -> int:
        model, store, row = self._learned_model, self._value_store, self._hopeful_row
        chances, rewards = self._hopeful_model()
        for action in range(len(row)):
            row[action] = FORBIDDEN
        self._hopeful_plan.fill_row(model, store, chances, rewards, state, row)
        draw = self.rng.random()
        return self.exploration._choose(
            row, store.visits[state], draw, self._spare_rows, store.masked
        )

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        model, hopeful, sober = self._learned_model, self._hopeful_plan, self._sober_plan
        n_met = model.n_met
        self._record(state, action, reward, next_state, terminated)
        self._earn(int(model.counts[state, action]))
        is_first_reward = reward != 0 and self._lowest_reward == 0 == self._highest_reward
        self._lowest_reward = min(self._lowest_reward, reward)
        self._highest_reward = max(self._highest_reward, reward)
        if n_met == 0 or is_first_reward:
            self._start_afresh()
        for position in range(n_met, model.n_met):
            hopeful.values[model.met[position]] = hopeful.unknown
            sober.values[model.met[position]] = sober.unknown
        self._imagine(state, action)
        self._back_up(state)
        if (self._episode_log.steps + 1) % (_STEPS_A_STATE * model.n_met + _FEWEST_STEPS) == 0:
            self._review()
        else:
            self._plan_hopefully()

    def finish(self, terminated: bool) -> None:
        self._review()

    def _hopeful_model(self) -> tuple[Row, Row]:
        """The chance and the reward of each outcome, for the plan that is followed."""
        return self._learned_model.probabilities, self._learned_model.rewards

    def _imagine(self, state: int, action: int) -> None:
        """Renew one pair of that model."""

    def _imagine_all(self) -> None:
        """Renew all of it."""

    def _reward_span(self) -> float:
        """The scale of the rewards. Until one is seen, any scale gives the same plan."""
        span = self._highest_reward - self._lowest_reward
        return span if span > 0 else 1.0

    def _earn(self, tries: int) -> None:
        earned = _BACKUPS_A_STEP + _BACKUPS_A_FIRST_TRY / tries
        most = _MOST_SWEEPS_SAVED * self._learned_model.size()
        self._hopeful_plan.credit = min(self._hopeful_plan.credit + earned, most)
        self._sober_plan.credit = min(self._sober_plan.credit + earned, most)
        self._recent_backups *= 1 - _FADE

    def _start_afresh(self) -> None:
        """Drop the values that were planned before the rewards had a scale."""
        self._set_bounds()
        model, hopeful = self._learned_model, self._hopeful_plan
        for position in range(model.n_met):
            hopeful.values[model.met[position]] = hopeful.unknown
        self._imagine_all()
        hopeful.error = 1.0

    def _set_bounds(self) -> None:
        discount = self.discount_factor if self.discount_factor < 1 else _IN_PLACE_OF_NO_DISCOUNT
        best = self._highest_reward + (0.0 if self._range_is_given else self._reward_span())
        self._hopeful_plan.assume(discount, best / (1 - discount))
        self._sober_plan.assume(discount, self._lowest_reward / (1 - discount))

    def _back_up(self, state: int) -> None:
        model, store, sober = self._learned_model, self._value_store, self._sober_plan
        chances, rewards = self._hopeful_model()
        self._hopeful_plan.error += self._hopeful_plan.back_up(
            model, store, chances, rewards, state
        )
        sober.error += sober.back_up(model, store, model.probabilities, model.rewards, state)
        self._publish(state)

    def _review(self) -> None:
        """Bring the table up to date, and ask for a new hopeful model."""
        model, sober = self._learned_model, self._sober_plan
        self._set_bounds()
        if sober.is_due():
            backups = sober.settle(model, self._value_store, model.probabilities, model.rewards)
            self._recent_backups += _FADE * backups
            for position in range(model.n_met):
                self._publish(int(model.met[position]))
        self._wants_new_model = True
        self._plan_hopefully()

    def _plan_hopefully(self) -> None:
        if self._wants_new_model and self._hopeful_plan.credit > 0:
            self._imagine_all()
            self._wants_new_model = False
        elif not self._hopeful_plan.is_due():
            return
        chances, rewards = self._hopeful_model()
        backups = self._hopeful_plan.settle(
            self._learned_model, self._value_store, chances, rewards
        )
        self._recent_backups += _FADE * backups

    def _publish(self, state: int) -> None:
        model, store = self._learned_model, self._value_store
        self._sober_plan.fill_row(
            model, store, model.probabilities, model.rewards, state, store.q[state]
        )

    def _rebuild(self, n_states: int, n_actions: int) -> None:
        super()._rebuild(n_states, n_actions)
        self._hopeful_row = np.zeros(n_actions)

    def _updates_per_step(self) -> int:
        # Each step looks at its state four times, and an update takes as long as four backups.
        model = self._learned_model
        return 4 + model.size() // max(model.n_met, 1) + int(self._recent_backups) // 4


def _checked_range(reward_range: Any) -> tuple[float, float]:
    """With 0 in it, which is what each step pays after the end."""
    if reward_range is None:
        return 0.0, 0.0
    if np.shape(reward_range) != (2,):
        raise TypeError(f"reward_range must be (lowest, highest), got {reward_range!r}")
    lowest = checks.number("reward_range[0]", reward_range[0])
    highest = checks.number("reward_range[1]", reward_range[1], lowest)
    return min(lowest, 0.0), max(highest, 0.0)
