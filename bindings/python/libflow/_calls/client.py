"""Calls to the objects of other runtimes. Each call is a publisher."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .. import _native
from .._runtime.deadlock import Dependencies, Dependency, block, refuse_deadlock
from .._streams.delivery import Delivery
from .._streams.handle import Handle
from .._streams.publisher import Publisher, wrap
from .._streams.reader import Reader
from .._values.objects import ForeignObject, dependencies_of, references_in
from .._values.refusal import RESULT_DEPTH

ROOT_TYPES = "java:org.libflow.calls.Server", "flow:workers"

NO_KEYWORDS: Mapping[str, object] = {}


class Receiver(ForeignObject):
    _given: Dependencies = frozenset()  # of the streams that its methods have been given
    _async_form = "await jvm.acall"


class JavaObject(Receiver):
    """A Java object. It goes home as itself, and is let go when it is closed or dropped."""

    @property
    def type_name(self) -> str:
        """The name of its class."""
        return self._type.removeprefix("java:")

    def call(self, method: str, *arguments: object) -> Any:
        """Call a public method, as `jvm.call` calls a static one."""
        return call(self, "call", method, arguments)

    async def acall(self, method: str, *arguments: object) -> Any:
        """As `call`, for a task."""
        return await acall(self, method, arguments)

    def publisher(
        self,
        method: str,
        *arguments: object,
        window: int | None = None,
        window_bytes: int | None = None,
    ) -> Publisher[Any]:
        """Publish what a method returns, as `jvm.publisher` does for a static one."""
        return publisher(self, method, arguments)._windowed(window, window_bytes)

    def _subscribe_to(self, stream: Publisher[Any]) -> Handle:
        box = open_call(self, "subscribe", f"subscriber {self.type_name}", (stream,))
        reader = _native.Reader._open(box, 0, 0, True, RESULT_DEPTH)
        try:
            reader._request(1)
            reader._read(None)  # which says that it is a subscriber
        except BaseException:
            reader.close()
            raise
        return Delivery(reader, _Ignore(), stream._dependencies).start()

    if not TYPE_CHECKING:  # or every misspelt name would pass

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(f"a JavaObject has no {name}; for a method, use .call({name!r})")

    def __repr__(self) -> str:
        return f"<JavaObject {self.type_name}>"


class _Ignore:
    """The Java subscriber gets the signals; this one only lets a handle follow the stream."""

    on_subscribe = on_next = on_error = on_complete = staticmethod(lambda *_: None)


def open_call(
    receiver: Receiver,
    operation: str,
    name: str,
    arguments: tuple[object, ...],
    keywords: Mapping[str, object] = NO_KEYWORDS,
) -> _native.Object:
    if not isinstance(name, str):
        raise TypeError(f"a member is named by text, not by {type(name).__name__}")
    box = _native.port_publisher(name, receiver, [operation, name, arguments, keywords])
    return _native.stage(box, "load", 0) if operation == "load" else box


def publisher(
    receiver: Receiver,
    name: str,
    arguments: tuple[object, ...],
    keywords: Mapping[str, object] = NO_KEYWORDS,
    operation: str = "publish",
) -> Publisher[Any]:
    box = open_call(receiver, operation, name, arguments, keywords)
    return wrap(box, receiver._given | dependencies_of((receiver, *arguments, *keywords.values())))


def _result(receiver: Receiver, reply: list[Any], dependencies: Dependencies) -> Any:
    """It may hand back any stream that the call was given, or that the receiver was before."""
    if dependencies and receiver._type not in ROOT_TYPES:
        receiver._given = receiver._given or frozenset([Dependency()])
        next(iter(receiver._given)).add_inputs(dependencies)
    for each in references_in(reply) if dependencies or receiver._given else ():
        each._dependencies |= dependencies
        if isinstance(each, Publisher):
            each._dependencies |= receiver._given
    return reply[0]


def call(
    receiver: Receiver,
    operation: str,
    name: str,
    arguments: tuple[object, ...],
    keywords: Mapping[str, object] = NO_KEYWORDS,
) -> Any:
    box = open_call(receiver, operation, name, arguments, keywords)
    dependencies = dependencies_of((receiver, *arguments, *keywords.values()))
    refuse_deadlock(dependencies, receiver._async_form)
    reader = _native.Reader._open(box, 0, 0, False, RESULT_DEPTH)
    try:
        reply = block(reader._read, None, dependencies, receiver._async_form)
        reader._read(None)
    finally:
        reader.close()
    return _result(receiver, reply, dependencies)


async def acall(
    receiver: Receiver,
    name: str,
    arguments: tuple[object, ...],
    keywords: Mapping[str, object] = NO_KEYWORDS,
) -> Any:
    box = open_call(receiver, "call", name, arguments, keywords)
    with Reader[Any]._open(box, 0, 0, False, RESULT_DEPTH) as reader:
        (reply,) = [each async for each in reader]
    return _result(receiver, reply, dependencies_of((receiver, *arguments, *keywords.values())))
