export { type CallOptions, type Loaded, native } from "./calls.js";
export { StreamError, WorkerLostError } from "./errors.js";
export { type Pool, type PoolOptions, startJvm, startPython } from "./pool.js";
export type { Publisher, ReadOptions } from "./publisher.js";
export { from, type Source } from "./sources.js";
