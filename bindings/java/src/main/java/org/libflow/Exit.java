package org.libflow;

import java.util.concurrent.TimeUnit;

/** At shutdown, cancels every stream and gives all the clean-up one second. */
final class Exit extends Thread {
  private static final long GRACE = TimeUnit.SECONDS.toNanos(1);

  /** Kept back, so that a blocked source cannot keep Python's exit handlers from running. */
  private static final long PYTHON_SHARE = GRACE / 5;

  private static volatile boolean underWay;

  private Exit() {
    super("libflow-exit");
  }

  static void install() {
    try {
      Runtime.getRuntime().addShutdownHook(new Exit());
    } catch (IllegalStateException shuttingDown) {
      underWay = true;
    }
  }

  /** False while another runtime is the one that is leaving. */
  static boolean isUnderWay() {
    return underWay;
  }

  @Override
  public void run() {
    long deadline = System.nanoTime() + GRACE;
    underWay = true;
    // Each class loader has a hook, which must not cancel another's call to the exit handlers.
    synchronized ("org.libflow.Exit") {
      Core.cancelAll();
      Core.waitIdle(Math.max(deadline - PYTHON_SHARE - System.nanoTime(), 0));
      Interpreter.runExitHandlers(deadline - System.nanoTime());
    }
  }
}
