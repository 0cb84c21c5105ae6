"""Java downloads, Python parses, and a slow Java subscriber sets the pace of both."""

from collections.abc import Iterator

import libflow
from libflow import jvm


def lines(body: libflow.Publisher[list[bytes]]) -> Iterator[bytes]:
    line = bytearray()
    for buffers in body:  # what the JDK's HttpClient publishes
        *ends, rest = b"".join(buffers).split(b"\n")
        for end in ends:
            yield bytes(line) + end + b"\n"
            line.clear()
        line += rest
    if line:
        yield bytes(line)


def count(url: str, bytes_per_second: int) -> dict[str, int]:
    body = jvm.publisher("demo.Download#body", url, window=4)

    def records() -> Iterator[dict[str, object]]:
        for line in lines(body):
            yield {"words": len(line.split()), "line": line}

    counter = jvm.call("demo.SlowCounter#new", bytes_per_second)
    subscription = libflow.publisher(records).subscribe(counter)
    subscription.wait()
    if subscription.error:
        raise subscription.error
    totals: dict[str, int] = counter.call("totals")
    return totals
