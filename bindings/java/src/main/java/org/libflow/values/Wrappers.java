package org.libflow.values;

import java.lang.reflect.Type;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.libflow.runtime.Ref;

/** The public types, which lie above every layer. Each wraps one of this layer's. */
public abstract class Wrappers {
  /** Set at start-up. */
  public static volatile Wrappers installed;

  /** An object of another runtime's, or an Arrow batch. */
  public record Foreign(Ref ref, String type) {
    public static final String ARROW = "flow:arrow";

    /** Takes {@code object}. */
    public Foreign(long object, String type) {
      this(new Ref(object, type.equals(ARROW) ? "ArrowBatch" : "PythonObject"), type);
    }

    public boolean isArrow() {
      return type.equals(ARROW);
    }
  }

  /** A publisher of the core's, and the type of its items. The last two may be null. */
  public record CorePublisher(
      Ref ref, Type type, Executor executor, Supplier<Map<String, String>> context) {
    /** Takes {@code publisher}. */
    public CorePublisher(long publisher, Type type) {
      this(new Ref(publisher, Ref.PUBLISHER), type, null, null);
    }

    public CorePublisher withType(Type itemType) {
      return new CorePublisher(ref, itemType, executor, context);
    }

    /** Takes {@code stage}, and gives it these settings. */
    public CorePublisher followedBy(long stage) {
      return new CorePublisher(new Ref(stage, Ref.PUBLISHER), type, executor, context);
    }
  }

  /** A call's keyword arguments. */
  public record Keywords(Map<String, Object> values) {}

  /** Takes a Foreign, a CorePublisher or a TensorData. */
  public abstract Object wrap(Object inner);

  /** The reverse, which also gives Keywords, and an exception's Ref. Anything else is unchanged. */
  public abstract Object unwrap(Object value);

  /** An error of another runtime's if it has an {@code origin}, and else of native code. */
  public abstract Throwable exception(
      String type,
      String message,
      String trace,
      Map<String, Object> attributes,
      Throwable cause,
      Ref origin);

  public abstract Throwable workerLost(String message, Throwable cause);

  /** The text of a Python path, or null. */
  public abstract String pathOf(Object value);

  /** A Python function or iterable, or a publisher, as an interface; or null. */
  public abstract Object implement(Object value, Type type);

  /** Arrow Java's {@code value} as a batch. Anything else is unchanged. */
  public abstract Object adaptValue(Object value, boolean handOver);

  /** Arrow Java's {@code source} as a stream of batches. Anything else is unchanged. */
  public abstract Object adaptSource(Object source);
}
