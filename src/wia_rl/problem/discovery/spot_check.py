"""Playing a few real steps beside a table that an environment gives of itself."""

import random
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wia_rl.mdp import MDP
from wia_rl.problem.discovery.bench import Bench
from wia_rl.problem.discovery.calls import Calls
from wia_rl.problem.discovery.exploring import MAX_CALLS, MAX_STATES

_STEPS, _LONGEST_EPISODE = 600, 40
_STANDARD_ERRORS = 4


def spot_checked(env: Any, table: MDP) -> tuple[MDP, str | None]:
    """The table, and what `step` did that it rules out.

    Many tables mark an ending only by a state that loops. If `step` ends there, so does the model.
    """
    departure = _departure_from(env, table)
    if departure is not None:
        ends = table.terminated | table.free_loops()[table.next_states]
        if (ends != table.terminated).any():
            ending = replace(table, terminated=ends)
            if _departure_from(env, ending) is None:
                return ending, None
    return table, departure


def _departure_from(env: Any, model: MDP) -> str | None:
    """The environment is left as it was.

    A table may list the mean of a noisy reward, and an environment need not be playable at all.
    """
    try:
        bench = Bench(Calls(env, None, None), None, None, MAX_STATES, MAX_CALLS)
        with bench.set_up(), bench.sources.really_drawing(0):
            bench.begin()
            return _compare(bench, model)
    except Exception:
        return None


def _compare(bench: Bench, model: MDP) -> str | None:
    chooser, surprises = random.Random(0), []
    result, age = None, 0
    for _ in range(_STEPS):
        if result is None or result.terminated or result.truncated or age == _LONGEST_EPISODE:
            result, age = bench.draws.one_way(bench.calls.reset), 0
        state = int(result.observation)
        action = chooser.choice(np.flatnonzero(model.allowed[state]).tolist())
        result, age = bench.draws.one_way(partial(bench.calls.step, action)), age + 1
        listed = slice(*model.offsets[state * model.n_actions + action :][:2])
        fits = model.terminated[listed] == result.terminated
        # After an ending, a table may name any state.
        if not result.terminated:
            fits &= model.next_states[listed] == result.observation
        rewards = model.rewards[listed][fits & (model.probabilities[listed] > 0)]
        call = f"step({action}) in state {state}"
        if not len(rewards):
            outcome = f"{result.observation} with terminated={result.terminated}"
            return f"{call} led to {outcome}, which P does not list"
        surprise = result.reward - rewards[np.abs(rewards - result.reward).argmin()]
        is_rounding = abs(surprise) <= 1e-6 * abs(result.reward)
        surprises.append((call, 0.0 if is_rounding else float(surprise)))
    sizes = np.array([size for _, size in surprises])
    repeated = Counter(each for each in surprises if each[1]).most_common(1)
    is_biased = abs(sizes.mean()) > _STANDARD_ERRORS * sizes.std() / len(sizes) ** 0.5
    if repeated and (is_biased or repeated[0][1] > 1):
        return f"{repeated[0][0][0]} paid {repeated[0][0][1]:+g} beside what P lists"
    return None
