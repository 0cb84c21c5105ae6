"""Answers other runtimes' subscriptions to Python objects."""

import functools
import importlib
from collections.abc import Awaitable, Callable
from typing import Any

from .._core.ffi import lib
from .._runtime import context
from .._runtime.deadlock import Dependency
from .._streams import tasks
from .._streams.publisher import Start
from .._streams.sources import drive, drive_call
from .._streams.writer import Writer, current


class Root:
    """Calls to this name the functions of modules."""


def serve(target: object, writer: Writer) -> None:
    writer.dependency = Dependency()
    try:
        context.of_subscriber().run(_serve, target, writer)
    except BaseException as error:
        writer.end(error)


def _serve(target: object, writer: Writer) -> None:
    if isinstance(target, Start):
        target.serve(writer)
    elif (call := writer.call()) is None:
        drive(target, writer)
    elif writer.is_over():
        writer.end()
    else:
        _answer(target, writer, *call)


def _import(module: str) -> object:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        if missing.name != module.partition(".")[0]:
            raise
        advice = "add its folder to PYTHONPATH, or with Python.builder().path"
        raise ModuleNotFoundError(f"{missing}; {advice}", name=missing.name) from None


def _resolve(receiver: object, target: str) -> Any:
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


def _call(function: Callable[[], object]) -> object:
    current.is_in_call = True
    try:
        return function()
    finally:
        current.is_in_call = False


def _answer(
    receiver: object,
    writer: Writer,
    operation: str,
    name: str,
    arguments: list[Any],
    keywords: dict[str, Any],
) -> None:
    if operation == "process":
        arguments[0] = arguments[0].reader()
        writer.add_input(arguments[0], frozenset())
    elif operation not in ("publish", "call"):
        raise ValueError(f"unknown call {operation!r}")
    invoke = functools.partial(_resolve(receiver, name), *arguments, **keywords)

    if operation != "call":
        drive_call(invoke, writer)
    elif isinstance(result := _call(invoke), Awaitable):
        tasks.start(tasks.reply, result, writer)
    else:
        if writer.wait(None) == lib.FLOW_OK:
            writer.reply([result])
        writer.end()
