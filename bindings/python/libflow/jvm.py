"""The process's one JVM. A target names a static member as "pkg.Class#member"."""

import os
from collections.abc import Iterable
from typing import Any

from ._calls import client
from ._calls.client import JavaObject
from ._hosting import launcher
from ._streams.publisher import Publisher

__all__ = ["JavaObject", "acall", "call", "get", "publisher", "start"]


def start(
    classpath: Iterable[str | os.PathLike[str]] = (),
    options: Iterable[str] = (),
    *,
    isolated: bool = False,
) -> None:
    """Start the JVM of `JAVA_HOME`, else that of `java` on the `PATH`; or join a running one.

    The other functions do this by themselves, with the class path in `CLASSPATH`. An entry such as
    "lib/*" means the jars in that folder. `options` are those of the java command.

    An `isolated` JVM runs in a process of its own, which is replaced if it dies. A child that this
    process forks starts another.
    """
    if isinstance(classpath, str | os.PathLike) or isinstance(options, str):
        raise TypeError('classpath and options are lists, such as ["app.jar"] and ["-Xmx1g"]')
    settings = [os.path.abspath(entry) for entry in classpath], list(options)
    launcher.start(*settings, isolated)


def publisher(
    target: str, *arguments: object, window: int | None = None, window_bytes: int | None = None
) -> Publisher[Any]:
    """Publish what a static method returns, calling it once for each subscription.

    That may be a Flow or Reactive Streams publisher, a Stream, an Iterable, an object array, an
    Iterator, a CompletionStage or a ResultSet.
    """
    return client.publisher(launcher.root(), target, arguments)._windowed(window, window_bytes)


def call(target: str, *arguments: object) -> Any:
    """Call a public static method, or with "#new" a constructor, on one of the JVM's threads.

    Arguments convert by the types of the parameters, and the result as an item does, so a List or
    a Map is a copy. Only a constructor's result always stays a JavaObject.
    """
    return client.call(launcher.root(), "call", target, arguments)


async def acall(target: str, *arguments: object) -> Any:
    """As `call`, for a task. Cancelling the task interrupts the Java thread."""
    return await client.acall(launcher.root(), target, arguments)


def get(target: str) -> Any:
    """Read a public static field."""
    return client.call(launcher.root(), "get", target, ())
