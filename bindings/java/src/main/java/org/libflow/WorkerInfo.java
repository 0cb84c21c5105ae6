package org.libflow;

import java.nio.LongBuffer;

/** One worker, as it was at one moment. */
public final class WorkerInfo {
  /** Where a worker is in its life. */
  public enum State {
    /** It is starting, or making the pool's loads. */
    STARTING,
    /** It takes work. */
    READY,
    /** It could not start, and will be tried again. */
    FAILED,
    /** It takes no new work, and is finishing what it has. */
    STOPPING,
    /** It has ended for good. */
    STOPPED
  }

  private final long pid;
  private final State state;
  private final long streams;
  private final long restarts;

  WorkerInfo(LongBuffer fields) {
    pid = fields.get();
    state = State.values()[(int) fields.get()];
    streams = fields.get();
    restarts = fields.get();
  }

  /** {@return the id of its process, or 0 while it has none} */
  public long pid() {
    return pid;
  }

  /** {@return where it is in its life} */
  public State state() {
    return state;
  }

  /** {@return how many streams and calls it is serving} */
  public long streams() {
    return streams;
  }

  /** {@return how often it has been started again} */
  public long restarts() {
    return restarts;
  }

  @Override
  public String toString() {
    return "worker %d: %s, %d streams, %d restarts".formatted(pid, state, streams, restarts);
  }
}
