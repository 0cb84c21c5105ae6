package org.libflow.hosting;

import java.util.concurrent.TimeUnit;
import org.libflow.core.Core;
import org.libflow.streams.Delivery;

/** At shutdown, cancels every stream and gives all the clean-up one second. */
public final class Exit extends Thread {
  private static final long GRACE = TimeUnit.SECONDS.toNanos(1);

  /** Kept back, so that a blocked source cannot keep Python's exit handlers from running. */
  private static final long PYTHON_SHARE = GRACE / 5;

  private static final Exit HOOK = new Exit();

  private Exit() {
    super("libflow-exit");
  }

  public static void install() {
    try {
      Runtime.getRuntime().addShutdownHook(HOOK);
    } catch (IllegalStateException shuttingDown) {
      Delivery.signalsExit = true;
    }
  }

  static void uninstall() {
    try {
      Runtime.getRuntime().removeShutdownHook(HOOK);
    } catch (IllegalStateException shuttingDown) {
      // Then there is no need.
    }
  }

  @Override
  public void run() {
    long deadline = System.nanoTime() + GRACE;
    Delivery.signalsExit = true;
    // Each class loader has a hook, which must not cancel another's call to the exit handlers.
    synchronized ("org.libflow.Exit") {
      Core.cancelAll();
      Core.waitIdle(Math.max(deadline - PYTHON_SHARE - System.nanoTime(), 0));
      Interpreter.runExitHandlers(deadline - System.nanoTime());
    }
  }
}
