package org.libflow;

import org.libflow.calls.Client;
import org.libflow.runtime.MemoryPressure;
import org.libflow.values.Wrappers.Foreign;

/**
 * A Python object, or an opaque value of native code. It goes home as itself. Closing it lets it go
 * sooner than garbage collection would.
 */
public final class PythonObject implements AutoCloseable {
  final Foreign core;

  PythonObject(Foreign core) {
    this.core = core;
  }

  /**
   * Calls a method, as {@link Python#call} calls a function.
   *
   * @param method its name; {@code "__call__"} calls the object itself
   * @param arguments any values, and then perhaps {@link Kwargs}
   * @return its result, or null for {@code None}
   */
  public Object call(String method, Object... arguments) {
    return Client.call(core.ref(), method, arguments);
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
    return new Source<>(Client.publisher(core.ref(), "publish", type, method, arguments));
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
        input ->
            new Source<>(
                Client.publisher(
                    core.ref(), "process", type, method, Client.prepend(input, arguments))));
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
