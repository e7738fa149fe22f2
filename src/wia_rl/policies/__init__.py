"""The one reader of the forms in which users give a policy."""

from wia_rl.policies.asking import Asker, asker_for
from wia_rl.policies.choices import Choices, PolicyLike
from wia_rl.policies.reading import Policy, decider_for, plans_by_step, read_policy, rows_of

__all__ = [
    "Asker",
    "Choices",
    "Policy",
    "PolicyLike",
    "asker_for",
    "decider_for",
    "plans_by_step",
    "read_policy",
    "rows_of",
]
