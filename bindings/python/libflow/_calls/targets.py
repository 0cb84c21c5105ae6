"""Functions by their names, "module:function", which is how they cross."""

import contextlib
import functools
import importlib
import importlib.machinery
import importlib.util
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

from .._core.lazy import inspect

Target: TypeAlias = str | Callable[..., object]


class Root:
    """Calls to this name the functions of modules."""


class HostScript:
    """In a worker: its host's __main__, which is imported under another name when it is needed."""

    NAME = "__worker_main__"

    path = package = ""
    importer: int | None = None  # the thread that is running it
    _lock = threading.RLock()

    @classmethod
    def load(cls) -> object:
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


def _import(module: str) -> object:
    if module == "__main__" and HostScript.path:
        return HostScript.load()
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        if missing.name != module.partition(".")[0]:
            raise
        advice = "add its folder to PYTHONPATH, or to the `path` that you start Python with"
        raise ModuleNotFoundError(f"{missing}; {advice}", name=missing.name) from None


def resolve(receiver: object, target: str) -> Any:
    path = target
    if isinstance(receiver, Root):
        module, _, path = target.partition(":")
        if not module or not path:
            raise ValueError(f"{target!r} must have the form module:function")
        receiver = _import(module)
    function = functools.reduce(getattr, path.split("."), receiver)
    if not callable(function):
        raise TypeError(f"{target} is not a function; call builtins:getattr to read an attribute")
    return function


def describe(receiver: object, methods: list[list[Any]]) -> list[str]:
    """For each of a Java interface's methods, the name of the one that can serve it.

    Each comes as its name, the same in snake case, its count of arguments, and whether it has more.
    """
    names = []
    for java_name, snake_name, count, has_more in methods:
        name = java_name if hasattr(receiver, java_name) else snake_name
        if not callable(function := getattr(receiver, name, None)):
            known = [each for each in dir(receiver) if each[0] != "_"]
            raise AttributeError(f"{java_name}: there is no method {name}; there are {known}")
        with contextlib.suppress(ValueError):  # a built-in one may have no signature
            signature = inspect.signature(function)
            try:
                (signature.bind_partial if has_more else signature.bind)(*[None] * count)
            except TypeError as misfit:
                raise TypeError(
                    f"{java_name} has {count} arguments, but {name}{signature}: {misfit}"
                ) from None
        names.append(name)
    return names


def name_of(target: Target) -> str:
    if isinstance(target, str):
        return target
    module = getattr(getattr(target, "__objclass__", target), "__module__", None) or ""
    name = getattr(target, "__qualname__", "")
    found: object = sys.modules.get(module)
    is_in_file = module != "__main__" or hasattr(found, "__file__")
    for part in name.split("."):
        found = getattr(found, part, None)
    if not (is_in_file and callable(target) and found == target):
        raise TypeError(
            f"a worker cannot import {target!r} by its name; define a function at the top level of "
            'a file, or pass "module:function", and give it its data as arguments'
        )
    return f"{module}:{name}"
