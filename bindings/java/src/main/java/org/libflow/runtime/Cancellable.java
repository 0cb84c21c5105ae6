package org.libflow.runtime;

/** An iterator that has its own way to stop a step, and must not be interrupted. */
public interface Cancellable {
  /** Comes from another thread, perhaps after the end. */
  void cancel();
}
