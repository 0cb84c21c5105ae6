// JavaScript's own streams, as publishers.
import { addAbortSignal, Readable } from "node:stream";
import { ReadableStream, TransformStream } from "node:stream/web";
import { c, EventKind, type Pointer, Status } from "./abi.js";
import { report, toCore } from "./errors.js";
import { lend, Watch } from "./port.js";
import { Publisher } from "./publisher.js";
import { encode } from "./values.js";

type Items<T> = Iterable<T> | AsyncIterable<T>;

/** A function is called for each run, and `signal` tells it of a cancel while it is waiting. */
export type Source<T> = Items<T> | ((signal: AbortSignal) => Items<T>);

/** So that a fast consumer leaves the event loop its other work. */
const ITEMS_PER_TURN = 256;

const used = new WeakSet<object>();

/** Publishes an iterable, a Node or web stream, or what a function returns, as it is asked for. */
export function from<T>(source: Source<T>): Publisher<T> {
  if (source instanceof Publisher) return source;
  if (typeof source !== "function" && !isIterable(source)) {
    throw new TypeError("a source is an iterable, a stream, or a function that returns one");
  }
  // Until it is read, its error would end the process, and Node would discard a child's output.
  if (source instanceof Readable) source.on("error", ignore).on("readable", ignore);
  return new Publisher(() => {
    const runs = new Set<Promise<void>>();
    const object = lend(source, "Source", (event) => {
      if (event.kind !== EventKind.SUBSCRIBE) {
        Promise.all(runs).then(() => closeUnread(source));
      } else {
        const run = serve(source, event.writer).finally(() => runs.delete(run));
        runs.add(run);
      }
    });
    const publisher = c.portPublisher("a Node.js source", object, null);
    c.objectRelease(object);
    return publisher;
  });
}

function ignore(): void {}

function closeUnread(source: Source<unknown>): void {
  if (!isStream(source) || used.has(source)) return;
  used.add(source);
  if (source instanceof Readable) source.destroy();
  if (source instanceof ReadableStream) source.cancel().catch(ignore);
}

function isIterable(value: unknown): value is Items<unknown> {
  return Symbol.asyncIterator in Object(value) || Symbol.iterator in Object(value);
}

/** @internal Whether it is read in pieces, and so only once, rather than being one value. */
export function isStream(value: unknown): value is Items<unknown> {
  return isIterable(value) && (Symbol.asyncIterator in Object(value) || "next" in Object(value));
}

/** A stream that is waiting for data would not notice the end of its loop. */
function start(source: Source<unknown>, signal: AbortSignal): Items<unknown> {
  const items = typeof source === "function" ? source(signal) : source;
  if (used.has(items))
    throw new TypeError("this stream has been read; pass a function that makes one");
  if (isStream(items) && !(items instanceof Publisher)) used.add(items);
  if (items instanceof Publisher) return items.read({ signal });
  if (items instanceof Readable) return addAbortSignal(signal, items);
  if (items instanceof ReadableStream) return items.pipeThrough(new TransformStream(), { signal });
  return items;
}

async function pump(source: Source<unknown>, writer: Pointer, signal: AbortSignal): Promise<void> {
  const demand = new Watch(c.writerWatch, writer);
  let count = 0;
  async function isWanted(): Promise<boolean> {
    if (++count % ITEMS_PER_TURN === 0) await demand.next();
    let status = c.writerWait(writer, 0);
    for (; status === Status.TIMEOUT; status = c.writerWait(writer, 0)) await demand.next();
    return status === Status.OK;
  }
  try {
    if (!(await isWanted())) return;
    for await (const value of start(source, signal)) {
      const bytes = encode(value);
      c.writerWriteCbor(writer, bytes, bytes.length);
      if (!(await isWanted())) return;
    }
  } finally {
    demand.close();
  }
}

async function serve(source: Source<unknown>, writer: Pointer): Promise<void> {
  const cancelled = new Watch(c.writerWatchCancel, writer);
  const controller = new AbortController();
  cancelled.next().then(() => controller.abort());
  try {
    await pump(source, writer, controller.signal);
    c.writerFinish(writer, null);
  } catch (thrown) {
    const isAbort = thrown instanceof Error && thrown.name === "AbortError";
    if (c.writerFinish(writer, toCore(thrown)) !== Status.OK && !isAbort) report(thrown);
  } finally {
    cancelled.close();
    c.writerClose(writer);
  }
}
