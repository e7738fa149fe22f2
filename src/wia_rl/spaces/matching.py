"""Finding which of one party's states or actions are which of another's."""

from collections.abc import Sequence

import numpy as np

from wia_rl.spaces.descriptions import have_same_bins, have_same_members
from wia_rl.spaces.indexers import NONE, Indexer, Indices
from wia_rl.spaces.listed import Listed
from wia_rl.spaces.numbering import Spaces


def match(sources: Sequence[Indexer], targets: Sequence[Indexer]) -> Indices | None:
    """For each of the target's members, the source's number for it, or `NONE`.

    Each party may have several names for its members, the preferred first, and the pair of names
    that matches most is used. None means that both parties number alike.
    """
    best = np.empty(0, np.intp)
    for source in sources:
        for target in targets:
            if have_same_members(source, target) and have_same_bins(source, target):
                return None
            numbers = _numbers(source, target)
            if np.count_nonzero(numbers != NONE) > np.count_nonzero(best != NONE):
                best = numbers
                if (best != NONE).all():
                    return best
    return best if len(best) else np.full(targets[0].size, NONE)


def _numbers(source: Indexer, target: Indexer) -> Indices:
    if isinstance(target, Listed):
        return np.fromiter(map(source.find, target.members), np.intp, target.size)
    numbers = np.full(target.size, NONE)
    # Two spaces that differ belong to different problems, however many numbers they share.
    if isinstance(source, Listed) and target.is_exact:
        places = np.fromiter(map(target.find, source.members), np.intp, source.size)
        numbers[places[places != NONE]] = np.flatnonzero(places != NONE)
    return numbers


def match_agent(
    agent: Spaces, target: Spaces, target_is_env: bool
) -> tuple[Indices | None, Indices | None]:
    """`match` for the states and for the actions of an agent, which goes by what it is shown."""

    def along(axis: int) -> Indices | None:
        sources, targets = agent.names(axis)[::-1], target.names(axis)[::-1]
        if agent.labels(axis) is None:
            if agent.from_format_1 and agent.shape == target.shape and target.order_met[axis]:
                sources = [Listed(target.order_met[axis] or ())]
            elif target_is_env or agent.from_format_1:
                targets.append(target.shown(axis))
        return match(sources, targets)

    return along(0), along(1)
