"""Which functions and classes another process can import by name, and how it does so."""

import functools
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import threading
from types import ModuleType

from .._core.lazy import ast


class HostScript:
    """In a worker: its host's __main__, which is imported under another name when it is needed."""

    NAME = "__worker_main__"

    path = package = ""
    importer: int | None = None  # the thread that is running it
    _lock = threading.RLock()

    @classmethod
    def load(cls) -> ModuleType:
        with cls._lock:
            if cls.NAME not in sys.modules:
                cls._run()
            return sys.modules[cls.NAME]

    @classmethod
    def _run(cls) -> None:
        loader = importlib.machinery.SourceFileLoader(cls.NAME, cls.path)
        spec = importlib.machinery.ModuleSpec(cls.NAME, loader, origin=cls.path)
        module = sys.modules[cls.NAME] = importlib.util.module_from_spec(spec)
        module.__file__, module.__package__, module.__spec__ = cls.path, cls.package, None
        cls.importer = threading.get_ident()
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[cls.NAME]
            raise
        finally:
            cls.importer = None


def script() -> tuple[str, str]:
    """Return the path and package of the program's script. A notebook has neither."""
    if HostScript.path:
        return HostScript.path, HostScript.package
    main = sys.modules["__main__"]
    path = getattr(main, "__file__", None) or ""
    return (os.path.abspath(path), main.__package__ or "") if os.path.isfile(path) else ("", "")


def import_packages(name: str) -> None:
    """Import the packages around a module, outermost first, waiting for any other thread's import.

    CPython locks the module first. If its package imports it meanwhile, as NumPy does, the two
    threads would deadlock, so one of them gets a module that is half made.
    """
    if name not in sys.modules and (package := name.rpartition(".")[0]):
        import_packages(package)
        importlib.import_module(package)


def import_module(name: str) -> ModuleType:
    if name in ("__main__", HostScript.NAME):
        return HostScript.load() if HostScript.path else sys.modules["__main__"]
    try:
        import_packages(name)
        return importlib.import_module(name)
    except ModuleNotFoundError as missing:
        if missing.name != name.partition(".")[0]:
            raise
        advice = "add its folder to PYTHONPATH, or to the `path` that you start Python with"
        raise ModuleNotFoundError(f"{missing}; {advice}", name=missing.name) from None


@functools.cache
def _names_under_guard(path: str) -> frozenset[str] | None:
    """Return what a script binds under `if __name__ == "__main__"`, which a worker never runs.

    The result is None if there is no such file, and so nothing for a worker to import.
    """
    try:
        with open(path, "rb") as file:
            statements = ast.parse(file.read()).body
    except (OSError, SyntaxError, ValueError):
        return None
    guards = [s for s in statements if isinstance(s, ast.If) and "__name__" in ast.dump(s.test)]
    names: set[str] = set()
    pending: list[ast.AST] = [statement for guard in guards for statement in guard.body]
    for node in pending:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            pending += ast.iter_child_nodes(node)
    return frozenset(names)


def importable_name(definition: object) -> tuple[str, str] | None:
    """Return the module and the qualified name by which a worker finds this very object."""
    module = getattr(getattr(definition, "__objclass__", definition), "__module__", None)
    name = getattr(definition, "__qualname__", None)
    if not isinstance(module, str) or not isinstance(name, str):
        return None
    found: object = sys.modules.get(module)
    if module == "__main__":
        hidden = _names_under_guard(getattr(found, "__file__", None) or "")
        if hidden is None or name.partition(".")[0] in hidden:
            return None
    for part in name.split("."):
        found = getattr(found, part, None)
    is_same = found is definition or (type(found) is type(definition) and found == definition)
    return (module, name) if is_same else None
