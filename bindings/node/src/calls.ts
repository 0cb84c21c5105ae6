// Calls by name, to a worker or to a C library.
import { c, cString, Kind, Operation, type Pointer } from "./abi.js";
import { orThrow } from "./errors.js";
import type { Handle } from "./handle.js";
import { Limiter, type Stats } from "./limits.js";
import { type Field, pack } from "./memory.js";
import { checkOptions, signalsOf } from "./options.js";
import { Publisher, type ReadOptions } from "./publisher.js";
import { last, read, takeResult } from "./reader.js";
import { from } from "./sources.js";
import { isStream, type Source } from "./streams.js";
import { encode } from "./values/encode.js";

export interface CallOptions extends ReadOptions {
  /** Python's keyword arguments. */
  keywords?: Record<string, unknown>;
}

/** A value is encoded at once. A stream or an object is passed by reference for each run. */
type Argument = Uint8Array | Publisher | Loaded;

function toArguments(
  values: readonly unknown[],
  adapt: (value: unknown, index: number) => unknown = (value) => value,
): Argument[] {
  if (!Array.isArray(values)) throw new TypeError('arguments are an array, such as ["text"]');
  return Array.from(values, (value, index) => {
    if (value instanceof Loaded) return value;
    if (isStream(value) || typeof value === "function") return from(value as Source<unknown>);
    return encode(adapt(value, index), () => `argument ${index}`);
  });
}

/** Aborting a stream that is an argument cancels the call that reads it. */
function allSignals(prepared: Argument[], options: ReadOptions): AbortSignal[] {
  const streams = prepared.filter((argument) => argument instanceof Publisher);
  return signalsOf(options).concat(...streams.map((stream) => stream.signals));
}

/** The fields of a `flow_item`, whose first word holds its kind and its number of objects. */
function cborItem(data: Uint8Array): Field[] {
  return [Kind.CBOR, 0, 0, data, data.length, null];
}

function objectItem(object: Pointer): Field[] {
  return [Kind.OBJECT + 2 ** 32, 0, 0, null, 0, [object]];
}

function withItems(prepared: Argument[], use: (items: BigInt64Array) => Pointer): Pointer {
  const objects: Pointer[] = [];
  try {
    const items = prepared.map((argument) => {
      if (argument instanceof Uint8Array) return cborItem(argument);
      const object =
        argument instanceof Loaded
          ? c.objectRetain(argument.handle.object)
          : c.publisherBox(argument.make());
      objects.push(object);
      return objectItem(object);
    });
    return use(pack(items.flat()));
  } finally {
    for (const object of objects) c.objectRelease(object);
  }
}

/** C cannot tell an integer from a float, so the type of a whole number must be in no doubt. */
function forC(value: unknown, index: number): unknown {
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
    const remedy = "pass a bigint for an int64_t, or float(value) for a double";
    throw new TypeError(`argument ${index}: ${value} is beyond the safe integers; ${remedy}`);
  }
  return Object.is(value, -0) ? 0 : value;
}

/** The publisher of a C function in a shared library, which is called for each run. */
export function native<T = unknown>(
  library: string,
  symbol: string,
  args: readonly unknown[] = [],
  options: ReadOptions = {},
): Publisher<T> {
  checkOptions(options, ["signal"]);
  const [names, prepared] = [[library, symbol].map(cString), toArguments(args, forC)];
  return new Publisher(
    () =>
      withItems(prepared, (items) =>
        orThrow((error) => c.native(...names, items, prepared.length, error)),
      ),
    allSignals(prepared, options),
  );
}

/**
 * A pool, whose names are "module:function" or "package.Class#method"; or an object that it has
 * loaded, whose names are methods. An argument may be a stream, or a function that makes one.
 */
export class Receiver {
  /** @internal */
  readonly handle: Handle;
  /** @internal */
  readonly limiter: Limiter;

  /** @internal */
  constructor(handle: Handle, limiter: Limiter) {
    this.handle = handle;
    this.limiter = limiter;
  }

  /** What a function yields or returns. It is called for each run. */
  publisher<T = unknown>(
    name: string,
    args: readonly unknown[] = [],
    options: CallOptions = {},
  ): Publisher<T> {
    return this.invoke(Operation.PUBLISH, name, args, options);
  }

  async call<T = unknown>(
    name: string,
    args: readonly unknown[] = [],
    options: CallOptions = {},
  ): Promise<T> {
    return (await last(read(this.invoke(Operation.CALL, name, args, options), takeResult))) as T;
  }

  /** A Python function's result for each item, in order, using every worker. */
  map<T = unknown>(
    name: string,
    items: Source<unknown>,
    args: readonly unknown[] = [],
    options: CallOptions = {},
  ): Publisher<T> {
    return this.invoke(Operation.MAP, name, [from(items)].concat(args as never[]), options);
  }

  /**
   * The same pool or object, through which only `running` calls run at once, and `waiting` more
   * wait. Any further call fails with an `OverloadedError`. An object that is loaded through it
   * shares the limit.
   */
  limit(running: number, waiting = Infinity): this {
    return this.#through(new Limiter(this.limiter, running, waiting));
  }

  /** As `limit`, but `running` holds for each worker. */
  limitPerWorker(running: number, waiting = Infinity): this {
    return this.#through(new Limiter(this.limiter, running, waiting, this.handle.object));
  }

  /** Counts what was called through this, and through any limit or object that was made from it. */
  stats(): Stats {
    return this.limiter.stats();
  }

  /** @internal */
  invoke<T>(operation: number, name: string, args: readonly unknown[], options: CallOptions) {
    checkOptions(options, ["keywords", "signal"]);
    cString(name);
    const keywords = options.keywords
      ? pack(cborItem(encode(options.keywords, () => "keywords")))
      : null;
    const prepared = toArguments(args);
    return new Publisher<T>(
      () =>
        withItems(prepared, (items) =>
          c.limitWith(
            c.invoke(this.handle.object, operation, name, items, prepared.length, keywords),
            this.limiter.pointer,
          ),
        ),
      allSignals(prepared, options),
    );
  }

  #through(limiter: Limiter): this {
    return Reflect.construct(this.constructor, [this.handle, limiter]);
  }
}

/** An object in every worker of a pool, and in each replacement. It may also be an argument. */
export class Loaded extends Receiver {
  /** Its running streams finish, and later ones fail. The workers free it, and never load it again. */
  close(): void {
    if (this.handle.isClosed) return;
    c.objectClose(this.handle.object);
    this.handle.release();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
