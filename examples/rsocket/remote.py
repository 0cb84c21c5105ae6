"""Streams from other processes. An address is "host:port"; CLASSPATH must lead to Remote.java."""

from collections.abc import Iterable
from typing import Any

import libflow
from libflow import jvm


def stream(address: str, *arguments: object) -> libflow.Publisher[Any]:
    """What the server's generator yields for these arguments."""
    return jvm.publisher("example.Remote#stream", address, arguments)


def spread(items: Iterable[Any], workers: list[str], batch_size: int) -> libflow.Publisher[Any]:
    """What the workers' generator yields for each batch of the items, in order."""
    batches = libflow.publisher(items).batch(batch_size, max_wait=0.01)
    return jvm.publisher("example.Remote#spread", batches, workers)
