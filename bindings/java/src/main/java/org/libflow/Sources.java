package org.libflow;

import java.sql.ResultSet;
import java.util.Arrays;
import java.util.Iterator;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.BaseStream;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Drives each kind of stream-like Java object into a writer. */
final class Sources {
  /** Unwinds a {@code forEachOrdered}, which has no other way to stop. */
  private static final class Stop extends Error {
    private static final long serialVersionUID = 1L;

    Stop() {
      super(null, null, true, false);
    }
  }

  private Sources() {}

  /**
   * Takes {@code outlet}, unless it throws. {@code consumed} marks a source that outlives this
   * subscription, and is null for one that was made for it.
   */
  static void drive(Object source, Outlet outlet, AtomicBoolean consumed) throws Exception {
    if (source == null) {
      throw new NullPointerException("the method returned null instead of a stream");
    } else if (Publishers.isPublisher(source)) {
      Flow.Publisher<?> publisher = Publishers.toPublisher(source);
      Feed.of(outlet).subscribeTo(publisher);
    } else if (source instanceof Object[] array) {
      drive(Arrays.asList(array), outlet, consumed);
    } else if (source instanceof CompletionStage<?> stage) {
      awaitStage(stage, outlet);
    } else if (source instanceof Iterable<?> iterable && !(source instanceof Iterator<?>)) {
      AutoCloseable ours = consumed == null && source instanceof AutoCloseable it ? it : null;
      try (ours) {
        pump(iterable.iterator(), outlet, true);
      }
      outlet.end(null);
    } else {
      driveOneShot(source, outlet, consumed);
      outlet.end(null);
    }
  }

  private static void driveOneShot(Object original, Outlet outlet, AtomicBoolean consumed)
      throws Exception {
    if (consumed != null && consumed.getAndSet(true)) {
      throw new IllegalStateException(
          "a "
              + original.getClass().getName()
              + " serves one subscriber, and has had it;"
              + " publish the method that makes it instead");
    }
    Object source = ArrowBatch.adaptSource(original);
    if (source instanceof BaseStream<?, ?> stream) {
      try (stream) {
        pump(boxed(stream), outlet);
      }
    } else if (source instanceof Iterator<?> iterator) {
      pump(iterator, outlet, true);
    } else if (source instanceof ResultSet results) {
      try (results) {
        // An interrupt would close the files of an embedded database.
        pump(new Rows(results), outlet, false);
      }
    } else {
      throw new IllegalArgumentException(
          "a "
              + source.getClass().getTypeName()
              + " is not a stream; expected a Flow.Publisher, a"
              + " Reactive Streams Publisher, a Stream, an Iterable, an Iterator, a"
              + " CompletionStage, a ResultSet or, with libflow-arrow, an ArrowReader");
    }
  }

  private static Stream<?> boxed(BaseStream<?, ?> stream) {
    if (stream instanceof IntStream ints) {
      return ints.asLongStream().boxed();
    } else if (stream instanceof LongStream longs) {
      return longs.boxed();
    }
    return stream instanceof DoubleStream doubles ? doubles.boxed() : (Stream<?>) stream;
  }

  private static void pump(Iterator<?> iterator, Outlet outlet, boolean interruptible)
      throws Exception {
    AutoCloseable resource = iterator instanceof AutoCloseable it ? it : null;
    try (resource) {
      outlet.interruptOnCancel(interruptible ? Thread.currentThread() : null);
      try {
        while (outlet.awaitDemand() && iterator.hasNext()) {
          outlet.send(iterator.next(), false);
        }
      } finally {
        outlet.interruptOnCancel(null);
      }
    }
  }

  /** The sink waits for demand; {@code iterator()} would run a whole {@code flatMap} ahead. */
  private static void pump(Stream<?> stream, Outlet outlet) {
    Consumer<Object> sink =
        new Consumer<>() {
          @Override
          public void accept(Object item) {
            outlet.send(item, false);
            if (!outlet.awaitDemand()) {
              throw new Stop();
            }
          }
        };
    outlet.interruptOnCancel(Thread.currentThread());
    try {
      if (outlet.awaitDemand()) {
        stream.sequential().forEachOrdered(sink);
      }
    } catch (Stop stop) {
      for (Throwable fromInnerClose : stop.getSuppressed()) {
        outlet.finish(fromInnerClose);
      }
    } finally {
      outlet.interruptOnCancel(null);
    }
  }

  /** One item, or none if the result is null. */
  private static void awaitStage(CompletionStage<?> stage, Outlet outlet) {
    AtomicBoolean settled = new AtomicBoolean();
    stage.whenComplete(
        (value, error) -> {
          Throwable cause =
              error instanceof CompletionException && error.getCause() != null
                  ? error.getCause()
                  : error;
          if (settled.getAndSet(true)) {
            outlet.finish(cause);
          } else if (value == null) {
            outlet.end(cause);
          } else {
            outlet.watch(
                () -> {
                  outlet.send(value, false);
                  outlet.end(null);
                });
          }
        });
    outlet.onCancel(
        () -> {
          if (!settled.getAndSet(true)) {
            try {
              stage.toCompletableFuture().cancel(true);
            } finally {
              outlet.close();
            }
          }
        });
  }
}
