"""The model of a finite problem, and the ways to build one."""

from wia_rl.mdp.forms.system_equation import SystemEquation
from wia_rl.mdp.model import MDP

__all__ = ["MDP", "SystemEquation"]
