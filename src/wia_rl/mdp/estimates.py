"""Finding observations in an estimate, which may not have met them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wia_rl.mdp.graph import Integers
from wia_rl.spaces import NONE, Spaces
from wia_rl.spaces.indexers import Binned


def number_in(spaces: Spaces, axis: int, value: Any) -> int:
    """That of an observation (0) or an action (1), which may also be given by its label."""
    if (number := spaces.find(axis, value)) != NONE:
        return number
    if spaces.grows and axis == 0:
        raise KeyError(f"the estimate never met the observation {value!r:.200}")
    return spaces.shown(axis).index(value, ("observation", "action")[axis])


def stand_ins(spaces: Spaces, has_data: NDArray[np.bool_]) -> Integers:
    """For each cell of a box, the nearest that has data. Any other state stands for itself."""
    if not isinstance(spaces.observations, Binned) or has_data.all():
        return np.arange(len(has_data))
    from scipy.ndimage import distance_transform_edt

    bins = [count for count in spaces.observations.discretizer.bins if count > 1]
    blank = ~has_data.reshape(bins)
    nearest = distance_transform_edt(blank, return_distances=False, return_indices=True)
    return np.ravel(np.ravel_multi_index(tuple(nearest), bins))


def samples_in_words(samples: NDArray[np.int64] | None) -> str:
    """What an estimate rests on, as its `repr` says."""
    if samples is None or not samples.any():
        return "estimated"
    fewest, most = samples[samples > 0].min(), samples.max()
    count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    met = int(np.count_nonzero(samples.any(axis=1)))
    where = f" in {met} states" if met < len(samples) else ""
    return f"estimated from {count} sample{'s' * int(most > 1)} a pair{where}"
