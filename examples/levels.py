"""What the Node, Go and Rust examples run in a worker."""

import itertools
import math
import sys
from collections.abc import Iterable, Iterator


def loudness(samples: Iterable[float], size: int) -> Iterator[dict[str, float]]:
    """The root mean square of each frame of `size` samples."""
    rest = iter(samples)
    try:
        for index in itertools.count():
            if not (frame := list(itertools.islice(rest, size))):
                return
            yield {"frame": index, "level": math.hypot(*frame) / math.sqrt(len(frame))}
    finally:
        print("stopped", file=sys.stderr)
