"""The same loops over items that the interpreter makes from nothing."""

import asyncio
import collections
import itertools

import measure

RECORD = {"id": 0, "symbol": "LIBF", "price": 0.25, "quantity": 1, "open": True}


def longs():
    return measure.per_item(lambda count: measure.add_up(range(count)))


def texts():
    def run(count):
        return measure.add_up_lengths(map(bytes.decode, itertools.repeat(b"0" * 32, count)))

    return measure.per_item(run, lambda count: 32 * count)


def records():
    def run(count):
        return measure.add_up_field(map(dict.copy, itertools.repeat(RECORD, count)))

    return measure.per_item(run, lambda count: 0)


def generator():
    def run(count):
        (last,) = collections.deque(measure.numbers(count), maxlen=1)
        return last + 1, last

    return measure.per_item(run, lambda count: count - 1)


def submitted():
    async def numbers(count):
        for number in range(count):
            yield number

    return measure.per_item(lambda count: asyncio.run(measure.add_up_async(numbers(count))))
