package org.libflow.runtime;

import java.lang.reflect.Type;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * All that the lower layers need from the layers above them. The top layer hands its one
 * implementation down at start-up, so no lower layer names a higher one.
 */
public abstract class UpperLayers {
  private static volatile UpperLayers instance;

  protected UpperLayers() {}

  public static UpperLayers get() {
    return instance;
  }

  /** Makes this the result of {@link #get}. */
  public final void handDown() {
    instance = this;
  }

  /**
   * Serves a subscription to a lent value, and takes the event's writer. {@code isUsed} says
   * whether a source that serves only one subscriber has had it.
   */
  public abstract void serve(Object value, AtomicBoolean isUsed, long[] event);

  /** Wraps a Foreign, a CorePublisher or a TensorData in its public type. */
  public abstract Object wrap(Object inner);

  /** The reverse, which also gives Keywords, and an exception's Ref. Anything else is unchanged. */
  public abstract Object unwrap(Object value);

  /**
   * The public exception for an error that another runtime has raised. It borrows {@code error}.
   */
  public abstract Throwable exception(
      String type,
      String message,
      String trace,
      Map<?, ?> details,
      long index,
      Throwable cause,
      long error);

  /** The public exception for a status of the core that no class of the JDK stands for. */
  public abstract Throwable nativeError(int code, String message, Throwable cause, long error);

  /** Whether it was raised in Node.js, Go or Rust, as that of an aborted upload is. */
  public abstract boolean isOfOtherRuntime(Throwable error);

  /** The text of a Python path, or null. */
  public abstract String pathOf(Object value);

  /** A publisher or a Python object as an instance of {@code type}; null if it cannot be one. */
  public abstract Object implement(Object value, Type type);

  /** Arrow Java's {@code value} as a batch. Anything else is unchanged. */
  public abstract Object adaptValue(Object value, boolean handOver);

  /** A Stream or an Iterator for a source that an adapter knows. Anything else is unchanged. */
  public abstract Object adaptSource(Object source) throws Exception;

  /** The value that an adapter makes of {@code object}. Anything else is unchanged. */
  public abstract Object toValue(Object object);

  /** What the adapters say of an exception. */
  public abstract Map<String, Object> attributesOf(Exception exception);

  /** Tells the adapters of jars that were added. */
  public abstract void onClassLoader(ClassLoader added) throws Exception;

  /** How to stop the step of an iterator that must not be interrupted, or null for any other. */
  public abstract Runnable cancelOf(Object iterator);
}
