package org.libflow;

/** Counts of the calls and subscriptions that were made through one object, at one moment. */
public final class Stats {
  private final long[] counts;
  private final long restarts;

  Stats(long[] counts, long restarts) {
    this.counts = counts;
    this.restarts = restarts;
  }

  /** {@return how many are under way} */
  public long running() {
    return counts[0];
  }

  /** {@return how many wait for a limit to let them run} */
  public long waiting() {
    return counts[1];
  }

  /** {@return how many a limit or a shutdown has turned away} */
  public long rejected() {
    return counts[2];
  }

  /** {@return how many have completed, or were cancelled} */
  public long finished() {
    return counts[3];
  }

  /** {@return how many have ended with an error, other than those rejected} */
  public long failed() {
    return counts[4];
  }

  /** {@return how often a worker has been started again} */
  public long restarts() {
    return restarts;
  }

  @Override
  public String toString() {
    return "%d running, %d waiting, %d rejected, %d finished, %d failed, %d restarts"
        .formatted(running(), waiting(), rejected(), finished(), failed(), restarts);
  }
}
