"""What the job runs."""

from collections.abc import Iterator


def multiples(number: int) -> Iterator[str]:
    for factor in range(1, 1001):
        yield f"{number} x {factor} = {number * factor}"


def square(number: int) -> Iterator[str]:
    yield f"{number} x {number} = {number * number}"
