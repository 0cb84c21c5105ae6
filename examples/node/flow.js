// libflow streams as async iterables. Every call into C has a timeout of 0, so none blocks.
import koffi from "koffi";
import { c, ErrorInfo, Item, Kind, READ_AHEAD, Status } from "./abi.js";
import { Watch } from "./port.js";

const BATCH = 64;

/** Iterates a `flow_publisher *`, which it takes. Leaving the loop, or `signal`, cancels. */
export async function* read(publisher, { window = 0, signal } = {}) {
  const reader = open(publisher, window);
  const readable = new Watch(c.flow_reader_watch, reader);
  const cancel = () => c.flow_reader_cancel(reader); // which also wakes the watch
  signal?.addEventListener("abort", cancel);
  try {
    const items = Buffer.alloc(BATCH * Item.size);
    const count = [0];
    signal?.throwIfAborted();
    for (;;) {
      await readable.next(); // before every batch, or a fast source would starve the event loop
      signal?.throwIfAborted();
      const status = c.flow_reader_take(reader, items, BATCH, count, 0);
      if (status === Status.END) return;
      if (status === Status.FAILED) throw errorOf(reader);
      for (let i = 0; i < count[0]; i++) yield toValue(koffi.decode(items, i * Item.size, Item));
    }
  } finally {
    signal?.removeEventListener("abort", cancel);
    readable.close();
    c.flow_reader_close(reader);
  }
}

/**
 * A new `flow_publisher *` for one subscriber, whose demand steps the generator `source(signal)`.
 * A cancel closes the generator, and aborts `signal` in case it is waiting for something.
 */
export function publish(name, source) {
  const [writer, publisher] = [[null], [null]];
  check(c.flow_pipe_new(name, writer, publisher));
  pump(source, writer[0]);
  return publisher[0];
}

async function pump(source, writer) {
  const demand = new Watch(c.flow_writer_watch, writer);
  const cancelled = new Watch(c.flow_writer_watch_cancel, writer);
  const controller = new AbortController();
  cancelled.next().then(() => controller.abort());
  try {
    if (!(await isWanted(writer, demand))) return;
    for await (const value of source(controller.signal)) {
      c.flow_writer_write(writer, toItem(value));
      if (!(await isWanted(writer, demand))) return;
    }
    c.flow_writer_finish(writer, null);
  } catch (error) {
    c.flow_writer_finish(writer, c.flow_error_new(Status.FAILED, String(error?.message ?? error)));
  } finally {
    demand.close();
    cancelled.close();
    c.flow_writer_close(writer);
  }
}

async function isWanted(writer, demand) {
  for (;;) {
    await demand.next(); // before every item, or a fast consumer would starve the event loop
    const status = c.flow_writer_wait(writer, 0);
    if (status !== Status.TIMEOUT) return status === Status.OK;
  }
}

function open(publisher, window) {
  const reader = [null];
  const status = c.flow_reader_open(publisher, { items: window, bytes: 0 }, READ_AHEAD, reader);
  c.flow_publisher_release(publisher);
  check(status);
  return reader[0];
}

function check(status) {
  if (status !== Status.OK) throw new Error(c.flow_status_text(status));
}

function errorOf(reader) {
  const { code, message } = koffi.decode(c.flow_error_get(c.flow_reader_error(reader)), ErrorInfo);
  return Object.assign(new Error(message), { code });
}

function toValue({ kind, integer, real, data, size }) {
  if (kind === Kind.INT) return BigInt(integer);
  if (kind === Kind.FLOAT) return real;
  if (kind === Kind.TEXT) return copyOf(data, size).toString();
  if (kind === Kind.BYTES) return copyOf(data, size);
  throw new TypeError(`this example cannot read items of kind ${kind}`);
}

function copyOf(data, size) {
  return Buffer.from(size > 0 ? koffi.decode(data, "uint8_t", size) : []);
}

function toItem(value) {
  if (typeof value === "bigint") {
    if (value !== BigInt.asIntN(64, value)) throw new RangeError(`${value} exceeds 64 bits`);
    return { kind: Kind.INT, integer: value };
  }
  if (typeof value === "number") return { kind: Kind.FLOAT, real: value };
  if (typeof value === "string") return { ...toItem(Buffer.from(value)), kind: Kind.TEXT };
  if (value instanceof Uint8Array) return { kind: Kind.BYTES, data: value, size: value.length };
  throw new TypeError(`this example cannot write a value of type ${typeof value}`);
}
