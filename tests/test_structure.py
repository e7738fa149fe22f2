"""Imports point down, the public surface is what the guides name, and types catch mistakes."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

import wia_rl as rl
from tests.support import ALL_AGENTS, run_python

ROOT = Path(__file__).parent.parent
PACKAGE = Path(rl.__file__).parent
LAYERS = [
    "checks files overrides reach",
    "progress randomness",
    "jit",
    "spaces",
    "mdp",
    "dynamics",
    "problem",
    "policies",
    "agents envs planning",
    "logs training",
    "estimation experiments",
    "plot standard",
    "__init__",
    "cli",
    "__main__",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports_of(module):
    """Also those inside functions and under `TYPE_CHECKING`."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            members = [f"{node.module}.{alias.name}" for alias in node.names]
            names |= {member if member in MODULES else node.module for member in members}
    return names & MODULES.keys() - {module}


def layer_of(module):
    return [*module.split("."), "__init__"][1]


def test_imports_point_down():
    for module in MODULES:
        for other in imports_of(module):
            here, there = layer_of(module), layer_of(other)
            assert here == there or LEVELS[there] < LEVELS[here], f"{module} imports {other}"


def test_there_is_no_import_cycle():
    order = graphlib.TopologicalSorter({module: imports_of(module) for module in MODULES})
    assert len(list(order.static_order())) == len(MODULES)


@pytest.mark.parametrize("kind", ALL_AGENTS)
def test_an_agent_shows_only_names_that_the_guides_explain(kind):
    guides = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    prose = re.sub(r"^```.*?^```", "", guides, flags=re.M | re.S)
    explained = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", prose))))
    shown = {name for name in dir(kind(rl.GridWorld(2))) if name[0] != "_"}
    assert sorted(shown - explained) == []


def test_a_type_checker_accepts_right_uses_and_rejects_wrong_ones():
    """Under `--strict` a needless `type: ignore` is an error, so each one marks a rejection."""
    code = "import sys, mypy.api; print(mypy.api.run(sys.argv[1:])[0])"
    script = Path(__file__).parent / "typed_uses.py"
    options = "--strict", "--follow-imports=silent", "--cache-dir", ROOT / ".mypy_cache/uses"
    assert run_python(code, *options, script).startswith("Success")
