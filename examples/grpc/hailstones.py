"""What the server runs."""

from collections.abc import Iterator


def starting_at(number: int) -> Iterator[int]:
    if number < 1:
        raise ValueError(f"start at 1 or more, not {number}")
    yield number
    while number > 1:
        number = 3 * number + 1 if number % 2 else number // 2
        yield number
