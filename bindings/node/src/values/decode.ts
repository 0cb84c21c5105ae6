// The CBOR of flow_reader_take_labelled, as JavaScript's values.
import { inspect } from "node:util";
import { type Token, Tokenizer, Type } from "cborg";
import { about, refuse, Tag, within } from "./cbor.js";
import { DTYPES, type Dtype, Tensor } from "./tensor.js";
import { parseDuration, parseInstant } from "./time.js";

const TAG_SELF_DESCRIBED = 55799;
const TAG_ATTACHMENT = 0x666c6f00;
const BREAK = Symbol("the end of a list or a map of indefinite length");
const OPTIONS = { allowBigInt: true, allowIndefinite: true, rejectInvalidUtf8: true };
const dtypeOfTag = new Map<number, Dtype>(
  Object.entries(DTYPES).map(([dtype, [, tag]]) => [tag, dtype as Dtype]),
);

/** Copies large bytes, for which the CBOR has only an index. */
type Attachment = (index: number) => Uint8Array;
type Tokens = Tokenizer & { attachment: Attachment };

/** Decodes the items one at a time. `subject` names the current item in an error. */
export function* decodeSequence(
  sequence: Uint8Array,
  attachment: Attachment,
  subject: () => string,
): Generator<unknown> {
  const tokens = Object.assign(new Tokenizer(sequence, OPTIONS), { attachment });
  while (!tokens.done()) {
    let value: unknown;
    try {
      value = read(tokens);
    } catch (error) {
      throw about(subject(), error);
    }
    yield value;
  }
}

function next(tokens: Tokens): Token {
  try {
    return tokens.next();
  } catch (error) {
    return refuse(`${(error as Error).message}; mend its producer`);
  }
}

function read(tokens: Tokens): unknown {
  const { type, value } = next(tokens);
  if (type === Type.array) return readArray(tokens, value);
  if (type === Type.map) return readMap(tokens, value);
  if (type === Type.tag) return readTagged(tokens, value);
  return type === Type.break ? BREAK : value;
}

function readMember(tokens: Tokens, key: unknown): unknown {
  try {
    return read(tokens);
  } catch (error) {
    throw within(key, error);
  }
}

function readArray(tokens: Tokens, length: number): unknown[] {
  const array = [];
  while (array.length < length) {
    const element = readMember(tokens, array.length);
    if (element === BREAK) break;
    array.push(element);
  }
  return array;
}

/** A map is an object if all its keys are text, and otherwise a Map. */
function readMap(tokens: Tokens, size: number): object {
  const map = new Map();
  let isRecord = true;
  while (map.size < size) {
    const key = read(tokens);
    if (key === BREAK) break;
    if (map.has(key)) refuse(`two keys both arrive as ${inspect(key)}; send keys of one type`);
    map.set(key, readMember(tokens, key));
    isRecord &&= typeof key === "string";
  }
  return isRecord ? Object.fromEntries(map) : map;
}

function readTagged(tokens: Tokens, tag: number): unknown {
  if (tag === Tag.LABELLED) return readLabelled(tokens);
  const content = read(tokens);
  if (tag === TAG_ATTACHMENT) return tokens.attachment(content as number);
  if (tag === TAG_SELF_DESCRIBED) return content;
  if (content instanceof Uint8Array && tag === Tag.POSITIVE_BIGNUM) return toBigInt(content);
  if (content instanceof Uint8Array && tag === Tag.NEGATIVE_BIGNUM) return ~toBigInt(content);
  try {
    if (tag === Tag.TENSOR) return reshape(...(content as [number[], Tensor]));
    const dtype = dtypeOfTag.get(tag);
    if (dtype) return toVector(dtype, content);
  } catch (error) {
    refuse(`a tensor is malformed, as ${(error as Error).message}; mend its producer`);
  }
  return refuse(`CBOR tag ${tag} is not supported; send lists, maps, text or numbers in its place`);
}

function readLabelled(tokens: Tokens): unknown {
  next(tokens); // the head of the list
  const [label, text] = [read(tokens), read(tokens)] as [string, string];
  if (label === "refused") refuse(text);
  if (label !== "instant" && label !== "duration") return text;
  const time = label === "instant" ? parseInstant(text) : parseDuration(text);
  return time ?? refuse(`${inspect(text)} is no ${label}; mend its producer`);
}

function toBigInt(bytes: Uint8Array): bigint {
  return BigInt(`0x0${Buffer.from(bytes).toString("hex")}`);
}

/** The bytes have been copied to a buffer of their own, which any typed array can view. */
function toVector(dtype: Dtype, content: unknown): Tensor {
  if (dtype !== "bool") {
    if (!(content instanceof Uint8Array)) throw new TypeError("its elements are not bytes");
    return new Tensor(new DTYPES[dtype][0](content.buffer as ArrayBuffer), undefined, dtype);
  }
  if (!Array.isArray(content) || content.some((each) => typeof each !== "boolean")) {
    throw new TypeError("its elements are not booleans");
  }
  return new Tensor(Uint8Array.from(content), undefined, dtype);
}

function reshape(shape: number[], vector: Tensor): Tensor {
  return new Tensor(vector.data, shape, vector.dtype);
}
