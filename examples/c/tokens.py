"""What stream_python.c reads."""

import itertools
import sys
from collections.abc import Iterator


def generate(prompt: str) -> Iterator[str]:
    try:
        yield from itertools.cycle(prompt.split())
    finally:
        print("stopped", file=sys.stderr)
