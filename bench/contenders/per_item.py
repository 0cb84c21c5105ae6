"""JPype as most users write it: Python implements the Flow interfaces through proxies."""

import asyncio
import collections
import queue

import jpype
import measure

if not jpype.isJVMStarted():  # by per_item_default
    jpype.startJVM(classpath=measure.CLASSPATH, convertStrings=True)

Sources, Sink = map(jpype.JClass, ["bench.Sources", "bench.Sink"])
END = object()


@jpype.JImplements("java.util.concurrent.Flow$Subscriber")
class Subscriber:
    def __init__(self, put, demand):
        self.put, self.demand = put, demand

    @jpype.JOverride
    def onSubscribe(self, subscription):
        self.request = subscription.request
        if self.demand:
            self.request(self.demand)

    @jpype.JOverride
    def onNext(self, item):
        self.put(item)

    @jpype.JOverride
    def onError(self, error):
        self.put(error)

    @jpype.JOverride
    def onComplete(self):
        self.put(END)


@jpype.JImplements("java.util.concurrent.Flow$Subscription")
class Subscription:
    def __init__(self, items, sink):
        self.items, self.on_next, self.sink = items, sink.onNext, sink
        self.demand, self.is_draining = 0, False

    @jpype.JOverride
    def request(self, count):
        self.demand += count
        if self.is_draining:
            return
        self.is_draining = True
        for item in self.items:
            self.on_next(jpype.JLong(item))
            self.demand -= 1
            if not self.demand:
                break
        else:
            self.sink.onComplete()
        self.is_draining = False

    @jpype.JOverride
    def cancel(self):
        self.items.close()


def iterate(publisher, convert):
    items = collections.deque()
    publisher.subscribe(
        subscriber := Subscriber(
            lambda item: items.append(item if item is END else convert(item)), 0
        )
    )
    while True:
        subscriber.request(256)
        while items:
            if (item := items.popleft()) is END:
                return
            yield item


def to_dict(record):
    get = record.get
    return {
        "id": int(get("id")),
        "symbol": str(get("symbol")),
        "price": float(get("price")),
        "quantity": int(get("quantity")),
        "open": bool(get("open")),
    }


def to_java(items, times=False):
    sink = Sink(times)
    sink.onSubscribe(Subscription(items, sink))
    return list(sink.result())


CONVERSIONS = {"longs": int, "texts": str, "records": to_dict}

longs, texts, records = measure.iterating(
    lambda kind, count: iterate(Sources.publisher(kind, count), CONVERSIONS[kind])
)


def generator():
    return measure.per_item(lambda count: to_java(measure.numbers(count)))


def submitted():
    async def iterate_async(publisher):
        loop, items = asyncio.get_running_loop(), asyncio.Queue()
        subscriber = Subscriber(lambda item: loop.call_soon_threadsafe(items.put_nowait, item), 256)
        publisher.subscribe(subscriber)
        while (item := await items.get()) is not END:
            yield int(item)
            subscriber.request(1)

    return measure.per_item(
        lambda count: asyncio.run(measure.add_up_async(iterate_async(Sources.submitted(count))))
    )


def ping_pong():
    def run(count):
        seen = total = 0

        def on_next(item):
            nonlocal seen, total
            if item is not END:
                seen += 1
                total ^= int(item)
                subscriber.request(1)

        Sources.publisher("longs", count).subscribe(subscriber := Subscriber(on_next, 1))
        return seen, total

    return measure.per_item(run)


def arrays():
    def first_of_copy(array):
        return memoryview(array).cast("B").cast("q")[0]  # the view is of a copy

    return measure.per_item(
        lambda count: measure.add_up(iterate(Sources.arrays(count, 64 << 10), first_of_copy))
    )


def rows():
    connection = jpype.JClass("java.sql.DriverManager").getConnection(measure.DATABASE)
    connection.createStatement().execute(measure.TABLE)
    statement = connection.prepareStatement(measure.QUERY)

    def read(results):
        while results.next():
            yield {
                "ID": int(results.getLong(1)),
                "NAME": results.getString(2),
                "PRICE": float(results.getDouble(3)),
                "QUANTITY": int(results.getInt(4)),
                "OPEN": bool(results.getBoolean(5)),
            }

    def run(count):
        statement.setLong(1, count)
        with statement.executeQuery() as results:
            return measure.add_up_field(read(results), "ID")

    return measure.per_row(run)


def latency_from_jvm():
    def run(count):
        items = queue.SimpleQueue()
        Sources.ticks(count).subscribe(Subscriber(items.put, 2**62))
        return measure.delays_of(map(int, iter(items.get, END)))

    return measure.latency(run)


def latency_to_jvm():
    """Through a queue, as a Java subscriber must not run on the generator's thread."""

    def run(count):
        items = jpype.JClass("java.util.concurrent.SubmissionPublisher")()
        items.subscribe(sink := Sink(True))
        for sent in measure.ticks(count):
            items.submit(jpype.JLong(sent))
        items.close()
        return sink.result()

    return measure.latency(run)


def call():
    absolute = jpype.JClass("java.lang.Math").absExact
    return measure.per_item(lambda count: measure.add_up(absolute(-n) for n in range(count)))
