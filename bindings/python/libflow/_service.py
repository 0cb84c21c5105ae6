"""Answers other runtimes' subscriptions to Python objects. docs/bindings.md has the calls."""

import contextvars
import functools
import importlib
import threading
from collections.abc import Awaitable, Callable
from typing import Any, cast

from . import _native
from ._core import lib
from ._outlet import Outlet
from ._pool import Worker
from ._publisher import Start
from ._sources import drive, drive_call
from ._ties import Home


class Root:
    """Calls to this name the functions of modules."""


def serve(target: object, writer: _native.Writer) -> None:
    outlet = Outlet(writer)
    try:
        if isinstance(target, Start):
            target.context.copy().run(target.serve, outlet)
        elif (call := writer.call()) is None:
            contextvars.Context().run(drive, target, outlet, Home())
        elif outlet.is_over():
            outlet.end()
        else:
            contextvars.Context().run(_answer, target, outlet, *call)
    except BaseException as error:
        outlet.end(error)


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
    worker = cast(Worker, threading.current_thread())
    worker.is_answering = True
    try:
        return function()
    finally:
        worker.is_answering = False


def _answer(
    receiver: object,
    outlet: Outlet,
    operation: str,
    name: str,
    arguments: list[Any],
    keywords: dict[str, Any],
) -> None:
    if operation == "process":
        arguments[0] = arguments[0].reader()
        outlet.follow(arguments[0], frozenset())
    elif operation not in ("publish", "call"):
        raise ValueError(f"unknown call {operation!r}")
    invoke = functools.partial(_resolve(receiver, name), *arguments, **keywords)

    if operation != "call":
        drive_call(invoke, outlet, Home())
    elif isinstance(result := _call(invoke), Awaitable):
        from . import _tasks

        _tasks.start(_tasks.reply, result, outlet, Home().settle())
    else:
        if outlet.writer.wait(None) == lib.FLOW_OK:
            outlet.writer.reply([result])
        outlet.end()
