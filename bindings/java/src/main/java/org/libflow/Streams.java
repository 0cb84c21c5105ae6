package org.libflow;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.libflow.core.Core;
import org.libflow.core.Library;
import org.libflow.runtime.ErrorHook;
import org.libflow.values.Contexts;

/**
 * The process's live streams, in every runtime, and the hook for errors that have nowhere to go.
 */
public final class Streams {
  /** Which side a stream is waiting for. */
  public enum Awaited {
    /** There is demand, and nothing to deliver. */
    SOURCE,
    /** Items are queued, or there is no demand. */
    CONSUMER,
    /** It is over, but the source has not let go. */
    CLEANUP
  }

  /** One crossing of a stream, as it was at one moment. */
  public static final class Info {
    private static final int SOURCE_SIZE = 100;

    private final long id;
    private final long demand;
    private final long queuedItems;
    private final long queuedBytes;
    private final long delivered;
    private final long dropped;
    private final Awaited waitingFor;
    private final String source;
    private final long worker;

    private Info(ByteBuffer fields) {
      id = fields.getLong();
      demand = fields.getLong();
      queuedItems = fields.getLong();
      queuedBytes = fields.getLong();
      delivered = fields.getLong();
      dropped = fields.getLong();
      waitingFor = Awaited.values()[fields.getInt()];
      byte[] name = new byte[SOURCE_SIZE];
      fields.get(name);
      source = new String(name, UTF_8).replace("\0", "");
      worker = fields.getLong();
    }

    /** {@return the number by which a trace names it} */
    public long id() {
      return id;
    }

    /** {@return the name of its source} */
    public String source() {
      return source;
    }

    /** {@return how many items the source may produce now} */
    public long demand() {
      return demand;
    }

    /** {@return how many items wait for the consumer} */
    public long queuedItems() {
      return queuedItems;
    }

    /** {@return the size of the items that wait} */
    public long queuedBytes() {
      return queuedBytes;
    }

    /** {@return how many items the consumer has taken} */
    public long delivered() {
      return delivered;
    }

    /** {@return how many items an overflow policy has dropped} */
    public long dropped() {
      return dropped;
    }

    /** {@return which side it is waiting for} */
    public Awaited waitingFor() {
      return waitingFor;
    }

    /** {@return the pid of the process at the other end of its link, or 0 if it crosses none} */
    public long worker() {
      return worker;
    }

    @Override
    public String toString() {
      return "#%d %s: demand %d, queued %d (%d bytes), delivered %d, waiting for %s"
              .formatted(id, source, demand, queuedItems, queuedBytes, delivered, waitingFor)
          + (worker == 0 ? "" : ", linked to process " + worker);
    }
  }

  private Streams() {}

  /** {@return the live streams, oldest first} */
  public static List<Info> list() {
    Library.load();
    ByteBuffer fields = ByteBuffer.wrap(Core.streams()).order(ByteOrder.nativeOrder());
    List<Info> streams = new ArrayList<>();
    while (fields.hasRemaining()) {
      streams.add(new Info(fields));
    }
    return streams;
  }

  /**
   * Tells Java code that another runtime has called, or subscribed to, whom it is working for.
   *
   * @return the context of that call or subscription; empty on any thread but libflow's
   */
  public static Map<String, String> context() {
    Library.load();
    return Contexts.current();
  }

  /**
   * Waits until every stream has ended and cleaned up.
   *
   * @param timeout the longest to wait
   * @return whether they did
   * @throws InterruptedException if this thread is interrupted
   */
  public static boolean waitIdle(Duration timeout) throws InterruptedException {
    Library.load();
    long limit = TimeUnit.NANOSECONDS.convert(timeout);
    for (long start = System.nanoTime(); !Core.waitIdle(0); Thread.sleep(1)) {
      if (System.nanoTime() - start >= limit) {
        return false;
      }
    }
    return true;
  }

  /**
   * Sets who hears of an error that has nowhere to go: one that a Java source raises after cancel,
   * or that a Java subscriber throws.
   *
   * @param handler runs on any thread; null restores the default, which is {@link System.Logger}
   */
  public static void setErrorHook(Consumer<? super Throwable> handler) {
    ErrorHook.hook = handler;
  }
}
