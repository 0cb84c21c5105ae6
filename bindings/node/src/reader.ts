import koffi from "koffi";
import { c, type Pointer, READ_AHEAD, Status } from "./abi.js";
import { fromCore, StreamError } from "./errors.js";
import { Watch } from "./port.js";
import { decodeSequence } from "./values.js";

/** Takes without waiting, and gives the status and the items. */
export type Take<T> = (reader: Pointer) => [number, Iterable<T>];

export const takeValues: Take<unknown> = (reader) => {
  const [data, size] = [[null], [0] as [number]];
  const status = c.readerTakeCbor(reader, data, size, 0);
  return [status, size[0] ? decodeSequence(new Uint8Array(koffi.view(data[0], size[0]))) : []];
};

/** Gives new references. */
export const takeObjects: Take<Pointer> = (reader) => {
  const item = {} as { objects: Pointer };
  const status = c.readerTake(reader, item, 1, null, 0);
  return [status, status ? [] : [c.objectRetain(koffi.decode(item.objects, "void *"))]];
};

/** Takes `publisher`. */
function open(publisher: Pointer): Pointer {
  const reader: [Pointer] = [0n];
  const code = c.readerOpen(publisher, null, READ_AHEAD, reader);
  c.publisherRelease(publisher);
  if (code !== Status.OK) throw new StreamError({ code, message: c.statusText(code) });
  return reader[0];
}

const abandoned = new FinalizationRegistry<AsyncGenerator>((items) => items.return(undefined));

/** Subscribes at the first `next`. Unlike a generator's, its `return` also ends a pending `next`. */
export function read<T>(
  publisher: () => Pointer,
  take: Take<T>,
  signal?: AbortSignal,
): AsyncIterableIterator<T> {
  const { items, cancel } = subscription(publisher, take, signal);
  const iterator: AsyncIterableIterator<T> = {
    next: () => items.next(),
    return: () => {
      cancel();
      return items.return(undefined);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
  abandoned.register(iterator, items);
  return iterator;
}

function subscription<T>(publisher: () => Pointer, take: Take<T>, signal?: AbortSignal) {
  let reader: Pointer | null = null;
  const cancel = () => reader && c.readerCancel(reader); // which also wakes the watch

  async function* items(): AsyncGenerator<T, undefined> {
    signal?.throwIfAborted();
    reader = open(publisher());
    const readable = new Watch(c.readerWatch, reader);
    signal?.addEventListener("abort", cancel);
    try {
      for (let status: number = Status.OK; status === Status.OK || status === Status.TIMEOUT; ) {
        // Before every batch, or a fast source would starve the event loop.
        await readable.next({ keepsAlive: true });
        signal?.throwIfAborted();
        let batch: Iterable<T>;
        [status, batch] = take(reader);
        if (status === Status.FAILED) throw fromCore(c.readerError(reader));
        for (const item of batch) {
          yield item;
          signal?.throwIfAborted();
        }
      }
    } finally {
      signal?.removeEventListener("abort", cancel);
      readable.close();
      c.readerClose(reader);
      reader = null;
    }
  }
  return { items: items(), cancel };
}

/** Reads to the end, and gives the last item. */
export async function last<T>(items: AsyncIterable<T>): Promise<T | null> {
  let result = null;
  for await (result of items);
  return result;
}
