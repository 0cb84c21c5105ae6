"""Py4J: the JVM is another process, and each call goes over a socket."""

import os

import measure
from py4j.java_gateway import JavaGateway

bench = JavaGateway.launch_gateway(classpath=os.environ["CLASSPATH"], die_on_exit=True).jvm.bench


def iterate(kind, count):
    step = bench.Sources.iterator(kind, count).next
    for _ in range(count):
        item = step()
        yield {key: item[key] for key in FIELDS} if kind == "records" else item


FIELDS = "id", "symbol", "price", "quantity", "open"

longs, texts, records = measure.iterating(iterate)


def generator():
    def run(count):
        sink = bench.Sink(False)
        for number in measure.numbers(count):
            sink.add(number)
        sink.onComplete()
        return sink.result()

    return measure.per_item(run)
