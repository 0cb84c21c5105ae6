"""A gRPC streaming sidecar on loopback, with a message for each item."""

import asyncio
import struct
import subprocess

import grpc
import measure

LONG, RECORD = struct.Struct("q"), struct.Struct("=q4sdq?")

server = subprocess.Popen(["java", "bench.Sidecar"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
address = f"127.0.0.1:{int(server.stdout.readline())}"
NO_PROXY = [("grpc.enable_http_proxy", 0)]
channel = grpc.insecure_channel(address, [*NO_PROXY, ("SingleThreadedUnaryStream", 1)])


def to_long(message):
    return LONG.unpack(message)[0]


def to_dict(message):
    id, symbol, price, quantity, is_open = RECORD.unpack(message)
    return {
        "id": id,
        "symbol": symbol.decode(),
        "price": price,
        "quantity": quantity,
        "open": is_open,
    }


def iterate(kind, count):
    unpack = {"texts": lambda message: message[:-1].decode(), "records": to_dict}.get(kind, to_long)
    return channel.unary_stream(f"/bench/{kind}", LONG.pack, unpack)(count)


def to_java(method, items):
    return memoryview(channel.stream_unary(f"/bench/{method}", LONG.pack)(items)).cast("q").tolist()


longs, texts, records = measure.iterating(iterate)


def generator():
    return measure.per_item(lambda count: to_java("sum", measure.numbers(count)))


def submitted():
    async def run(count):
        async with grpc.aio.insecure_channel(address, NO_PROXY) as aio:
            items = aio.unary_stream("/bench/longs", LONG.pack, to_long)(count)
            return await measure.add_up_async(items)

    return measure.per_item(lambda count: asyncio.run(run(count)))


def latency_from_jvm():
    return measure.latency(lambda count: measure.delays_of(iterate("ticks", count)))


def latency_to_jvm():
    return measure.latency(lambda count: to_java("delays", measure.ticks(count)))


def one_item():
    echo = channel.unary_unary("/bench/echo", LONG.pack, to_long)
    return measure.per_item(lambda count: measure.add_up(map(echo, range(count))))
