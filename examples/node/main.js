// npm ci && LD_LIBRARY_PATH=<prefix>/lib node main.js
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { c } from "./abi.js";
import { publish, read } from "./flow.js";

async function show(label, stream) {
  const seen = [];
  try {
    for await (const value of stream) seen.push(value);
  } catch (error) {
    seen.push(`(${error.message})`);
  }
  console.log(`${label}: ${seen.join(" ")}`);
}

async function untilIdle() {
  while (c.flow_streams(null, 0, 0) > 0) await sleep(1);
}

async function consume() {
  await show("consume", read(c.flow_range(1, 3)));
}

async function produce() {
  const values = publish("values", () => [42n, 2.5, "héllo", Buffer.from("bytes"), "unwanted"]);
  await show("produce", read(c.flow_take(values, 4)));
}

async function backpressure() {
  let produced = 0;
  let consumed = 0;
  const endless = publish("endless", function* () {
    for (;;) yield ++produced;
  });
  for await (const _ of read(endless, { window: 4 })) {
    await sleep(1);
    if (++consumed === 20) break;
  }
  await untilIdle();
  console.log(`backpressure: consumed ${consumed}, produced ${produced}`);
}

async function cancel() {
  const controller = new AbortController();
  let source = "is still waiting";
  const stalled = publish("stalled", async function* (signal) {
    try {
      setImmediate(() => controller.abort(new Error("cancelled")));
      await once(signal, "abort");
    } finally {
      source = "cleaned up";
    }
  });
  await show("cancel", read(stalled, { signal: controller.signal }));
  await untilIdle();
  console.log(`source: ${source}`);
}

async function fail() {
  const failing = publish("failing", function* () {
    yield* [1n, 2n];
    throw new Error("the disk is full");
  });
  await show("error", read(failing));
}

// This source is always ready, and still the timer gets its turn.
async function shareTheLoop() {
  let fired = false;
  setTimeout(() => (fired = true), 10);
  for await (const _ of read(c.flow_range(0, 2n ** 62n))) if (fired) break;
  console.log("event loop: a timer fired during an endless stream");
}

for (const demo of [consume, produce, backpressure, cancel, fail, shareTheLoop]) await demo();
await untilIdle();
