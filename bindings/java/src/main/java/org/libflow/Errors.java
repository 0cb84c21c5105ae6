package org.libflow;

import java.io.InterruptedIOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.channels.ClosedByInterruptException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;

/** Turns throwables into the core's errors and back. */
final class Errors {
  private static final int MAX_CAUSES = 64;

  private Errors() {}

  private static List<Throwable> chainOf(Throwable error) {
    List<Throwable> chain = new ArrayList<>();
    for (; error != null && chain.size() < MAX_CAUSES; error = causeOf(error)) {
      if (chain.contains(error)) {
        break;
      }
      chain.add(error);
      if (error instanceof PythonException python && python.origin != null) {
        break; // it has its causes with it
      }
    }
    return chain;
  }

  private static Throwable causeOf(Throwable error) {
    try {
      return error.getCause();
    } catch (RuntimeException | Error unreadable) {
      return null;
    }
  }

  static Ref.Held toCore(Throwable error) {
    List<Throwable> chain = chainOf(error);
    Ref.Held cause = new Ref.Held(0);
    for (int i = chain.size() - 1; i >= 0; i--) {
      try (Ref.Held previous = cause) {
        cause = convert(chain.get(i), previous.object());
      }
    }
    return cause;
  }

  private static Ref.Held convert(Throwable error, long cause) {
    if (error instanceof PythonException python && python.origin != null) {
      return python.origin.hold();
    }
    StringWriter trace = new StringWriter();
    String message;
    try {
      message = error.getMessage();
      error.printStackTrace(new PrintWriter(trace));
    } catch (RuntimeException | Error unprintable) {
      message = "(its message cannot be read: " + unprintable.getClass().getName() + ")";
    }
    try (Ref.Held origin = new Ref.Held(Port.lend(error, null))) {
      return new Ref.Held(
          Core.errorNew(
              Core.FAILED,
              Core.utf8(message == null ? null : message.replace("\0", "\\0")),
              Core.utf8(error.getClass().getName()),
              Core.utf8(trace.toString().replace("\0", "\\0")),
              cause,
              origin.object()));
    }
  }

  static int codeOf(Ref.Held error) {
    long[] fields = Core.errorGet(error.object());
    Core.objectRelease(fields[4]);
    return (int) fields[0];
  }

  static Throwable fromCore(Ref.Held error) {
    return fromCore(error.object(), MAX_CAUSES);
  }

  private static Throwable fromCore(long error, int causes) {
    long[] fields = Core.errorGet(error);
    try (Ref.Held boxedCause = new Ref.Held(fields[4])) {
      if (fields[5] != 0 && Port.reclaim(fields[5]) instanceof Throwable original) {
        return original;
      }
      Throwable cause =
          boxedCause.object() == 0 || causes == 0
              ? null
              : fromCore(boxedCause.object(), causes - 1);
      String message = Core.string(fields[1]);
      String type = Core.string(fields[2]);
      if (fields[5] != 0) {
        Ref origin = new Ref(Core.objectRetain(error), "error");
        return new PythonException(type, message, Core.string(fields[3]), cause, origin);
      }
      return byCode((int) fields[0], type.isEmpty() ? message : type + ": " + message)
          .initCause(cause);
    }
  }

  private static Throwable byCode(int code, String message) {
    return switch (code) {
      case Core.EINVAL -> new IllegalArgumentException(message);
      case Core.EPROTOCOL -> new IllegalStateException(message);
      case Core.ETIMEDOUT -> new TimeoutException(message);
      case Core.CANCELLED, Core.EEXITING -> new CancellationException(message);
      default -> new StreamException(message);
    };
  }

  static void reportUnheard(Throwable error) {
    if (!isEchoOfCancel(error)) {
      Streams.report(error);
    }
  }

  /** Whether it only says that the source was cancelled, which the consumer knows. */
  private static boolean isEchoOfCancel(Throwable error) {
    for (Throwable cause : chainOf(error)) {
      if (cause instanceof InterruptedException
          || cause instanceof InterruptedIOException
          || cause instanceof ClosedByInterruptException
          || cause instanceof CancellationException) {
        return true;
      }
    }
    return false;
  }

  /** Throws even a checked exception as itself, so that an error that comes home is unchanged. */
  @SuppressWarnings("unchecked")
  static <T extends Throwable> RuntimeException rethrow(Throwable error) throws T {
    throw (T) error;
  }
}
