// Uses libflow only in worker threads, as `vitest --pool=threads` does, and terminates each one.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { isMainThread, parentPort, Worker } from "node:worker_threads";

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

if (isMainThread) {
  for (let round = 0; round < 3; round++) {
    const thread = new Worker(new URL(import.meta.url));
    const [pid] = await once(thread, "message");
    await thread.terminate();
    while (isRunning(pid)) await setTimeout(10);
  }
  console.log("done");
} else {
  const { startPython } = await import("libflow");
  const pool = await startPython({ path: [process.env.SUBJECTS] });
  await pool.load("subjects:Model", ["tiny"]);
  const { value: pid } = await pool.publisher("subjects:announcing").read().next();
  function* endless() {
    for (let number = 0; ; number++) yield number;
  }
  for await (const number of pool.publisher("subjects:passes_on_late", [endless])) {
    if (number === 1000) parentPort.postMessage(pid);
  }
}
