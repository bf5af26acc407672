"""The package's parts import one way."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import maxent_duckdb

PACKAGE = Path(maxent_duckdb.__file__).parent
# A part imports only from those before it.
ORDER = [
    "_core",
    "_cluster",
    "_load",
    "_score",
    "_solver",
    "_train",
    "_publish",
    "_archive",
    "_pages",
    "_classifier",
    "_cli",
]


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


FILES = {name_of(path).removesuffix(".__init__"): path for path in PACKAGE.rglob("*.py")}


def imports_of(path):
    """Our modules that a file imports, also inside a function or only for its types."""
    found = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), name_of(path.parent))
            names = (f"{module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else module for name in names}
    return found & FILES.keys()


IMPORTS = {module: imports_of(path) for module, path in FILES.items()}


def place(module):
    """The package itself comes last, since it exports from the parts."""
    return ORDER.index(module.split(".")[1]) if "." in module else len(ORDER)


def test_a_part_imports_only_from_earlier_parts():
    pairs = [(module, used) for module, imported in IMPORTS.items() for used in imported]
    assert ("maxent_duckdb._train.fitting", "maxent_duckdb._solver.fitting") in pairs
    assert [(module, used) for module, used in pairs if place(used) > place(module)] == []


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(IMPORTS).static_order()) == FILES.keys()
