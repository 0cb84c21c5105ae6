"""Calls to Java objects. Each call is a publisher."""

from typing import TYPE_CHECKING, Any

from .. import _native
from .._runtime.deadlock import Dependencies, Dependency, block, refuse_deadlock
from .._streams.delivery import Delivery
from .._streams.handle import Handle
from .._streams.publisher import Publisher, wrap
from .._streams.reader import Reader
from .._values.objects import ForeignObject, dependencies_of, references_in
from .._values.refusal import RESULT_DEPTH

ROOT_TYPE = "java:org.libflow.calls.Server"


class JavaObject(ForeignObject):
    """A Java object. It goes home as itself, and is let go when it is closed or dropped."""

    _given: Dependencies = frozenset()  # of the streams that its methods have been given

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
        box = _open(self, "subscribe", f"subscriber {self.type_name}", (stream,))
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


def _open(
    receiver: JavaObject, operation: str, name: str, arguments: tuple[object, ...]
) -> _native.Object:
    if not isinstance(name, str):
        raise TypeError(f"a Java member is named by text, not by {type(name).__name__}")
    return _native.port_publisher(name, receiver, [operation, name, arguments, {}])


def publisher(receiver: JavaObject, name: str, arguments: tuple[object, ...]) -> Publisher[Any]:
    box = _open(receiver, "publish", name, arguments)
    return wrap(box, receiver._given | dependencies_of((receiver, *arguments)))


def _result(receiver: JavaObject, reply: list[Any], dependencies: Dependencies) -> Any:
    """Java may hand back any stream that the call was given, or that the receiver was before."""
    if dependencies and receiver._type != ROOT_TYPE:
        receiver._given = receiver._given or frozenset([Dependency()])
        next(iter(receiver._given)).add_inputs(dependencies)
    for each in references_in(reply) if dependencies or receiver._given else ():
        each._dependencies |= dependencies
        if isinstance(each, Publisher):
            each._dependencies |= receiver._given
    return reply[0]


def call(receiver: JavaObject, operation: str, name: str, arguments: tuple[object, ...]) -> Any:
    box = _open(receiver, operation, name, arguments)
    dependencies = dependencies_of((receiver, *arguments))
    refuse_deadlock(dependencies, "await jvm.acall")
    reader = _native.Reader._open(box, 0, 0, False, RESULT_DEPTH)
    try:
        reply = block(reader._read, None, dependencies, "await jvm.acall")
        reader._read(None)
    finally:
        reader.close()
    return _result(receiver, reply, dependencies)


async def acall(receiver: JavaObject, name: str, arguments: tuple[object, ...]) -> Any:
    box = _open(receiver, "call", name, arguments)
    with Reader[Any]._open(box, 0, 0, False, RESULT_DEPTH) as reader:
        (reply,) = [each async for each in reader]
    return _result(receiver, reply, dependencies_of((receiver, *arguments)))
