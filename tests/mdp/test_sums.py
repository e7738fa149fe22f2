"""Every way in has one tolerance for probabilities, and one way to take rounded ones."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Discrete

import wia_rl as rl
from wia_rl import MDP

EVEN = np.full((3, 3), 1 / 3)


def function(p, **options):
    def outcomes(state, action):
        for next_state in range(3):
            yield p, next_state, 1.0

    return MDP.from_function(outcomes, 0, 1, **options)


def nested(p):
    return [[[(p, next_state, 1, False) for next_state in range(3)]]] * 3


def table(p, **options):
    columns = MDP.from_matrices(EVEN, 1).table()
    return MDP.from_table(columns | {"probability": [p] * 9}, **options)


def environment(p):
    spaces = {"observation_space": Discrete(3), "action_space": Discrete(1)}
    return rl.model_of(SimpleNamespace(P=nested(p), **spaces))


WAYS = {
    "function": function,
    "table": table,
    "P": lambda p, **options: MDP.from_table(nested(p), **options),
    "matrices": lambda p, **options: MDP.from_matrices(np.full((3, 3), p), 1, **options),
    "pairs": lambda p, **options: MDP.from_matrices(
        np.full((3, 3), p), [1] * 3, pairs=([0, 1, 2], [0] * 3), **options
    ),
    "system equation": lambda p, **options: MDP.from_system_equation(
        [[[0, 1, 2]]] * 3, np.full((3, 1, 3), p), rewards=1, **options
    ),
    "replace": lambda p, **options: replace(function(1 / 3), probabilities=[p] * 9, **options),
    "start": lambda p, **options: MDP.from_matrices(EVEN, 1, start=[p] * 3, **options),
    "start by label": lambda p, **options: table(
        1 / 3, start=dict.fromkeys(range(3), p), **options
    ),
    "start of a function": lambda p, **options: MDP.from_function(
        lambda s, a: [(1, s, 1)], dict.fromkeys(range(3), p), 1, **options
    ),
}


def is_worth_ten(model):
    return rl.solve(model, 0.9).start_value == pytest.approx(10, abs=1e-9)


@pytest.mark.parametrize("build", WAYS.values(), ids=WAYS)
def test_one_tolerance(build):
    assert is_worth_ten(build(0.333331))
    with pytest.raises(ValueError, match=r"sum to 0\.9999, not 1.*normalize=True"):
        build(0.3333)
    assert is_worth_ten(build(0.3333, normalize=True))
    for p in (0.3, 2 / 3, 33.3):
        with pytest.raises(ValueError, match="too far for rounding"):
            build(p, normalize=True)


def test_a_compiled_function_has_it_too():
    assert is_worth_ten(function(0.3333, compiled=True, normalize=True))


def test_an_environments_table_has_it_too():
    assert is_worth_ten(environment(0.333331))
    with pytest.raises(rl.NoModelError, match=r"normalize=True.*MDP\.from_table\(env\.P\)"):
        environment(0.3333)


def test_a_rounded_frame_may_leave_out_a_column_of_zeros():
    frame = pd.DataFrame(0.3333, list("abcd"), list("abc"))
    assert is_worth_ten(MDP.from_matrices(frame, 1, normalize=True))
