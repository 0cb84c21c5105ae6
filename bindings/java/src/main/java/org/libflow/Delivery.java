package org.libflow;

import java.lang.reflect.Type;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.function.Consumer;

/**
 * Takes a reader's items to a subscriber. The reader is watched once at a time, and whoever gets
 * the event drains it, so signals are serial.
 */
final class Delivery implements Flow.Subscription, Port.Listener, Runnable {
  /** On somebody else's executor, a turn is short and never spins. */
  private static final int BATCHES_PER_GUEST_TURN = 8;

  private final long reader;
  private final long token;
  private final Type type;
  private final Executor executor;
  private final int depth;

  private Flow.Subscriber<Object> subscriber;
  private Consumer<Throwable> onDone;
  private long delivered;
  private volatile boolean cancelled;

  /** Guarded by this, which keeps a request or cancel from meeting a freed reader. */
  private boolean closed;

  /** Guarded by this. Whoever clears it owns the reader: the executor's task, or a cancel. */
  private boolean queued;

  Delivery(
      long reader, Flow.Subscriber<Object> subscriber, Type type, Executor executor, int depth) {
    this.reader = reader;
    this.subscriber = subscriber;
    this.type = type;
    this.executor = executor;
    this.depth = depth;
    this.token = Port.register(this);
  }

  /** {@code onDone}, if any, follows the last signal, with the error if there was one. */
  void start(Consumer<Throwable> onDone) {
    this.onDone = onDone;
    try {
      subscriber.onSubscribe(this);
    } catch (Throwable thrown) {
      abandon(thrown);
      return;
    }
    Core.readerWatch(reader, Port.HANDLE, token);
  }

  @Override
  public synchronized void request(long count) {
    if (!closed) {
      Core.readerRequest(reader, count);
    }
  }

  @Override
  public synchronized void cancel() {
    cancelled = true;
    if (!closed) {
      Core.readerCancel(reader);
    }
    if (dequeue()) { // the executor may be stuck, or have dropped its task
      Core.readerWatch(reader, Port.HANDLE, token);
    }
  }

  private synchronized boolean enqueue() {
    queued = !cancelled;
    return queued;
  }

  private synchronized boolean dequeue() {
    boolean wasQueued = queued;
    queued = false;
    return wasQueued;
  }

  @Override
  public void onEvent(int kind) {
    if (executor == null || !enqueue()) {
      takeTurn();
      return;
    }
    try {
      executor.execute(this);
    } catch (RuntimeException | Error refused) {
      if (dequeue()) {
        finish(refused);
      }
    }
  }

  @Override
  public void run() {
    if (dequeue()) {
      takeTurn();
    }
  }

  private void takeTurn() {
    try {
      drain();
    } catch (Throwable thrown) {
      abandon(thrown);
    }
  }

  private void drain() {
    long[] items = new long[Core.MAX_BATCH * Core.ITEM_WORDS];
    long timeout = executor == null ? Core.BRIEFLY : 0;
    int count = 0;
    for (long turn = 0; executor == null || turn < BATCHES_PER_GUEST_TURN; turn++) {
      count = Core.readerTake(reader, items, timeout);
      if (count < 0 || !deliver(items, count)) {
        break;
      }
    }
    if (subscriber == null) {
      return;
    } else if (count > 0 || count == -Core.TIMEOUT) {
      Core.readerWatch(reader, Port.HANDLE, token);
    } else if (count == -Core.FAILED) {
      failed();
    } else if (count == -Core.END) {
      finish(null);
    } else {
      close(null);
    }
  }

  /** False if an item could not be converted, which has ended the stream. */
  private boolean deliver(long[] items, int count) {
    for (int at = 0; at < count * Core.ITEM_WORDS && !cancelled; at += Core.ITEM_WORDS) {
      Object item;
      try {
        item = Decoder.item(items, at, depth, type);
      } catch (Refusal refusal) {
        finish(depth < 0 ? refusal.inResult() : refusal.in("item " + delivered));
        return false;
      } catch (RuntimeException | Error failure) {
        finish(failure);
        return false;
      }
      if (Decoder.objectCount(items, at) > 0) {
        Core.readerForget(reader); // so that the subscriber's close is the last one
      }
      delivered++;
      subscriber.onNext(item);
    }
    return true;
  }

  private void failed() {
    Throwable error;
    try (Ref.Held held = new Ref.Held(Core.readerError(reader))) {
      // When Python is leaving, the JVM just stops; it would only print the error.
      if (Errors.codeOf(held) == Core.EEXITING && !Exit.isUnderWay() && depth == 0) {
        cancelled = true;
      }
      error = Errors.fromCore(held);
    } catch (OutOfMemoryError unconverted) {
      error = unconverted;
    }
    finish(error);
  }

  private void finish(Throwable error) {
    Core.readerCancel(reader);
    try {
      if (!cancelled && error == null) {
        subscriber.onComplete();
      } else if (!cancelled) {
        subscriber.onError(error);
      }
    } catch (Throwable thrown) {
      Streams.report(thrown);
    }
    close(error);
  }

  /** Rule 2.13: a subscriber that throws has cancelled. */
  private void abandon(Throwable thrown) {
    cancel();
    Streams.report(thrown);
    close(thrown);
  }

  private void close(Throwable error) {
    subscriber = null;
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
    }
    Port.unregister(token);
    Core.readerClose(reader);
    if (onDone != null) {
      onDone.accept(error);
      onDone = null;
    }
  }
}
