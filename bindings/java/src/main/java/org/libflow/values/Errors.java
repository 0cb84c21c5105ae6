package org.libflow.values;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.libflow.core.Core;
import org.libflow.reflect.Types;
import org.libflow.runtime.ErrorHook;
import org.libflow.runtime.LentObject;
import org.libflow.runtime.Ref;
import org.libflow.runtime.UpperLayers;

/** Turns throwables into the core's errors and back. */
public final class Errors {
  private static final int MAX_CAUSES = 64;

  private Errors() {}

  /** Returns a new reference to the core's form of {@code error}. */
  public static long toCore(Throwable error) {
    return convertChain(error, new ArrayList<>()).object();
  }

  private static Ref.Held convertChain(Throwable error, List<Throwable> seen) {
    if (error == null || seen.size() == MAX_CAUSES || seen.stream().anyMatch(it -> it == error)) {
      return new Ref.Held(0);
    } else if (Wrappers.unwrap(error) instanceof Ref original) {
      return original.hold(); // it has its causes with it
    }
    seen.add(error);
    try (Ref.Held cause = convertChain(ErrorHook.causeOf(error), seen)) {
      return convert(error, cause.object());
    }
  }

  private static Ref.Held convert(Throwable error, long cause) {
    StringWriter trace = new StringWriter();
    String message;
    try {
      message = error.getMessage();
      error.printStackTrace(new PrintWriter(trace));
    } catch (Throwable unprintable) {
      message = "(its message cannot be read: " + unprintable.getClass().getName() + ")";
    }
    try (Ref.Held origin = LentObject.lend(error, null)) {
      return new Ref.Held(
          Core.errorNew(
              Core.FAILED,
              Core.utf8(message == null ? null : message.replace("\0", "\\0")),
              Core.utf8(error.getClass().getName()),
              Core.utf8(trace.toString().replace("\0", "\\0")),
              cause,
              origin.object(),
              encodeDetails(error)));
    }
  }

  private static byte[] encodeDetails(Throwable error) {
    List<String> classes = new ArrayList<>();
    for (Class<?> each : Types.supertypesOf(error.getClass())) {
      classes.add(each.getName());
    }
    try {
      Map<String, Object> attributes =
          error instanceof Exception it ? UpperLayers.get().attributesOf(it) : Map.of();
      return encode(Map.of("classes", classes, "attributes", attributes));
    } catch (RuntimeException | ServiceConfigurationError failure) {
      ErrorHook.report(failure); // an adapter's failure must not replace the error itself
      return encode(Map.of("classes", classes));
    }
  }

  private static byte[] encode(Map<String, Object> details) {
    Encoder encoder = new Encoder(Encoder.Purpose.NETWORK);
    encoder.value(details, 0);
    return encoder.toBytes();
  }

  public static int codeOf(Ref.Held error) {
    long[] fields = Core.errorGet(error.object());
    Core.objectRelease(fields[4]);
    return (int) fields[0];
  }

  /** The type of the exception that {@code error} stands for, as "runtime:class". */
  public static String originTypeOf(Ref error) {
    try (Ref.Held held = error.hold()) {
      long[] fields = Core.errorGet(held.object());
      Core.objectRelease(fields[4]);
      return Core.string(Core.objectType(fields[5]));
    }
  }

  public static Throwable fromCore(Ref.Held error) {
    return fromCore(error.object(), MAX_CAUSES);
  }

  private static Throwable fromCore(long error, int causes) {
    long[] fields = Core.errorGet(error);
    try (Ref.Held boxedCause = new Ref.Held(fields[4])) {
      if (fields[5] != 0 && LentObject.reclaim(fields[5]) instanceof Throwable original) {
        return original;
      }
      Throwable cause =
          boxedCause.object() == 0 || causes == 0
              ? null
              : fromCore(boxedCause.object(), causes - 1);
      String message = Core.string(fields[1]);
      String type = Core.string(fields[2]);
      if (fields[5] != 0) {
        return UpperLayers.get()
            .exception(
                type, message, Core.string(fields[3]), detailsOf(error), fields[6], cause, error);
      }
      return byCode(
          (int) fields[0], type.isEmpty() ? message : type + ": " + message, cause, error);
    }
  }

  private static Map<?, ?> detailsOf(long error) {
    byte[] details = Core.errorDetails(error);
    return details.length > 0 && Decoder.standalone(details) instanceof Map<?, ?> map
        ? map
        : Map.of();
  }

  private static Throwable byCode(int code, String message, Throwable cause, long error) {
    return switch (code) {
      case Core.EINVAL -> new IllegalArgumentException(message, cause);
      case Core.EPROTOCOL -> new IllegalStateException(message, cause);
      case Core.ETIMEDOUT -> new TimeoutException(message).initCause(cause);
      case Core.CANCELLED, Core.EEXITING -> new CancellationException(message).initCause(cause);
      case Core.EREJECTED -> new RejectedExecutionException(message, cause);
      default -> UpperLayers.get().nativeError(code, message, cause, error);
    };
  }

  /** Throws even a checked exception as itself, so that an error that comes home is unchanged. */
  @SuppressWarnings("unchecked")
  public static <T extends Throwable> RuntimeException rethrow(Throwable error) throws T {
    throw (T) error;
  }
}
