"""A log as people keep it gives the clean log's result, or a message with the column and row."""

import io

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wia_rl as rl
from tests.logs.drawing import drawn_log, softened


@pytest.fixture(scope="module")
def log():
    lake = rl.model_of(gym.make("FrozenLake-v1"))
    behaviour = softened(lake, rl.solve(lake, 0.9).policy, 0.5)
    frame = pd.DataFrame(drawn_log(lake, behaviour, 300, np.random.default_rng(0)))
    return frame.sort_values("episode", kind="stable", ignore_index=True)


def figures(table, **names):
    policy = rl.learn_from_log(table, 0.9, seed=0, **names)
    return policy.estimate, policy.low, policy.high, policy.behaviour_value


def as_text(frame):
    return frame.assign(**{c: "s" + frame[c].astype(str) for c in ("state", "next_state")})


SAME = {
    "nullable": lambda f: f.convert_dtypes(),
    "categorical": lambda f: f.astype({"state": "category", "episode": "category"}),
    "objects": lambda f: f.astype(object),
    "lists": lambda f: f.to_dict("list"),
    "text labels": as_text,
    "csv": lambda f: pd.read_csv(io.StringIO(f.to_csv())),
    "no last state": lambda f: f.assign(next_state=f.next_state.where(~f.terminated)),
    "flags as text": lambda f: f.assign(terminated=f.terminated.astype(str)),
    "interleaved": lambda f: f.iloc[np.argsort(f.groupby("episode").cumcount(), kind="stable")],
    "no episodes": lambda f: f.drop(columns="episode"),
    "costs": lambda f: f.assign(cost=-f.reward).drop(columns="reward"),
    "episode index": lambda f: f.set_index("episode"),
}


@pytest.mark.parametrize("form", SAME)
def test_the_form_does_not_matter(log, form):
    assert figures(SAME[form](log)) == pytest.approx(figures(log))


def test_columns_can_be_named_and_joined(log):
    (y, x), (y2, x2) = divmod(log.state, 4), divmod(log.next_state, 4)
    table = log.drop(columns=["state", "next_state"]).assign(y=y, x=x, y2=y2, x2=x2)
    table = table.rename(columns={"terminated": "done"})
    names = {"state": ["y", "x"], "next_state": ["y2", "x2"], "terminated": "done"}
    assert figures(table, **names) == pytest.approx(figures(log))
    with pytest.raises(ValueError, match=r"no column 'terminated'.*'done'"):
        figures(table, **names | {"terminated": "terminated"})


@pytest.mark.parametrize("column", ["episode", "state", "action", "reward", "terminated"])
@pytest.mark.parametrize("form", ["nullable", "objects"])
def test_a_missing_value_is_named(log, column, form):
    table = SAME[form](log).copy()
    table.loc[17, column] = None
    with pytest.raises(ValueError, match=f"column '{column}', row 17"):
        figures(table)


def test_a_label_written_in_two_ways_is_named(log):
    table = log.astype({"action": object})
    table.loc[17, "action"] = str(table.action[17])
    with pytest.raises(ValueError, match="column 'action', row 17"):
        figures(table)


def test_repeated_rows_are_named(log):
    row = int((log.state != log.next_state).idxmax())
    doubled = pd.concat([log[: row + 1], log[row:]], ignore_index=True)
    with pytest.raises(ValueError, match=f"column 'state', row {row + 1} .* repeats row {row}"):
        figures(doubled)
    with pytest.raises(ValueError, match=f"row {len(log)} .*had terminated.* repeats row 0"):
        figures(pd.concat([log, log], ignore_index=True))


def test_rows_out_of_order_are_refused(log):
    for table in log[::-1], log.sample(frac=1, random_state=0):
        with pytest.raises(ValueError, match=r"column 'state', row \d+ .* order of time"):
            figures(table)


def test_rewards_or_costs_are_the_column_that_is_named(log):
    both = log.assign(reward=0, cost=1, spend=-log.reward)
    assert figures(both, cost="spend") == pytest.approx(figures(log))
    with pytest.raises(ValueError, match="rewards and costs"):
        figures(both)
    with pytest.raises(ValueError, match="no column 'profit'"):
        figures(both, reward="profit")


def test_a_log_given_as_a_model_is_pointed_here(log):
    for misuse in rl.MDP.from_table, lambda table: rl.solve(table, 0.9):
        with pytest.raises((TypeError, ValueError), match="learn_from_log"):
            misuse(log)
