"""The code that a stage runs, found by reading its imports rather than running them."""

import ast
import importlib.metadata
import inspect
import sys
from functools import cache
from pathlib import Path

import gdllm_core
from gdllm_tasks.artifacts import digest_of

CORE = Path(gdllm_core.__file__).parent

# It gathers every stage's settings, and those of a stage enter its key by value.
SHARED = "gdllm_core.settings"

# Libraries that install under another name. Finding these out would mean reading every installed package's files.
DISTRIBUTIONS = {"bs4": "beautifulsoup4", "sklearn": "scikit-learn"}


def core_imports(stage: type) -> list[str]:
    """The core's modules that the stage's file imports, inside functions too."""
    return sorted(name for name in _imports(Path(inspect.getfile(stage))) if _source(name) and name != SHARED)


def code_versions(stage: type) -> dict[str, str]:
    """A digest of each source file that the stage reaches, and the version of each library that those import."""
    versions = {stage.__module__: digest_of(Path(inspect.getfile(stage)))}
    pending, seen = set(core_imports(stage)), {SHARED}
    while pending:
        name = pending.pop()
        seen.add(name)
        package = name.partition(".")[0]
        if source := _source(name):
            versions[name] = digest_of(source)
            pending |= _imports(source) - seen
        elif package != CORE.name and package not in sys.stdlib_module_names:
            versions[package] = _version(package)
    return dict(sorted(versions.items()))


def _source(module: str) -> Path | None:
    package, *parts = module.split(".")
    path = CORE.joinpath(*parts)
    candidates = (path.with_suffix(".py"), path / "__init__.py") if package == CORE.name and parts else ()
    return next(filter(Path.is_file, candidates), None)


@cache
def _imports(source: Path) -> frozenset[str]:
    names = set()
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return frozenset(names)


@cache
def _version(package: str) -> str:
    name = DISTRIBUTIONS.get(package, package)
    return next((found.version for found in importlib.metadata.distributions(name=name)), "unknown")
