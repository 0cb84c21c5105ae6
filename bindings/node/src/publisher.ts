import { c, type Pointer } from "./abi.js";
import { read, takeValues } from "./reader.js";

export interface ReadOptions {
  /** Cancels the stream, whose loop then throws the signal's reason. */
  signal?: AbortSignal;
}

/** A stream that runs afresh for each loop over it. Leaving the loop cancels it. */
export class Publisher<T = unknown> implements AsyncIterable<T> {
  /** @internal Gives a new `flow_publisher *`, so that nothing is held between runs. */
  readonly make: () => Pointer;

  /** @internal */
  constructor(make: () => Pointer) {
    this.make = make;
  }

  /** The same stream, at most `items` and `bytes` ahead of its reader: by default 256 and 16 MiB. */
  window(items: number, bytes = 0): Publisher<T> {
    if (!Number.isSafeInteger(items) || items < 1 || !Number.isSafeInteger(bytes) || bytes < 0) {
      throw new RangeError(`a window needs whole numbers from 1 up, not ${items} and ${bytes}`);
    }
    return new Publisher(() => c.hop(this.make(), { items, bytes }));
  }

  read({ signal }: ReadOptions = {}): AsyncIterableIterator<T> {
    return read(this.make, takeValues, signal) as AsyncIterableIterator<T>;
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<T> {
    return this.read();
  }
}
