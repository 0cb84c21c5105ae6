package org.libflow;

/**
 * A worker has died, or cannot start. The message has its pid, its signal or status, and its last
 * output, which after a crash is Python's stack.
 */
public final class WorkerLostException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  WorkerLostException(String message, Throwable cause) {
    super(message, cause);
  }
}
