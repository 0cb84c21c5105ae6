// Values, to and from CBOR.
import * as cborg from "cborg";
import * as taglib from "cborg/taglib";

const TAG_INSTANT = 0;

function refuse(what: string): never {
  throw new TypeError(`${what} cannot be sent`);
}

// An encoder that returns null leaves the value to cborg.
const encoding: cborg.EncodeOptions = {
  float64: true,
  ignoreUndefinedProperties: true,
  mapSorter: () => 0,
  typeEncoders: {
    undefined: () => new cborg.Token(cborg.Type.null, null),
    number: taglib.negativeZeroEncoder,
    bigint: taglib.bigIntEncoder,
    string: (text: string) => (text.isWellFormed() ? null : refuse("a lone surrogate")),
    Date: (date: Date) => cborg.objectToTokens(new cborg.Tagged(TAG_INSTANT, date.toISOString())),
    Object: (object: object) =>
      Symbol.asyncIterator in object || Symbol.iterator in object || Symbol.dispose in object
        ? refuse("a stream or a loaded object, other than as an argument by itself,")
        : null,
    Int8Array: taglib.int8ArrayEncoder,
    Int16Array: taglib.int16ArrayEncoder,
    Int32Array: taglib.int32ArrayEncoder,
    BigInt64Array: taglib.bigInt64ArrayEncoder,
    Uint16Array: taglib.uint16ArrayEncoder,
    Uint32Array: taglib.uint32ArrayEncoder,
    BigUint64Array: taglib.bigUint64ArrayEncoder,
    Float32Array: taglib.float32ArrayEncoder,
    Float64Array: taglib.float64ArrayEncoder,
  },
};

const decoding: cborg.DecodeOptions = {
  useMaps: true,
  rejectInvalidUtf8: true,
  tags: {
    [TAG_INSTANT]: (content) => new Date(content() as string),
    [taglib.TAG_BIGINT_POS]: taglib.bigIntDecoder,
    [taglib.TAG_BIGINT_NEG]: taglib.bigNegIntDecoder,
  },
};

export function encode(value: unknown): Uint8Array {
  return cborg.encode(value, encoding);
}

/** A map stays a Map only if it has a key that is not text. */
function withObjects(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withObjects);
  if (!(value instanceof Map)) return value;
  const entries = Array.from(value, ([key, each]) => [key, withObjects(each)] as const);
  const isRecord = entries.every(([key]) => typeof key === "string");
  return isRecord ? Object.fromEntries(entries) : new Map(entries);
}

export function* decodeSequence(sequence: Uint8Array): Generator<unknown> {
  for (let rest = sequence, value: unknown; rest.length > 0; yield withObjects(value)) {
    [value, rest] = cborg.decodeFirst(rest, decoding);
  }
}
