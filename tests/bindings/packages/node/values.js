// The scenarios about values.
import {
  Duration,
  decimal,
  float,
  from,
  native,
  startPython,
  Tensor,
  Timestamp,
  uuid,
} from "libflow";

const CONTENT = Uint8Array.from({ length: 300_000 }, (_, i) => i % 251);

async function messageOf(act) {
  try {
    return `no error, but ${await act()}`;
  } catch (error) {
    return error.message;
  }
}

class Secret {
  #key = 1;

  reveal() {
    return this.#key;
  }
}

export const valueScenarios = {
  async vectors(pool) {
    const ask = (name, ...args) => pool.call(`value_subjects:${name}`, ["node", ...args]);
    const faults = (await ask("types")).map((_, index) =>
      ask("vector", index).then(
        (value) => ask("converted", index, value),
        (error) => ask("refused", index, error.message),
      ),
    );
    return [faults.length, (await Promise.all(faults)).filter(Boolean)];
  },

  usual_types: (pool) =>
    pool.call("value_subjects:shown", [
      new Timestamp(1582977600_123456000n, 9 * 3600, "Asia/Tokyo"),
      Duration.fromMilliseconds(1500),
      uuid("00010203-0405-0607-0809-0a0b0c0d0eff"),
      new Tensor(Int16Array.of(1, 2, 3, 4), [2, 2]),
    ]),

  async more_types(pool) {
    const { at, took } = await pool.call("value_subjects:times");
    const changed = new Timestamp(1n, 3600);
    changed.setUTCFullYear(2000);
    const values = [at, took, changed, float(2), decimal("-19.90"), Float32Array.of(0.5)];
    const halves = new Tensor(Uint16Array.of(0x3e00, 1), [2, 1], "float16");
    return [await pool.call("value_subjects:shown", values), { took, halves }];
  },

  async byte_streams(pool) {
    const form = { method: "POST", body: CONTENT };
    const sources = [
      new File([CONTENT], "a.bin"),
      new Response(CONTENT),
      new Request("http://localhost/", form),
      new Blob([CONTENT]).stream(),
    ];
    const digests = sources.map((source) => pool.call("value_subjects:digest", [source]));
    return Promise.all(digests);
  },

  async bad_item(pool) {
    const items = [];
    const failure = await messageOf(async () => {
      for await (const item of pool.publisher("value_subjects:opaque_second")) items.push(item);
    });
    return [items, failure];
  },

  async bad_argument(pool) {
    const send = (value) => messageOf(() => pool.call("builtins:repr", [0, { a: [value] }]));
    return [await send(new Secret()), await send(new File([], "a"))];
  },

  null_item: (pool) => pool.call("subjects:caught", [from([1, null])]),

  async refusals(pool) {
    const cycle = [];
    cycle.push(cycle);
    const used = new Response("text");
    await used.text();
    const values = [
      new Error("x"),
      new Set(),
      Promise.resolve(),
      new Date(Number.NaN),
      cycle,
      used,
    ];
    return Promise.all(values.map((value) => messageOf(() => pool.call("builtins:list", [value]))));
  },

  whole_numbers_to_c: () =>
    Promise.all(
      [-0, 2 ** 53 - 1, 10n ** 18n, 2 ** 53, -1e18, 1e300].map((start) =>
        messageOf(async () => {
          for await (const first of native("libflow.so.1", "flow_range", [start, 1])) return first;
        }),
      ),
    ),

  async simple_values() {
    const read = (number, isInList) =>
      messageOf(async () => {
        const items = native(process.env.RAW, "simple_value", [number, isInList]);
        for await (const item of items) return JSON.stringify(item);
      });
    return [await read(22, 1), await read(22, 0), await read(23, 0), await read(23, 1)];
  },

  unknown_options: (pool) =>
    Promise.all(
      [
        () => pool.publisher("builtins:abs", [], { sginal: 1 }),
        () => pool.publisher("builtins:abs").read({ timeout: 1 }),
        () => native("libsensor.so", "sensor_open", [], { keywords: {} }),
        () => startPython({ worker: 2 }),
      ].map(messageOf),
    ),
};
