"""Hands each layer what it needs of those above it."""

from .. import _native
from .._calls import java
from .._calls.python_object import PythonObject, RemotePath
from .._calls.service import serve
from .._core.ffi import lib
from .._runtime import context, pool
from .._runtime.exceptions import Cancelled, is_interruption
from .._streams.publisher import wrap
from .._streams.writer import Writer
from .._values import objects
from .._values.errors import from_address
from .._values.refusal import explain_refusal
from .._values.simplify import simplify
from .._values.tags import decode_tag
from .._values.tensors import Tensor
from . import exit, jpype, launcher


def connect_layers() -> None:
    _native.set_hooks(
        simplify,
        decode_tag,
        objects.wrapper_of,
        explain_refusal,
        from_address,
        Cancelled,
        Writer,
        context.for_subscription,
        is_interruption,
    )
    pool.handlers[lib.FLOW_EVENT_SUBSCRIBE] = serve
    objects.wrappers |= {"flow:publisher": wrap, "flow:tensor": Tensor, "java": java.JavaObject}
    objects.wrappers |= {"python": PythonObject, "python:pathlib": RemotePath}
    objects.from_jpype = jpype.from_jpype
    java.find_root = launcher.root
    jpype.install()
    exit.install()
