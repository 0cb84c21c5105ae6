// The event loop polls one port for every stream, so libflow never calls into JavaScript.
import koffi from "koffi";
import { c, Status } from "./abi.js";

const port = c.flow_port_new();
const waiting = new Map();
let lastToken = 0;

const poll = koffi.node.poll(c.flow_port_fd(port), { readable: true }, () => {
  const event = {};
  while (c.flow_port_take(port, event, 0) === Status.OK) {
    waiting.get(event.token)?.();
    forget(event.token);
  }
});
poll.unref();

function forget(token) {
  waiting.delete(token);
  if (waiting.size === 0) poll.unref();
}

/** One kind of event from one reader or writer. `arm` is the C function that asks for it. */
export class Watch {
  #token = ++lastToken;
  #arm;

  constructor(arm, end) {
    this.#arm = () => arm(end, port, this.#token);
  }

  /** Resolves on a later turn of the event loop, even if the end is ready now. */
  next() {
    poll.ref();
    this.#arm();
    return new Promise((resolve) => waiting.set(this.#token, resolve));
  }

  close() {
    forget(this.#token);
  }
}
