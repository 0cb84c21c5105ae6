"""Calls to another runtime's objects. Each is a publisher; docs/bindings.md has the format."""

from typing import Any

from . import _native
from ._core import RESULT_DEPTH
from ._delivery import Delivery, Handle
from ._objects import JavaObject
from ._protocols import Subscription
from ._publisher import Publisher, held
from ._reader import Reader
from ._ties import Ties, block, refuse_deadlock, ties_of


def _open(receiver: JavaObject, operation: str, name: str, arguments: tuple[object, ...]) -> int:
    if not isinstance(name, str):
        raise TypeError(f"a Java member is named by text, not by {type(name).__name__}")
    return _native.port_publisher(name, receiver, [operation, name, arguments, {}])


def publisher(receiver: JavaObject, name: str, arguments: tuple[object, ...]) -> Publisher[Any]:
    return held(_open(receiver, "publish", name, arguments), ties_of((receiver, *arguments)))


def _result(reply: list[Any], ties: Ties) -> Any:
    if ties and isinstance(reply[0], JavaObject):
        reply[0]._ties = ties
    return reply[0]


def call(receiver: JavaObject, operation: str, name: str, arguments: tuple[object, ...]) -> Any:
    ties = ties_of((receiver, *arguments))
    refuse_deadlock(ties, "await jvm.acall")
    reader = _native.Reader._open(
        _open(receiver, operation, name, arguments), 0, 0, False, RESULT_DEPTH
    )
    try:
        reply = block(reader._read, None, ties, "await jvm.acall")
        reader._read(None)
    finally:
        reader.close()
    return _result(reply, ties)


async def acall(receiver: JavaObject, name: str, arguments: tuple[object, ...]) -> Any:
    address = _open(receiver, "call", name, arguments)
    with Reader[Any]._open(address, 0, 0, False, RESULT_DEPTH) as reader:
        (reply,) = [each async for each in reader]
    return _result(reply, ties_of((receiver, *arguments)))


class _Bystander:
    """The Java subscriber has heard it all; this only lets a handle follow."""

    def on_subscribe(self, subscription: Subscription) -> None: ...
    def on_next(self, item: object) -> None: ...
    def on_error(self, error: BaseException) -> None: ...
    def on_complete(self) -> None: ...


def subscribe_java(stream: Publisher[Any], subscriber: object) -> Handle:
    if not isinstance(subscriber, JavaObject):
        from ._jpype import from_jpype

        subscriber = from_jpype(subscriber)
    name = f"subscriber {subscriber.type_name}"
    reader = _native.Reader._open(
        _open(subscriber, "subscribe", name, (stream,)), 0, 0, True, RESULT_DEPTH
    )
    reader._request(1)
    try:
        reader._read(None)  # which says that it is a subscriber
    except BaseException:
        reader.close()
        raise
    return Delivery(reader, _Bystander(), stream._ties).start()
