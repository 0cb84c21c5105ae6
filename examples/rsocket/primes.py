"""What the servers run: a source, and a stage that keeps a core busy."""

import itertools
import math
import os
from collections.abc import Iterable, Iterator


def is_prime(number: int) -> bool:
    return number > 1 and all(number % factor for factor in range(2, math.isqrt(number) + 1))


def starting_at(start: int) -> Iterator[int]:
    try:
        yield from filter(is_prime, itertools.count(start))
    finally:
        print("the client has left", flush=True)


def count_below(limits: Iterable[int]) -> Iterator[dict[str, int]]:
    for limit in limits:
        yield {"limit": limit, "primes": sum(map(is_prime, range(limit))), "worker": os.getpid()}
