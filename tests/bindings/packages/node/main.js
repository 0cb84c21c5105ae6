// Runs the scenario that test_scenarios.py names, and prints its result as JSON.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createReadStream } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { from, native, startJvm, startPython, WorkerLostError } from "libflow";
import { large } from "./large.js";
import { poolScenarios } from "./pools.js";
import { valueScenarios } from "./values.js";
import { patiently } from "./waiting.js";

async function take(count, stream) {
  const items = [];
  for await (const item of stream) if (items.push(item) === count) break;
  return items;
}

const all = (stream) => take(Infinity, stream);

async function failure(stream) {
  const items = [];
  try {
    for await (const item of stream) items.push(item);
  } catch (error) {
    const { type, trace, message, cause } = error;
    const lost = error instanceof WorkerLostError;
    return { items, message, type, trace, cause: cause?.message ?? "", lost };
  }
}

const sensor = () => native("libsensor.so", "sensor_open", ["mic0", 4]);

const scenarios = {
  ...poolScenarios,
  ...valueScenarios,
  large,

  async answered_at_close(pool) {
    const calls = Array.from({ length: 20 }, (_, i) => pool.call("builtins:abs", [-i]));
    await pool.shutdown();
    return Promise.all(calls);
  },

  async publisher_signal(pool) {
    const [controller, reason] = [new AbortController(), new Error("enough")];
    const stalled = pool.publisher("subjects:stalled", [], { signal: controller.signal });
    const loops = [stalled.window(1), pool.publisher("subjects:doubled", [stalled])].map((each) =>
      each.read(),
    );
    await Promise.all(loops.map((loop) => loop.next()));
    const ends = loops.map((loop) => loop.next().catch((error) => error === reason));
    controller.abort(reason);
    return [...(await Promise.all(ends)), await pool.call("subjects:has_stopped")];
  },

  async demand(pool) {
    for await (const number of pool.publisher("subjects:counting").window(4)) {
      if (number === 10) return await pool.call("subjects:settled_steps");
    }
  },

  async leave(pool) {
    const items = await take(3, pool.publisher("subjects:counting"));
    return [items, await pool.call("subjects:has_stopped")];
  },

  async cancel(pool) {
    const [controller, reason] = [new AbortController(), new Error("enough")];
    const items = pool.publisher("subjects:stalled").read({ signal: controller.signal });
    await items.next();
    const waiting = items.next().catch((error) => error === reason);
    setImmediate(() => controller.abort(reason));
    return (await waiting) && (await pool.call("subjects:has_stopped"));
  },

  error: (pool) => failure(pool.publisher("subjects:failing")),

  async values(pool) {
    return pool.call("subjects:changed", [await all(pool.publisher("subjects:values"))]);
  },

  records: (pool) => all(pool.publisher("subjects:orders")),

  async killed(pool) {
    const { lost, message } = await failure(pool.publisher("subjects:dying"));
    return { lost, message, afterwards: await pool.call("builtins:abs", [-1]) };
  },

  async feed(pool) {
    const source = new EventEmitter();
    const cleanedUp = once(source, "stop");
    function* endless() {
      let steps = 0;
      try {
        for (;;) yield ++steps;
      } finally {
        source.emit("stop", steps);
      }
    }
    return {
      items: await pool.call("subjects:first", [3, endless()]),
      steps: (await patiently(cleanedUp))[0],
    };
  },

  async own_error(pool) {
    const error = new RangeError("the disk is full");
    function* failing() {
      yield 1;
      throw error;
    }
    const home = await all(pool.publisher("subjects:doubled", [failing])).catch((e) => e === error);
    return { seen: await pool.call("subjects:caught", [failing]), home };
  },

  async cut_short(pool) {
    const endings = {};
    for (let round = 0; round < 100; round++) {
      const controller = new AbortController();
      function* rows() {
        yield 1;
        controller.abort();
      }
      const { signal } = controller;
      const error = await pool.call("subjects:store", [rows], { signal }).catch(({ name }) => name);
      const ending = `${error}, ${await pool.call("subjects:next_ending")}`;
      endings[ending] = (endings[ending] ?? 0) + 1;
    }
    return endings;
  },

  async own_error_after_leaving(pool) {
    const jvm = await startJvm({ path: [process.env.LIBFLOW_JAR, process.env.CLASSES] });
    const failing = () => {
      throw new Error("the upload was aborted");
    };
    const items = [
      await take(1, pool.publisher("subjects:passes_on_late", [failing])),
      await take(1, jvm.publisher("Subjects#passesOnLate", [from(failing)])),
    ];
    await jvm.shutdown();
    return items;
  },

  async objects(pool) {
    const model = await pool.load("subjects:Model", ["tiny"]);
    return [
      await model.call("greet", ["you"]),
      await pool.call("subjects:name_of", [model]),
      await all(pool.map("subjects:scaled", [1, 2, 3], [10], { keywords: { offset: 1 } })),
    ];
  },

  async many(pool) {
    const sums = Array.from({ length: 50 }, async () => {
      const numbers = from(Array.from({ length: 300 }, (_, i) => i));
      return (await all(pool.publisher("subjects:doubled", [numbers]))).reduce((a, b) => a + b);
    });
    return Promise.all(sums);
  },

  async c(pool) {
    return [await take(2, sensor()), await pool.call("subjects:first", [2, sensor()])];
  },

  async jvm() {
    const jvm = await startJvm({ path: [process.env.LIBFLOW_JAR] });
    const items = await all(jvm.publisher("java.util.stream.Stream#of", ["a", "b"]));
    const { type } = await failure(jvm.publisher("java.lang.Integer#parseInt", ["x"]));
    await jvm.close();
    return { items, type };
  },

  async fair() {
    let hasFired = false;
    for await (const _ of sensor()) {
      setImmediate(() => {
        hasFired = true;
      });
      if (hasFired) return true;
    }
  },

  async idle(pool) {
    for await (const _ of pool.publisher("subjects:stalled")) console.log("waiting");
  },

  async exit(pool) {
    const { value: pid } = await pool.publisher("subjects:announcing").read().next();
    console.log(pid);
  },

  async node_streams(pool) {
    const [input, output] = [Readable.from([1, 2, 3]), new PassThrough({ objectMode: true })];
    await pipeline(pool.publisher("subjects:doubled", [input]), output);
    const silent = new PassThrough({ objectMode: true });
    silent.write(1);
    const destroyed = once(silent, "error");
    await pool.call("subjects:first", [1, silent]);
    await patiently(destroyed);
    return output.toArray();
  },

  async early_streams(pool) {
    const child = spawn("echo", ["hi"]);
    const [output, missing] = [
      from(child.stdout.setEncoding("utf8")),
      createReadStream("/no/such"),
    ];
    const failure = all(pool.publisher("subjects:doubled", [missing])).catch((error) => error.code);
    await once(child, "exit");
    return [await pool.call("builtins:list", [output]), await failure];
  },

  async unread_stream(pool) {
    const file = createReadStream(process.argv[1]);
    await Promise.all([patiently(once(file, "close")), pool.call("builtins:bool", [file])]);
    return file.destroyed;
  },

  async web_streams(pool) {
    const input = ReadableStream.from([1, 2, 3]);
    const items = await all(ReadableStream.from(pool.publisher("subjects:doubled", [input])));
    const reader = ReadableStream.from(pool.publisher("subjects:stalled")).getReader();
    await reader.read();
    reader.read();
    await reader.cancel();
    return [items, await pool.call("subjects:has_stopped")];
  },
};

const pool = await startPython({ path: [process.env.SUBJECTS] });
const result = await scenarios[process.argv[2]](pool);
if (result !== undefined) {
  console.log(JSON.stringify(result));
  await pool.close();
}
