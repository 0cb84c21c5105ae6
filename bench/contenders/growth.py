"""Costs that must not grow with the size of the job. Each is in microseconds for one unit."""

import asyncio
import functools
import time

import measure

import libflow
from libflow import jvm


def per_unit(run):
    """`run(size)` returns how many seconds one unit took."""

    def sample(size):
        run(int(size))
        return {"us": [run(int(size)) * 1e6 for _ in measure.turns(5)]}

    return sample


@per_unit
def waiting_tasks(count):
    async def run():
        channel = libflow.channel(window=1)
        senders = [asyncio.create_task(channel.asend(number)) for number in range(count)]
        assert [item async for item in channel.take(count)] == list(range(count))
        await asyncio.gather(*senders)

    start = time.perf_counter()
    asyncio.run(run())
    return (time.perf_counter() - start) / count


@per_unit
def nested_errors(depth):
    def descend(level):
        if not level:
            raised.append(time.perf_counter())
            raise KeyError
        inner = libflow.publisher(functools.partial(descend, level - 1))
        yield from jvm.publisher("java.util.Objects#requireNonNull", inner)

    raised = []
    try:
        list(descend(depth))
    except KeyError:
        return (time.perf_counter() - raised[0]) / depth


@per_unit
def concat(count):
    start = time.perf_counter()
    parts = (libflow.publisher([number]) for number in range(count))
    assert list(functools.reduce(libflow.Publisher.concat, parts)) == list(range(count))
    return (time.perf_counter() - start) / count


@per_unit
def merge(branches):
    idle, busy = [libflow.channel() for _ in range(branches)], libflow.channel()
    with busy.merge(*idle).reader() as reader:
        idle[-1].send(0)
        assert reader.read() == 0
        start = time.perf_counter()
        for number in range(2000):
            busy.send(number)
            assert reader.read() == number
        return (time.perf_counter() - start) / 2000
