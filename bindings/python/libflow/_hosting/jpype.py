"""Shares one JVM, and its objects, with JPype. Nothing here imports JPype."""

import itertools
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .._calls.client import call
from .._calls.java import JavaObject, JavaRoot
from .._core.ffi import lib
from .._streams.publisher import Publisher
from . import exit, launcher

PUBLISHERS = ("java.util.concurrent.Flow.Publisher", "org.reactivestreams.Publisher")
CLASS_PATH = "-Djava.class.path="

_numbers = itertools.count()


def _exchange() -> tuple[JavaRoot, Any, str]:
    """The two may load classes differently, but they share the system properties."""
    if launcher.is_isolated:
        raise RuntimeError("JPype cannot share objects with an isolated JVM; leave isolated out")
    if "jpype" not in sys.modules or not sys.modules["jpype"].isJVMStarted():
        raise RuntimeError("JPype is not running; call jpype.startJVM() first")
    properties = sys.modules["jpype"].JClass("java.lang.System").getProperties()
    return launcher.root(), properties, f"org.libflow.handover.{next(_numbers)}"


def from_jpype(value: object) -> JavaObject:
    root, properties, key = _exchange()
    properties.put(key, value)
    result: JavaObject = call(root, "collect", key, ())
    return result


def to_jpype(value: object) -> Any:
    root, properties, key = _exchange()
    call(root, "deposit", key, ([value],))
    return properties.remove(key)


def _convert_publisher(kind: Any, stream: Publisher[Any]) -> object:
    publisher = to_jpype(stream)
    if kind.__name__ == PUBLISHERS[0]:
        return publisher
    return sys.modules["jpype"].JClass("org.reactivestreams.FlowAdapters").toPublisher(publisher)


def _patch(jpype: Any) -> None:
    native: Any = sys.modules["_jpype"]
    start = native.startup

    def start_or_join(library: str, options: Sequence[str], *rest: object) -> None:
        if lib.launcher_has_jvm():
            library = os.path.join(launcher.DIRECTORY, "libflow_join.so")
            _apply_late(jpype, options)
        start(library, options, *rest)

    native.startup = start_or_join
    for name in PUBLISHERS:
        jpype.JConversion(name, instanceof=Publisher)(_convert_publisher)
    exit.install()  # streams must end before JPype destroys the JVM


def _apply_late(jpype: Any, options: Sequence[str]) -> None:
    def extend_class_path() -> None:
        for option in options:
            if option.startswith(CLASS_PATH):
                for entry in option.removeprefix(CLASS_PATH).split(os.pathsep):
                    jpype.addClassPath(os.path.abspath(entry))

    jpype.onJVMStart(extend_class_path)
    if ignored := [option for option in options if not option.startswith(CLASS_PATH)]:
        warnings.warn(f"libflow has started the JVM already, without {ignored}", stacklevel=4)


class _ImportHook:
    """Patches JPype as soon as it has been imported."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "jpype" else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            _patch(module)

        spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec


def install() -> None:
    if "jpype" in sys.modules:
        _patch(sys.modules["jpype"])
    elif launcher.jpype_jars():
        sys.meta_path.insert(0, _ImportHook())
