/// <reference lib="esnext.disposable" preserve="true" />
export { type CallOptions, type Loaded, native } from "./calls.js";
export {
  OverloadedError,
  ShutdownError,
  StreamError,
  TimeoutError,
  WorkerLostError,
} from "./errors.js";
export type { Stats } from "./limits.js";
export { type Pool, type PoolOptions, type RestartOptions, startJvm, startPython } from "./pool.js";
export type { Publisher, ReadOptions } from "./publisher.js";
export { from } from "./sources.js";
export type { Source } from "./streams.js";
export { type Dtype, Tensor } from "./values/tensor.js";
export { Duration, Timestamp } from "./values/time.js";
export { decimal, float, type Typed, uuid } from "./values/typed.js";
export type { WorkerEvent, WorkerInfo } from "./workers.js";
