package org.libflow;

import java.nio.ByteBuffer;

/** A writer, as Java sources use it. One thread sends at a time, and one closes it, last. */
final class Outlet implements Port.Listener {
  /** A direct buffer saves a call back into the JVM for each item, once a stream proves busy. */
  private static final int SCRATCH_SIZE = 1024;

  private static final int SCRATCH_AFTER = 256;

  private final long writer;
  private final long token;
  private final Encoder encoder = new Encoder(Encoder.Purpose.ITEM);
  private ByteBuffer scratch;
  private long scratchAddress;
  private long sent;

  private volatile Runnable onDemand;
  private Runnable onCancel;
  private Thread stepping;
  private boolean cancelled;
  private boolean closed;

  Outlet(long writer) {
    this.writer = writer;
    this.token = Port.register(this);
    Core.writerWatchCancel(writer, Port.HANDLE, token);
  }

  @Override
  public void onEvent(int kind) {
    if (kind == Core.DEMAND) {
      onDemand.run();
      return;
    }
    Runnable action;
    synchronized (this) {
      cancelled = true;
      action = onCancel;
      if (stepping != null) {
        stepping.interrupt();
      }
    }
    if (action != null) {
      action.run();
    }
  }

  /** Runs it now if the cancel has come already. */
  void onCancel(Runnable action) {
    synchronized (this) {
      onCancel = action;
      if (!cancelled) {
        return;
      }
    }
    action.run();
  }

  /** Null ends the arrangement, and clears what it did to the calling thread. */
  synchronized void interruptOnCancel(Thread thread) {
    stepping = thread;
    if (thread == null) {
      Thread.interrupted();
    } else if (cancelled) {
      thread.interrupt();
    }
  }

  /** Runs it once, when there is demand or the stream is over. */
  void watch(Runnable action) {
    onDemand = action;
    Core.writerWatch(writer, Port.HANDLE, token);
  }

  boolean isOver() {
    int status = Core.writerWait(writer, 0);
    return status != Core.OK && status != Core.TIMEOUT;
  }

  /** False once the stream is over. */
  boolean awaitDemand() {
    return Core.writerWait(writer, Core.FOREVER) == Core.OK;
  }

  /** How many items to request, or a negated status. */
  long claim(long timeout) {
    return Core.writerClaim(writer, timeout);
  }

  /** An item that cannot cross aborts the stream. */
  void send(Object item, boolean claimed) {
    try {
      if (item instanceof Long number) {
        Core.writerPut(writer, claimed, Core.INT, number, 0);
      } else if (item instanceof String text) {
        byte[] bytes = Encoder.utf8(text);
        put(claimed, Core.TEXT, bytes, bytes.length);
      } else {
        sendOther(item, claimed);
      }
      sent++;
    } catch (Refusal refusal) {
      abort(refusal.in("item " + sent));
    } catch (RuntimeException | Error failure) {
      abort(failure);
    }
  }

  private void sendOther(Object item, boolean claimed) {
    if (item == null) {
      throw new NullPointerException(
          "item " + sent + ": null cannot be an item (rule 2.13); wrap it in a list or a map");
    }
    Object value = Encoder.simplify(item);
    if (value instanceof Long number) {
      Core.writerPut(writer, claimed, Core.INT, number, 0);
    } else if (value instanceof Double number) {
      Core.writerPut(writer, claimed, Core.FLOAT, Double.doubleToRawLongBits(number), 0);
    } else if (value instanceof Boolean truth) {
      Core.writerPut(writer, claimed, Core.BOOL, truth ? 1 : 0, 0);
    } else if (value instanceof String text) {
      byte[] bytes = Encoder.utf8(text);
      put(claimed, Core.TEXT, bytes, bytes.length);
    } else if (value instanceof byte[] bytes) {
      put(claimed, Core.BYTES, bytes, bytes.length);
    } else {
      sendEncoded(value, claimed, 0);
    }
  }

  void writeResult(Object wrapped) {
    try {
      sendEncoded(wrapped, false, -1);
    } catch (Refusal refusal) {
      abort(refusal.inResult());
    }
  }

  private void sendEncoded(Object value, boolean claimed, int depth) {
    try {
      encoder.value(value, depth);
      if (encoder.objectCount == 0) {
        put(claimed, Core.CBOR, encoder.bytes, encoder.size);
      } else {
        boolean lone = encoder.isLoneObject();
        Core.writerPutArray(
            writer,
            claimed,
            lone ? Core.OBJECT : Core.CBOR,
            encoder.bytes,
            lone ? 0 : encoder.size,
            encoder.objects,
            encoder.objectCount);
      }
    } finally {
      encoder.clear();
    }
  }

  private void put(boolean claimed, int kind, byte[] data, int size) {
    if (size > SCRATCH_SIZE || sent < SCRATCH_AFTER) {
      Core.writerPutArray(writer, claimed, kind, data, size, null, 0);
      return;
    }
    if (scratch == null) {
      scratch = ByteBuffer.allocateDirect(SCRATCH_SIZE);
      scratchAddress = Core.addressOf(scratch);
    }
    scratch.put(0, data, 0, size);
    Core.writerPut(writer, claimed, kind, scratchAddress, size);
  }

  /** Fails the stream and cancels the source. Safe from any thread, at any time. */
  void abort(Throwable error) {
    finish(error, true);
  }

  /** Ends the stream, with {@code error} unless it is null. Safe from any thread, at any time. */
  void finish(Throwable error) {
    finish(error, false);
  }

  private void finish(Throwable error, boolean abort) {
    if (!tryFinish(error, abort) && error != null && !abort) {
      Errors.reportUnheard(error);
    }
  }

  private boolean tryFinish(Throwable error, boolean abort) {
    try (Ref.Held converted = error == null ? new Ref.Held(0) : Errors.toCore(error)) {
      synchronized (this) {
        return !closed && Core.writerFinish(writer, converted.object(), abort) == Core.OK;
      }
    }
  }

  void end(Throwable error) {
    try {
      finish(error);
    } finally {
      close();
    }
  }

  /** For an error that somebody has heard already. */
  void endQuietly(Throwable error) {
    tryFinish(error, false);
    close();
  }

  synchronized void close() {
    if (!closed) {
      closed = true;
      onCancel = null;
      Port.unregister(token);
      Core.writerClose(writer);
    }
  }
}
