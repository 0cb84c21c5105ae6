package org.libflow.runtime;

import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** Errors that have nowhere to go. Reporting one never throws. */
public final class ErrorHook {
  private static final int MAX_CAUSES = 64;

  /** The user's hook, or null to use the logger. */
  public static volatile Consumer<? super Throwable> hook;

  private ErrorHook() {}

  public static void report(Throwable error) {
    Consumer<? super Throwable> handler = hook;
    try {
      if (handler != null) {
        handler.accept(error);
        return;
      }
    } catch (Throwable fromHook) {
      log(fromHook, true);
    }
    log(error, false);
  }

  private static void log(Throwable error, boolean isFromHook) {
    try {
      String message = isFromHook ? "the error hook threw" : "an error had nowhere to go";
      System.getLogger("org.libflow").log(System.Logger.Level.ERROR, message, error);
    } catch (Throwable unlogged) {
      // The heap is full, most likely. Throwing would cut the caller's clean-up short.
    }
  }

  /** Reports a source's late error, unless the cancel caused it or it is the caller's own. */
  public static void reportAfterCancel(Throwable error) {
    try {
      if (isExpected(error)) {
        for (Throwable fromCleanUp : error.getSuppressed()) {
          if (!isExpected(fromCleanUp)) {
            report(fromCleanUp);
          }
        }
        return;
      }
    } catch (OutOfMemoryError full) {
      // There is no room to load the classes that it is compared with.
    }
    report(error);
  }

  private static boolean isExpected(Throwable error) {
    Throwable cause = error;
    for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = causeOf(cause)) {
      // A timeout is an InterruptedIOException too, but no interrupt causes one.
      if (cause instanceof InterruptedException
          || cause.getClass() == InterruptedIOException.class
          || cause instanceof ClosedByInterruptException
          || cause instanceof CancellationException
          || UpperLayers.get().isOfOtherRuntime(cause)) {
        return true;
      }
    }
    return false;
  }

  public static Throwable causeOf(Throwable error) {
    try {
      return error.getCause();
    } catch (Throwable unreadable) {
      return null;
    }
  }
}
