// Calls by name, to a worker or to a C library.
import { c, cString, Kind, Operation, type Pointer } from "./abi.js";
import { orThrow } from "./errors.js";
import { Publisher, type ReadOptions } from "./publisher.js";
import { last } from "./reader.js";
import { from, isStream, type Source } from "./sources.js";
import { encode } from "./values.js";

export interface CallOptions {
  /** Python's keyword arguments. */
  keywords?: Record<string, unknown>;
}

/** A value is a snapshot. Anything else gives a new `flow_object *` for each call. */
type Argument = Uint8Array | (() => Pointer);

function toArguments(values: readonly unknown[]): Argument[] {
  if (!Array.isArray(values)) throw new TypeError('arguments are an array, such as ["text"]');
  return values.map((value) => {
    if (value instanceof Loaded) return () => c.objectRetain(value.object);
    if (!isStream(value) && typeof value !== "function") return encode(value);
    const publisher = from(value as Source<unknown>);
    return () => c.publisherBox(publisher.make());
  });
}

function cborItem(data: Uint8Array): object {
  return { kind: Kind.CBOR, data, size: data.length };
}

function withItems(prepared: Argument[], use: (items: object[]) => Pointer): Pointer {
  const objects: Pointer[] = [];
  try {
    return use(
      prepared.map((argument) => {
        if (argument instanceof Uint8Array) return cborItem(argument);
        objects.push(argument());
        return { kind: Kind.OBJECT, object_count: 1, objects: objects.slice(-1) };
      }),
    );
  } finally {
    for (const object of objects) c.objectRelease(object);
  }
}

/** The publisher of a C function in a shared library, which is called for each run. */
export function native<T = unknown>(
  library: string,
  symbol: string,
  args: readonly unknown[] = [],
): Publisher<T> {
  const [names, prepared] = [[library, symbol].map(cString), toArguments(args)];
  return new Publisher(() =>
    withItems(prepared, (items) =>
      orThrow((error) => c.native(...names, items, items.length, error)),
    ),
  );
}

/**
 * A pool, whose names are "module:function" or "package.Class#method"; or an object that it has
 * loaded, whose names are methods. An argument may be a stream, or a function that makes one.
 */
export class Receiver {
  #object: Pointer | null;

  /** @internal Takes `object`. */
  constructor(object: Pointer) {
    this.#object = object;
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
    options: CallOptions & ReadOptions = {},
  ): Promise<T> {
    return (await last(this.invoke(Operation.CALL, name, args, options).read(options))) as T;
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

  /** @internal */
  invoke<T>(operation: number, name: string, args: readonly unknown[], options: CallOptions) {
    const [prepared, keywords] = [toArguments(args), cborItem(encode(options.keywords ?? {}))];
    cString(name);
    return new Publisher<T>(() =>
      withItems(prepared, (items) =>
        c.invoke(this.object, operation, name, items, items.length, keywords),
      ),
    );
  }

  /** @internal */
  get isClosed(): boolean {
    return this.#object === null;
  }

  /** @internal */
  get object(): Pointer {
    if (this.#object === null) throw new Error("this pool or object has been closed");
    return this.#object;
  }

  /** @internal */
  release(): void {
    c.objectRelease(this.#object);
    this.#object = null;
  }
}

/** An object in every worker of a pool, and in each replacement. It may also be an argument. */
export class Loaded extends Receiver {
  /** Lets the workers free it, once its streams have ended. */
  close(): void {
    this.release();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
