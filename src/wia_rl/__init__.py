"""Tabular reinforcement learning and exact dynamic programming for Gymnasium."""

import importlib
from typing import TYPE_CHECKING

from wia_rl import agents, envs
from wia_rl.agents import *  # noqa: F403
from wia_rl.agents.rules import *  # noqa: F403
from wia_rl.envs import *  # noqa: F403
from wia_rl.jit import CompileError as CompileError
from wia_rl.mdp import MDP as MDP
from wia_rl.problem import NoModelError as NoModelError
from wia_rl.problem import model_of as model_of
from wia_rl.spaces import Discretizer as Discretizer
from wia_rl.spaces import Tiles as Tiles

__version__ = "0.1.0"

if TYPE_CHECKING:
    from wia_rl import plot as plot
    from wia_rl import standard as standard
    from wia_rl.estimation import *  # noqa: F403
    from wia_rl.experiments import *  # noqa: F403
    from wia_rl.logs import *  # noqa: F403
    from wia_rl.planning import *  # noqa: F403
    from wia_rl.training import *  # noqa: F403
else:
    # The upper layers load on first use, which keeps the import quick.
    _LAYERS = {
        "planning": "ConvergenceError FiniteHorizonSolution Solution UnboundedValueError Values "
        "backward_induction evaluate_policy policy_iteration solve value_iteration "
        "AverageSolution AverageValues evaluate_average solve_average",
        "logs": "LogPolicy learn_from_log",
        "training": "Evaluation evaluate record train",
        "estimation": "estimate_model",
        "experiments": "Runs SweepError SweepInterrupted SweepResult regret sweep",
    }
    _LAYER_OF = {name: layer for layer, names in _LAYERS.items() for name in names.split()}
    __all__ = [
        "MDP",
        "CompileError",
        "Discretizer",
        "NoModelError",
        "Tiles",
        "model_of",
        "plot",
        "standard",
    ]
    __all__ += [*agents.__all__, *agents.rules.__all__, *envs.__all__, *_LAYER_OF]

    def __getattr__(name):
        if name in ("plot", "standard"):
            return importlib.import_module(f"wia_rl.{name}")
        if name not in _LAYER_OF:
            raise AttributeError(f"module 'wia_rl' has no attribute {name!r}")
        module = importlib.import_module(f"wia_rl.{_LAYER_OF[name]}")
        return globals().setdefault(name, getattr(module, name))

    def __dir__():
        return [*__all__, "__version__"]
