"""Reactive Streams between Python, the JVM and native code, with their backpressure."""

from . import _exit, jvm
from ._channel import Channel, channel
from ._core import lib as _lib
from ._core import text as _text
from ._delivery import Handle
from ._errors import Cancelled, JavaError, StreamError, set_error_hook
from ._factories import adopt, export, native, publisher
from ._objects import ArrowBatch, JavaObject, Tensor, share
from ._protocols import Subscriber, Subscription
from ._publisher import Publisher
from ._reader import Reader
from ._streams import StreamInfo, streams, wait_idle
from ._wire import decode, encode

__version__ = _text(_lib.flow_version())

__all__ = [
    "ArrowBatch",
    "Cancelled",
    "Channel",
    "Handle",
    "JavaError",
    "JavaObject",
    "Publisher",
    "Reader",
    "StreamError",
    "StreamInfo",
    "Subscriber",
    "Subscription",
    "Tensor",
    "adopt",
    "channel",
    "decode",
    "encode",
    "export",
    "jvm",
    "native",
    "publisher",
    "set_error_hook",
    "share",
    "streams",
    "wait_idle",
]

for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__  # for tracebacks and pickles

_exit.install()
