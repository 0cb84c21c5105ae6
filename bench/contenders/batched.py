"""JPype as an expert writes it: 256 items of a fixed schema at a time, in a shared buffer."""

import array
import asyncio
import itertools
import struct

import jpype
import measure

jpype.startJVM(classpath=measure.CLASSPATH)

Sources, Sink, Batcher = map(jpype.JClass, ["bench.Sources", "bench.Sink", "bench.Batcher"])
RECORD = struct.Struct("=q4sdq?")


def unpack_records(data):
    return [
        {"id": id, "symbol": symbol.decode(), "price": price, "quantity": quantity, "open": is_open}
        for id, symbol, price, quantity, is_open in RECORD.iter_unpack(data)
    ]


UNPACKERS = {
    "longs": lambda data: data.cast("q").tolist(),
    "texts": lambda data: str(data[:-1], "utf-8").split("\0"),
    "records": unpack_records,
}


def batches(kind, count):
    Sources.publisher(kind, count).subscribe(batcher := Batcher())
    view, fill, unpack = memoryview(batcher.buffer).cast("B"), batcher.fill, UNPACKERS[kind]
    while size := fill():
        yield unpack(view[:size])


longs, texts, records = measure.iterating(
    lambda kind, count: itertools.chain.from_iterable(batches(kind, count))
)


def generator():
    def run(count):
        items, sink, batcher = measure.numbers(count), Sink(False), Batcher()
        view = memoryview(batcher.buffer).cast("B").cast("q")
        while batch := array.array("q", list(itertools.islice(items, 256))):
            view[: len(batch)] = batch
            batcher.drainTo(sink, len(batch))
        sink.onComplete()
        return sink.result()

    return measure.per_item(run)


def submitted():
    async def iterate(count):
        Sources.submitted(count).subscribe(batcher := Batcher())
        view, loop = memoryview(batcher.buffer).cast("B"), asyncio.get_running_loop()
        while size := await loop.run_in_executor(None, batcher.fill):
            for item in view[:size].cast("q").tolist():
                yield item

    return measure.per_item(lambda count: asyncio.run(measure.add_up_async(iterate(count))))
