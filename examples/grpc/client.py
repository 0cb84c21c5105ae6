"""A grpcio client, with no JVM. Usage: client.py ADDRESS NUMBER"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import grpc

import libflow


def stream(
    address: str, *arguments: object, options: Sequence[tuple[str, int]] = ()
) -> Iterator[Any]:
    """What the server's generator yields for these arguments. Leaving early cancels it."""
    with grpc.insecure_channel(address, options) as channel:
        method = channel.unary_stream("/example.Generator/Stream", libflow.encode, libflow.decode)
        yield from method(arguments)


if __name__ == "__main__":
    for number in stream(sys.argv[1], int(sys.argv[2])):
        print(number)
