"""libflow's workers, through the public API and with the default settings."""

import measure
from contenders import tasks

import libflow

pool = libflow.workers(1)


def ints():
    return measure.per_item(lambda count: measure.add_up(pool.publisher(measure.numbers, count)))


def records():
    return measure.per_item(lambda n: measure.add_up_field(pool.publisher(tasks.records, n)))


def call():
    return measure.per_item(lambda n: measure.add_up(pool.call(abs, -i) for i in range(n)))


def trivial_map():
    two = libflow.workers(2)
    return measure.per_item(lambda count: measure.add_up(two.map(abs, range(count))))


def busy_map(count):
    some = libflow.workers(int(count))
    return measure.per_item(lambda n: measure.add_up(some.map(tasks.spin, range(n))), seconds=0.25)


def latency():
    return measure.latency(lambda count: measure.delays_of(pool.publisher(measure.ticks, count)))
