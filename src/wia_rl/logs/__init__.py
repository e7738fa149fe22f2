"""Learning a policy from a log of play, with no environment."""

from wia_rl.logs.learning import learn_from_log
from wia_rl.logs.policy import LogPolicy

__all__ = ["LogPolicy", "learn_from_log"]
