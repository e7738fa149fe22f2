"""An agent's whole state as one flat dictionary, and back."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wia_rl.agents.exploration import BUILT_IN
from wia_rl.agents.saving import version_1, views
from wia_rl.agents.saving.entries import USERS_PREFIX, Entry, entries_of, exported, imported
from wia_rl.agents.stateful import Stateful, declared, require_array
from wia_rl.agents.step_sizes import VisitDecay
from wia_rl.files import checked_version
from wia_rl.spaces import Spaces

VERSION = 2
_UPGRADES = {1: version_1.upgraded}
"""From each older version to the next."""
_OF_SEVERAL_KINDS = ("exploration", "step_sizes")
"""The parts that are saved with the name of their class."""


class CheckpointError(ValueError):
    """A checkpoint is damaged, foreign, too new or for another agent or environment."""


def take(agent: Any) -> dict[str, Any]:
    """The header, and all that the agent's parts save. Arrays are not copied."""
    header = {"format": "wia_rl checkpoint", "version": VERSION, "agent": type(agent).__name__}
    recipes = views.find(agent)
    header |= copy.deepcopy(agent.spaces.description) | {"views": recipes}
    return header | dict(_flattened(agent, "", skipped=recipes))


def without_arrays(snapshot: dict[str, Any]) -> dict[str, Any]:
    """The snapshot with lists in place of arrays."""
    return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in snapshot.items()}


def spaces_of(snapshot: Any, source: str) -> Spaces:
    """Check the header, and return the spaces that it describes, if the file has their table."""
    try:
        version = checked_version(snapshot, "checkpoint", VERSION, source)
    except ValueError as error:
        raise CheckpointError(str(error)) from None
    with as_checkpoint_errors(source):
        if version == 1:
            described = {key: snapshot[key] for key in ("observations", "actions")}
            spaces = Spaces.described(described | {"from_format_1": True})
        else:
            spaces = Spaces.described(snapshot)
        # Before a table of the declared size is allocated.
        counts = snapshot["exploration_counts" if version == 1 else "visits"]
        width = len(counts[0]) if len(counts) else spaces.shape[1]
        if (len(snapshot["q_table"]), width) != spaces.table_shape:
            raise ValueError(f"its q_table is not that of {spaces.shape} states and actions")
        return spaces


def restored(agent: Any, snapshot: dict[str, Any], source: str) -> Any:
    """A copy of the agent that has become the saved one, all of which is sound."""
    spaces = spaces_of(snapshot, source)
    with as_checkpoint_errors(source):
        if snapshot["agent"] != type(agent).__name__:
            raise ValueError(f"it holds a {snapshot['agent']}, not a {type(agent).__name__}")
        as_met = spaces.from_format_1 and any(agent.spaces.order_met)
        if not (as_met and spaces.shape == agent.spaces.shape):
            shown = agent.spaces.observations.description, agent.spaces.actions.description
            if difference := spaces.difference_from(*shown):
                raise ValueError(f"the saved agent has {difference}")
        exploration = BUILT_IN.get(snapshot["exploration"], type(agent.exploration))
        kinds = *type(agent).__mro__, *exploration.__mro__
        lineage = {base.__name__ for base in kinds if "_saved" in vars(base)}
        for version in range(snapshot["version"], VERSION):
            snapshot = _UPGRADES[version](snapshot, lineage)
        return rebuilt(agent, snapshot, spaces)


def rebuilt(agent: Any, snapshot: dict[str, Any], spaces: Spaces) -> Any:
    """`restored`, from a snapshot of the present version."""
    recipes = views.find(agent)
    # An attribute that was saved whole has since stopped being a view, unless format 1 saved it.
    if not snapshot["from_format_1"]:
        recipes = {name: each for name, each in recipes.items() if name in agent.transient}
    recipes |= snapshot["views"]
    template = copy.copy(agent)
    template.spaces = spaces
    for name in recipes:
        vars(template).pop(name, None)
    if spaces.tiles or agent._value_store.is_tiled:
        template._value_store = template._new_store(0.0)
    _adopt_kinds(template, snapshot)
    result = _filled(template, snapshot, "", spaces)
    # What was set on the saved agent after it was built.
    for key in sorted(snapshot.keys() - take(result).keys()) + list(snapshot["views"]):
        name = key.removeprefix(USERS_PREFIX)
        ours = name in declared(agent, "_saved") or callable(getattr(result, name, None))
        if not name.isidentifier() or ours:
            raise ValueError(f"this agent has no attribute {name}; set it in __init__")
        if name not in recipes:
            vars(result)[name] = imported(snapshot[key], None, Entry(name, key, True))
    views.attach(result, recipes)
    result._check_state(edited=True)
    return result


@contextmanager
def as_checkpoint_errors(source: str) -> Iterator[None]:
    """Whatever damage makes this block raise is a `CheckpointError` that names the source."""
    try:
        yield
    except KeyError as error:
        raise CheckpointError(f"cannot load {source}: it lacks {error}") from error
    except (AttributeError, IndexError, OverflowError, SyntaxError, TypeError, ValueError) as error:
        raise CheckpointError(f"cannot load {source}: {error}") from error


def _flattened(part: Stateful, prefix: str, skipped: Any = ()) -> Iterator[tuple[str, Any]]:
    for name, key, is_users in entries_of(part, prefix):
        value = part._exported(name)
        if isinstance(value, Stateful):
            if is_users or key in _OF_SEVERAL_KINDS:
                yield key, type(value).__name__
            yield from _flattened(value, key and f"{key}.")
        elif name not in skipped:
            yield key, exported(value, f"{type(part).__name__}.{name}")


def _adopt_kinds(agent: Any, snapshot: dict[str, Any]) -> None:
    """The file's settings replace the agent's, and so do its built-in rules."""
    if (kind := snapshot["exploration"]) in BUILT_IN:
        agent.exploration = BUILT_IN[kind]()
    if (kind := snapshot["step_sizes"]) in ("EpisodeDecay", "VisitDecay"):
        agent._set_step_sizes(VisitDecay() if kind == "VisitDecay" else 1.0, 1.0, 0.0)


def _filled(template: Any, snapshot: dict[str, Any], prefix: str, spaces: Spaces) -> Any:
    part, shape = copy.copy(template), spaces.table_shape
    for entry in entries_of(template, prefix):
        name, key, is_users = entry
        present = vars(template)[name]
        if not isinstance(present, Stateful):
            vars(part)[name] = imported(snapshot[key], present, entry)
        elif (is_users or key in _OF_SEVERAL_KINDS) and snapshot[key] != type(present).__name__:
            raise ValueError(
                f"its {key} is a {snapshot[key]}; build an agent with one and load that"
            )
        else:
            vars(part)[name] = _filled(present, snapshot, key and f"{key}.", spaces)
    keys = declared(part, "_saved")
    for name, fill in declared(part, "_by_state").items():
        like = vars(template)[name]
        if keys[name] is None:
            vars(part)[name] = np.full((shape[0], *like.shape[1:]), fill, like.dtype)
        else:
            label = f"{prefix}{keys[name]}"
            require_array(vars(part)[name], (shape[0], *like.shape[1:]), like.dtype, label)
    part._rebuild(*spaces.shape)
    return part
