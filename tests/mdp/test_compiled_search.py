"""`from_function(compiled=True)` builds what the plain search builds, or says why it cannot."""

import random
from dataclasses import fields

import numpy as np
import pytest

from wia_rl import MDP
from wia_rl.jit import CompileError
from wia_rl.mdp.forms import compiled_search


def workshop(state, action):
    stock, broken, price = state
    if broken and action[0] > 0:
        return
    yield 0.0, (-1, broken, price), 7.0, False
    for demand in range(8):
        left = min(max(stock + action[0] - demand, -2), 40)
        yield 0.125, (left, demand == 7, -price * action[1]), price * demand, left < 0


def walk(state, action):
    return [(0.75, max(state - action, 0), -1), (0.25, min(state + 3, 500), state)]


def faulty(state, action):
    """Each start leads to another fault."""
    if state == 1:
        yield 0.0, 1.0, 0.0
    elif state == 2:
        yield 1.0, 2.5, 0.0
    elif state >= 10:
        yield 1.0, state + 1.0, 0.0


@pytest.mark.parametrize(
    ("outcomes", "start", "actions"),
    [
        (workshop, {(0, False, 2.5): 0.25, (3, True, 0.0): 0.75}, [(5, 1.0), (0, -1.0), (9, 1.0)]),
        (walk, 7, [2, 0, 1]),
    ],
)
@pytest.mark.parametrize("batch", [3, 1_000])
def test_the_same_model(outcomes, start, actions, batch, monkeypatch):
    monkeypatch.setattr(compiled_search, "_BATCH", batch)
    plain, compiled = (
        MDP.from_function(outcomes, start, actions, in_costs=True, compiled=choice)
        for choice in (False, True)
    )
    assert plain.n_states > 100
    for field in fields(MDP):
        expected, found = getattr(plain, field.name), getattr(compiled, field.name)
        if isinstance(expected, np.ndarray):
            assert np.array_equal(found, expected), field.name
        else:
            assert repr(found).replace("-0.0", "0.0") == repr(expected).replace("-0.0", "0.0")


@pytest.mark.parametrize(
    ("start", "limits", "error", "message"),
    [
        (0, {}, ValueError, "state 0 has no allowed action"),
        (1, {}, ValueError, "state 1, action 0 sum to 0"),
        (2, {}, TypeError, "state 2, action 0 .* whole number"),
        (10, {"max_states": 50}, ValueError, r"more than 50 states \(the latest state is 60\)"),
        (10, {"max_outcomes": 50}, ValueError, r"50 outcomes \(the latest state is 60\)"),
    ],
)
def test_faults_are_named(start, limits, error, message):
    with pytest.raises(error, match=message):
        MDP.from_function(faulty, start, 1, compiled=True, **limits)


@pytest.mark.parametrize(
    ("outcomes", "start", "actions", "message"),
    [
        (walk, "new", 2, "every state must be a number"),
        (walk, 0, [(1, 2), 3], "every action must be a number"),
        (walk, 0, lambda state: [0], "actions must be a list"),
        ({}.get, 0, 2, "plain function"),
        (lambda state, action: [(1, 0, random.random())], 0, 2, "global random state"),
        (lambda state, action: [(1, 0, len(vars()))], 0, 2, "compiled=False"),
    ],
)
def test_what_cannot_be_compiled_is_refused(outcomes, start, actions, message):
    with pytest.raises(CompileError, match=message):
        MDP.from_function(outcomes, start, actions, compiled=True)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_bar_counts_the_states_on_request(compiled, capsys):
    model = MDP.from_function(walk, 7, 3, compiled=compiled, progress=True)
    assert f"{model.n_states}state" in capsys.readouterr().err
    MDP.from_function(walk, 7, 3, compiled=compiled)
    assert not capsys.readouterr().err
