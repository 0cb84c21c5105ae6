package org.libflow;

import java.util.Objects;
import java.util.concurrent.Flow;
import org.libflow.calls.Client;
import org.libflow.core.Core;
import org.libflow.runtime.Ref;
import org.libflow.values.Coercion;
import org.libflow.values.Encoder;
import org.libflow.values.Errors;
import org.libflow.values.Publishers;
import org.libflow.values.Refusal;
import org.libflow.values.Wrappers.CorePublisher;

/** Streams that are written in C, or in anything that links to the core. Needs no Python. */
public final class Native {
  private Native() {}

  /**
   * Calls {@code flow_publisher *symbol(...)} in a shared library, once and on this thread. Nothing
   * can check that the arguments match the C function's parameters.
   *
   * @param <T> the type of the items
   * @param type what each item is converted to; {@code Object.class} leaves it alone
   * @param library a path, or a name for the system to find
   * @param symbol the factory's name
   * @param arguments whole numbers and booleans go as {@code int64_t}, reals as {@code double},
   *     text as {@code const char *}, bytes as a pointer and a size, and a publisher as a {@code
   *     flow_publisher *} that the factory takes
   * @return the factory's publisher
   * @throws StreamException if the library or symbol is missing, or the factory returns NULL
   */
  public static <T> Source<T> publisher(
      Class<T> type, String library, String symbol, Object... arguments) {
    Service.start();
    Object[] given = Client.listed(arguments);
    int[] kinds = new int[given.length];
    long[] values = new long[given.length];
    byte[][] data = new byte[given.length][];
    try {
      for (int i = 0; i < given.length; i++) {
        pack(Encoder.simplify(given[i]), i, kinds, values, data);
      }
      long result = Core.publisherNative(name(library), name(symbol), kinds, values, data);
      if (result < 0) {
        try (Ref.Held error = new Ref.Held(-result)) {
          throw Errors.rethrow(Errors.fromCore(error));
        }
      }
      return new Source<>(new CorePublisher(result, type));
    } finally {
      for (int i = 0; i < kinds.length; i++) {
        Core.objectRelease(kinds[i] == Core.OBJECT ? values[i] : 0);
      }
    }
  }

  /**
   * Makes a processor of a C stage, whose first parameter is its upstream.
   *
   * @param <I> the type of the items that go in
   * @param <O> the type of the items that come out
   * @param type what each item that comes out is converted to
   * @param library a path, or a name for the system to find
   * @param symbol the factory's name
   * @param arguments those that follow the upstream, as for {@link #publisher}
   * @return a processor for one use
   */
  public static <I, O> Stage<I, O> processor(
      Class<O> type, String library, String symbol, Object... arguments) {
    Service.start();
    return new Stage<>(
        symbol, input -> publisher(type, library, symbol, Client.prepend(input, arguments)));
  }

  /**
   * Takes over one reference to a {@code flow_publisher *}.
   *
   * @param <T> the type of the items
   * @param type what each item is converted to
   * @param address the pointer
   * @return the same publisher
   */
  public static <T> Source<T> adopt(Class<T> type, long address) {
    if (address == 0) {
      throw new IllegalArgumentException("the flow_publisher pointer is NULL");
    }
    Service.start();
    return new Source<>(new CorePublisher(Core.publisherAdopt(address), type));
  }

  /**
   * Gives a publisher to native code.
   *
   * @param publisher any publisher
   * @return a {@code flow_publisher *}, for its receiver to release
   */
  public static long export(Flow.Publisher<?> publisher) {
    Service.start();
    try (Ref.Held exported = Publishers.export(Objects.requireNonNull(publisher))) {
      return Core.publisherExport(exported.object());
    }
  }

  private static byte[] name(String name) {
    if (name.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("a library or symbol name cannot hold a NUL character");
    }
    return Core.utf8(name);
  }

  private static void pack(Object value, int i, int[] kinds, long[] values, byte[][] data) {
    if (value instanceof Long || value instanceof Boolean) {
      values[i] = value instanceof Long number ? number : (Boolean) value ? 1 : 0;
      kinds[i] = Core.INT;
    } else if (value instanceof Double number) {
      values[i] = Double.doubleToRawLongBits(number);
      kinds[i] = Core.FLOAT;
    } else if (value instanceof byte[] bytes) {
      data[i] = bytes;
      kinds[i] = Core.BYTES;
    } else if (value instanceof String text) {
      try {
        data[i] = Encoder.utf8(text);
      } catch (Refusal refusal) {
        throw refusal.in("argument " + i);
      }
      kinds[i] = Core.TEXT;
    } else if (value != null && Publishers.isPublisher(value)) {
      values[i] = Publishers.export(value).object();
      kinds[i] = Core.OBJECT;
    } else {
      throw new IllegalArgumentException(
          "argument %d cannot go to C, as it is %s; pass %s"
              .formatted(
                  i,
                  Coercion.describe(value),
                  "64-bit integers, floats, text, bytes or publishers"));
    }
  }
}
