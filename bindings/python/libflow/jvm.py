"""The process's one JVM. A target names a static member as "pkg.Class#member"."""

import os
import threading
import warnings
from collections.abc import Iterable
from typing import Any

from . import _calls, _exit, _jpype, _launcher
from ._core import lib
from ._objects import JavaObject
from ._publisher import Publisher

__all__ = ["JavaObject", "acall", "call", "get", "publisher", "start"]

_lock = threading.RLock()
_root: JavaObject | None = None
_settings: tuple[list[str], list[str]] | None = None


def start(classpath: Iterable[str | os.PathLike[str]] = (), options: Iterable[str] = ()) -> None:
    """Start the JVM of `JAVA_HOME`, else that of `java` on the `PATH`; or join a running one.

    The other functions do this by themselves, with the class path in `CLASSPATH`. An entry such as
    "lib/*" means the jars in that folder. `options` are those of the java command.
    """
    global _root, _settings
    if isinstance(classpath, str | os.PathLike) or isinstance(options, str):
        raise TypeError('classpath and options are lists, such as ["app.jar"] and ["-Xmx1g"]')
    settings = [os.path.abspath(entry) for entry in classpath], list(options)
    if any(option.startswith(("-Djava.class.path", "-cp", "-classpath")) for option in settings[1]):
        raise ValueError("give the class path as classpath=[...], not as an option")
    with _lock:
        if _root is None and _exit.jvm_owner is None:
            _settings = settings
            _root = _launch(*settings)
        elif any(settings) and settings != _settings:
            raise RuntimeError(
                f"the JVM is running with the class path and options {_settings}, and a JVM cannot "
                "restart; call jvm.start once, before any other use of it"
            )
        elif _root is None:  # Ctrl-C cut the last start short
            _root = _launcher.lookup() or _launcher.start_guest()


def _launch(classpath: list[str], options: list[str]) -> JavaObject:
    entries = _launcher.expand(classpath)
    root = _launcher.lookup()
    if root is None and not lib.launcher_has_jvm():
        inherited = os.environ.get("CLASSPATH", "").split(os.pathsep)
        usable = [each for each in inherited if os.path.exists(each.removesuffix("*"))]
        _launcher.create(entries or _launcher.expand(usable), options)
        return _launcher.start_guest()
    root = root or _launcher.start_guest()
    if entries:
        _calls.call(root, "extend", "the class path", tuple(entries))
    if options:
        warnings.warn(f"a JVM is running already, without {options}", stacklevel=3)
    return root


def _started() -> JavaObject:
    if _root is None:
        start()
    assert _root is not None
    return _root


def publisher(
    target: str, *arguments: object, window: int | None = None, window_bytes: int | None = None
) -> Publisher[Any]:
    """Publish what a static method returns, calling it once for each subscription.

    That may be a Flow or Reactive Streams publisher, a Stream, an Iterable, an object array, an
    Iterator, a CompletionStage or a ResultSet.
    """
    return _calls.publisher(_started(), target, arguments)._windowed(window, window_bytes)


def call(target: str, *arguments: object) -> Any:
    """Call a public static method, or with "#new" a constructor, on one of the JVM's threads.

    Arguments convert by the types of the parameters, and the result as an item does, so a List or
    a Map is a copy. Only a constructor's result always stays a JavaObject.
    """
    return _calls.call(_started(), "call", target, arguments)


async def acall(target: str, *arguments: object) -> Any:
    """As `call`, for a task. Cancelling the task interrupts the Java thread."""
    return await _calls.acall(_started(), target, arguments)


def get(target: str) -> Any:
    """Read a public static field."""
    return _calls.call(_started(), "get", target, ())


def _unlock_in_child() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_unlock_in_child)
_jpype.cooperate()
