"""Models counted from sampled outcomes, for environments whose outcomes cannot be listed."""

from wia_rl.estimation.estimating import estimate_model

__all__ = ["estimate_model"]
