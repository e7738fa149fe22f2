"""The `wia-rl` command."""

import argparse
import ast
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NoReturn

import gymnasium as gym

import wia_rl as rl
from wia_rl import plot
from wia_rl.agents.catalog import CONTROL_AGENTS
from wia_rl.envs.layout import is_lake
from wia_rl.files import is_read_only
from wia_rl.mdp.estimates import samples_in_words
from wia_rl.problem import Problem

_METHODS = {
    "fastest": rl.solve,
    "value-iteration": rl.value_iteration,
    "policy-iteration": rl.policy_iteration,
}
_AGENT_NUMBERS = ("learning_rate", "discount_factor", "epsilon", "epsilon_decay")
# As text, "false" and "no" would count as true.
_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    "none": None,
}
_BAD_INPUT = (ValueError, TypeError, OSError, ImportError, MemoryError, gym.error.Error)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        options = _parser().parse_args(argv)
        with closing(_environment(options)) as env:
            options.command(env, options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("wia-rl: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has had enough, and Python would complain as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (*_BAD_INPUT, rl.ConvergenceError) as error:
        print("wia-rl: error:", *_ascii(error).split(), file=sys.stderr)
        return 2
    return 0


def _solve(env: Any, options: argparse.Namespace) -> None:
    if options.plot:
        _check_output(options.plot, options)
        if not options.plot.suffix:
            raise ValueError(f"{options.plot} needs an ending for its format, such as .png")
    problem = env
    if options.samples is not None:
        problem = rl.estimate_model(env, samples=options.samples, seed=options.seed)
    solution = _METHODS[options.method](
        problem, options.discount_factor, tolerance=options.tolerance
    )
    if options.plot:
        plot.values(env, solution, scale=options.scale).figure.savefig(options.plot, dpi=150)
    _print_policy(env, solution)
    if solution.model.in_costs:
        print(f"cost from the start: {0.0 - solution.start_value:.10g}")
    else:
        print(f"value from the start: {solution.start_value:.10g}")
    print(f"error bound: {solution.error_bound:.2g}")
    print(f"iterations: {solution.iterations}")
    if solution.model.is_estimate:
        print(f"{samples_in_words(solution.model.samples)}; no bound covers the sampling error")


def _print_policy(env: Any, solution: rl.Solution) -> None:
    model = solution.model
    if not model.observed and Problem(env).grid is not None:
        print(plot.arrows(env, solution))
        return
    if model.observed:
        observations = model.observed.observations.members
    elif model.spaces:
        # Cells have no names, so only a plot can show their actions.
        shown = model.spaces.observations
        observations = [shown.value(state) for state in range(shown.size * shown.is_exact)]
    else:
        print("policy:", *solution.policy)
        return
    for observation in observations:
        if not model.terminal[model.states_behind(observation)[0]]:
            print(*_ascii(f"{observation!r}: {solution.action(observation)!r}").split())


def _train(env: Any, options: argparse.Namespace) -> None:
    if options.save:
        _check_output(options.save, options)
    agent = _agent(env, options)
    try:
        history = rl.train(env, agent, options.episodes, max_steps=options.max_steps)
    except KeyboardInterrupt:
        # Part of a run is worth keeping, but not in place of another agent.
        if options.save and (not options.save.exists() or _same(options.save, options.resume)):
            _save(agent, options.save)
        raise
    print(f"{type(agent).__name__}: {len(history):,} episodes, {history.lengths.sum():,} steps")
    if history.successes is not None and not history.successes.any():
        print("no episode succeeded: try more --episodes, or more exploration with --epsilon")
    if options.save:
        _save(agent, options.save)
    _report(env, agent, None, None, options.max_steps)


def _evaluate(env: Any, options: argparse.Namespace) -> None:
    _report(env, rl.load(options.checkpoint), options.episodes, options.seed, options.max_steps)


def _agent(env: Any, options: argparse.Namespace) -> rl.Agent:
    settings = _given(options, "seed", *_AGENT_NUMBERS) | dict(options.set)
    if not options.resume:
        agent_type: type[rl.Agent] = options.agent or rl.QLearning
        settings.setdefault("seed", 0)
        return agent_type(env, **settings)
    if settings or options.agent:
        raise ValueError("--resume takes the agent, its settings and its seed from the file")
    return rl.load(options.resume)


def _save(agent: rl.Agent, path: Path) -> None:
    agent.save(path)
    print(f"saved {_ascii(path)} after {len(agent.history):,} episodes")


def _report(
    env: Any, agent: rl.Agent, episodes: int | None, seed: int | None, max_steps: int | None
) -> None:
    exact = episodes is None and Problem(env).has_model
    count = 100 if episodes is None else episodes
    score = rl.evaluate(env, agent, count, seed=seed, max_steps=max_steps, exact=exact)
    print("greedy policy,", "exactly from the model:" if exact else f"over {count:,} episodes:")
    error = "" if exact or score.std_error is None else f"standard error {score.std_error:.2g}, "
    print(
        f"  mean reward: {score.mean_reward:.6g} ({error}standard deviation {score.std_reward:.3g})"
    )
    if score.success_rate is not None:
        print(f"  success rate: {score.success_rate:.2%}")
    print(f"  mean length: {score.mean_length:.6g}")
    print(f"  cut by the time limit: {score.truncated_rate:.2%}")


def _environment(options: argparse.Namespace) -> Any:
    name, keywords = options.problem, _given(options, "cost", "slip") | dict(options.env)
    if os.path.exists(name):
        if not is_lake(Path(name), keywords.get("legend")):
            return rl.Maze.from_file(name, **keywords)
        if keywords.keys() & {"cost", "slip"}:
            raise ValueError(
                f"{name} is a lake, which has no --cost or --slip; "
                "pass --env is_slippery=false or --env success_rate=P"
            )
        return rl.FrozenLake.from_file(name, **keywords)
    try:
        with warnings.catch_warnings():
            # An outdated id both warns and raises.
            warnings.simplefilter("ignore", DeprecationWarning)
            return gym.make(name, **keywords)
    except gym.error.DependencyNotInstalled:
        raise
    except gym.error.Error as error:
        advice = "" if Path(name).suffix else f": {error}"
        raise ValueError(f"{name} is neither a file nor an environment's id{advice}") from error
    except KeyError as error:
        raise ValueError(f"{name} does not know {error}") from error


def _check_output(path: Path, options: argparse.Namespace) -> None:
    """Refuse before the work what would otherwise fail after it."""
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir() or _same(path, Path(options.problem)):
        raise ValueError(
            f"cannot write {path}: it is {'a folder' if path.is_dir() else 'the maze'}"
        )
    if is_read_only(path):
        raise ValueError(f"cannot write {path}: it is read-only")
    if not os.access(path.parent, os.W_OK):
        raise ValueError(f"cannot write {path}: its folder is read-only")


def _ascii(value: object) -> str:
    """Text that any console can show."""
    return str(value).encode("ascii", "backslashreplace").decode()


def _same(path: Path, other: Path | None) -> bool:
    return other is not None and path.resolve() == other.resolve()


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _keyword(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    key = key.replace("-", "_")
    if value.lower() in _WORDS:
        return key, _WORDS[value.lower()]
    try:
        return key, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return key, value


def _agent_type(text: str) -> type[rl.Agent]:
    for agent_type in CONTROL_AGENTS:
        if agent_type.__name__.lower() == text.lower().replace("-", "").replace("_", ""):
            return agent_type
    raise argparse.ArgumentTypeError(f"there is no agent {text!r}; choose from {_agent_names()}")


def _agent_names() -> str:
    return ", ".join(agent_type.__name__ for agent_type in CONTROL_AGENTS)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="wia-rl", description=rl.__doc__)
    parser.add_argument("--version", action="version", version=f"wia-rl {rl.__version__}")
    commands = parser.add_subparsers(required=True)
    keywords: dict[str, Any] = {"type": _keyword, "action": "append", "metavar": "KEY=VALUE"}

    def command(function: Any, name: str, purpose: str) -> Any:
        subparser = commands.add_parser(name, help=purpose, description=purpose)
        subparser.set_defaults(command=function)
        add = subparser.add_argument
        add(
            "problem",
            help="a maze or lake file, or an environment's id such as FrozenLake8x8-v1",
        )
        add("--cost", choices=("g1", "g2"), help="a maze's costs (default: g2)")
        add("--slip", type=float, help="a maze's chance of each diagonal slip (default: 0.1)")
        add("--env", default=[], help="a keyword for the environment; repeatable", **keywords)
        return add

    add = command(_solve, "solve", "find the optimal policy, with a proven error bound")
    add("--discount-factor", type=float, default=0.99, help="from 0 to 1 (default: 0.99)")
    add("--method", choices=_METHODS, default="fastest", help="(default: fastest)")
    add("--tolerance", type=float, help="the largest error bound to accept")
    add("--samples", type=int, help="solve an estimate, from this many samples of each pair")
    add("--seed", type=int, default=0, help="for those samples (default: 0)")
    add("--plot", type=Path, metavar="FILE", help="draw the values and the policy here")
    add("--scale", choices=("linear", "rank"), default="linear", help="of the plot's colours")

    add = command(_train, "train", "train an agent and score its greedy policy")
    add("--agent", type=_agent_type, help=f"{_agent_names()} (default: QLearning)")
    add("--episodes", type=int, default=20_000, help="(default: 20000)")
    add("--seed", type=int, help="(default: 0)")
    for name in _AGENT_NUMBERS:
        add("--" + name.replace("_", "-"), type=float, help=f"the agent's {name}")
    add("--set", default=[], help="another keyword for the agent; repeatable", **keywords)
    add("--max-steps", type=int, help="cut episodes after this many steps")
    add("--save", type=Path, metavar="FILE", help="write the agent here")
    add("--resume", type=Path, metavar="FILE", help="go on training this saved agent")

    add = command(_evaluate, "evaluate", "score a saved agent's greedy policy")
    add("checkpoint", help="a file written by train --save")
    add(
        "--episodes", type=int, help="play this many (default: exact if there is a model, else 100)"
    )
    add("--seed", type=int, help="for those episodes")
    add("--max-steps", type=int, help="cut episodes after this many steps")
    return parser
