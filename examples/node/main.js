// Fades in a C sensor's samples, and has Python measure them. See docs/runtimes.md to run it.
import { native, startPython } from "libflow";

async function* fadeIn(samples) {
  let count = 0;
  for await (const sample of samples) yield sample * Math.min(count++ / 300, 1);
}

const python = await startPython({ path: [".."] });
const samples = fadeIn(native("libsensor.so", "sensor_open", ["mic0", 100]));
for await (const { frame, level } of python.publisher("levels:loudness", [samples, 100])) {
  console.log(frame, level.toFixed(2));
  if (level > 0.7) break; // stops the generator, fadeIn and the sensor
}
await python.close();
