"""Shares one JVM, and its objects, with JPype. Nothing here imports JPype."""

import itertools
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from . import _calls, _exit
from ._core import lib
from ._objects import JavaObject
from ._publisher import Publisher

PUBLISHERS = ("java.util.concurrent.Flow.Publisher", "org.reactivestreams.Publisher")
CLASS_PATH = "-Djava.class.path="

_numbers = itertools.count()


def _exchange() -> tuple[JavaObject, Any, str]:
    """The two may load classes differently, but they share the system properties."""
    from . import jvm

    properties = sys.modules["jpype"].JClass("java.lang.System").getProperties()
    return jvm._started(), properties, f"org.libflow.handover.{next(_numbers)}"


def from_jpype(value: object) -> JavaObject:
    root, properties, key = _exchange()
    properties.put(key, value)
    result: JavaObject = _calls.call(root, "collect", key, ())
    return result


def _to_jpype(kind: Any, stream: Publisher[Any]) -> object:
    root, properties, key = _exchange()
    _calls.call(root, "deposit", key, ([stream],))
    publisher = properties.remove(key)
    if kind.__name__ == PUBLISHERS[0]:
        return publisher
    return sys.modules["jpype"].JClass("org.reactivestreams.FlowAdapters").toPublisher(publisher)


def support_jars() -> list[str]:
    """JPype needs its jar on the class path of whichever JVM it joins."""
    spec = PathFinder.find_spec("jpype")
    site = os.path.dirname(os.path.dirname(spec.origin)) if spec and spec.origin else None
    return [os.path.join(site, "org.jpype.jar")] if site else []


def _teach(jpype: Any) -> None:
    native: Any = sys.modules["_jpype"]
    start = native.startup

    def start_or_join(library: str, options: Sequence[str], *rest: object) -> None:
        if lib.launcher_has_jvm():
            library = os.path.join(os.path.dirname(__file__), "libflow_join.so")
            _apply_late(jpype, options)
        start(library, options, *rest)

    native.startup = start_or_join
    for name in PUBLISHERS:
        jpype.JConversion(name, instanceof=Publisher)(_to_jpype)
    _exit.install()  # streams must end before JPype destroys the JVM


def _apply_late(jpype: Any, options: Sequence[str]) -> None:
    def extend_class_path() -> None:
        for option in options:
            if option.startswith(CLASS_PATH):
                for entry in option.removeprefix(CLASS_PATH).split(os.pathsep):
                    jpype.addClassPath(os.path.abspath(entry))

    jpype.onJVMStart(extend_class_path)
    if ignored := [option for option in options if not option.startswith(CLASS_PATH)]:
        warnings.warn(f"libflow has started the JVM already, without {ignored}", stacklevel=4)


class _ImportWatch:
    """Teaches JPype as soon as it has been imported."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "jpype" else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_teach(module: ModuleType) -> None:
            execute(module)
            _teach(module)

        spec.loader.exec_module = execute_and_teach  # type: ignore[method-assign]
        return spec


def cooperate() -> None:
    if "jpype" in sys.modules:
        _teach(sys.modules["jpype"])
    elif support_jars():
        sys.meta_path.insert(0, _ImportWatch())
