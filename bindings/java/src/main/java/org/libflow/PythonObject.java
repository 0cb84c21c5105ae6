package org.libflow;

import java.util.Objects;
import org.libflow.calls.Client;
import org.libflow.core.Core;
import org.libflow.runtime.MemoryPressure;
import org.libflow.runtime.Ref;
import org.libflow.values.Publishers;
import org.libflow.values.Wrappers.CorePublisher;
import org.libflow.values.Wrappers.Foreign;

/**
 * A Python object, or an opaque value of native code. It goes home as itself. Closing it lets it go
 * sooner than garbage collection would.
 */
public final class PythonObject implements AutoCloseable {
  final Foreign core;

  /** Of the handle that it came from, whose shutdown then covers it; or null. */
  final Ref limiter;

  PythonObject(Foreign core, Ref limiter) {
    this.core = core;
    this.limiter = limiter;
  }

  private CorePublisher open(String operation, Class<?> type, String name, Object[] arguments) {
    return Client.publisher(core.ref(), limiter, operation, type, name, arguments);
  }

  Object await(String operation, String name, Object[] arguments) {
    Object result = Client.await(open(operation, Object.class, name, arguments), Long.MAX_VALUE);
    return result instanceof PythonObject object ? new PythonObject(object.core, limiter) : result;
  }

  /**
   * Calls a method, as {@link Python#call} calls a function.
   *
   * @param method its name; {@code "__call__"} calls the object itself
   * @param arguments any values, and then perhaps {@link Kwargs}
   * @return its result, or null for {@code None}
   */
  public Object call(String method, Object... arguments) {
    return await("call", method, arguments);
  }

  /**
   * Publishes what a method yields, as {@link Python#publisher} does for a function.
   *
   * @param <T> the type of the items
   * @param type what each item is converted to
   * @param method its name; {@code "__iter__"} publishes the object itself
   * @param arguments any values, and then perhaps {@link Kwargs}
   * @return a publisher that calls the method once for each subscription
   */
  public <T> Source<T> publisher(Class<T> type, String method, Object... arguments) {
    return new Source<>(open("publish", type, method, arguments));
  }

  /**
   * Makes a processor of a method, as {@link Python#processor} does of a function.
   *
   * @param <I> the type of the items that go in
   * @param <O> the type of the items that come out
   * @param type what each item that comes out is converted to
   * @param method its name
   * @param arguments those that follow the reader
   * @return a processor for one use
   */
  public <I, O> Stage<I, O> processor(Class<O> type, String method, Object... arguments) {
    return new Stage<>(
        method,
        input -> new Source<>(open("process", type, method, Client.prepend(input, arguments))));
  }

  /**
   * Calls a method for each item, as {@link Python#map} calls a function.
   *
   * @param <T> the type of the results
   * @param type what each result is converted to
   * @param method its name
   * @param items a publisher of either family, an {@code Iterable} or a {@code Stream}
   * @param arguments those that follow the item
   * @return a publisher of the results, in order
   */
  public <T> Source<T> map(Class<T> type, String method, Object items, Object... arguments) {
    Objects.requireNonNull(items, "the items are null");
    try (Ref.Held exported = Publishers.export(items)) {
      CorePublisher input = new CorePublisher(Core.objectRetain(exported.object()), Object.class);
      try {
        return new Source<>(
            open("map", type, method, Client.prepend(new Source<>(input), arguments)));
      } finally {
        input.ref().close();
      }
    }
  }

  /**
   * Lets the object go, or leaves it to the publishers made from it, which go on working until they
   * are collected. Closing twice is harmless.
   */
  @Override
  public void close() {
    core.ref().close();
    MemoryPressure.check(); // a publisher that nobody holds any more may still have it
  }

  @Override
  public String toString() {
    return "PythonObject(" + core.type().replaceFirst("^python:", "") + ")";
  }
}
