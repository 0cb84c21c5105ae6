package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.Flow;
import java.util.concurrent.Semaphore;

/** The Java half of a hand-batched bridge: 256 items at a time, in a buffer that Python shares. */
public final class Batcher implements Flow.Subscriber<Object> {
  private static final int BATCH = 256;

  public final ByteBuffer buffer =
      ByteBuffer.allocateDirect(64 * BATCH).order(ByteOrder.nativeOrder());

  private final Semaphore full = new Semaphore(0);
  private volatile Flow.Subscription subscription;
  private volatile boolean ended;
  private int count;

  /** Waits for a whole batch, and returns its size in bytes; 0 at the end. */
  public int fill() {
    while (subscription == null) {
      Thread.onSpinWait();
    }
    if (ended && full.availablePermits() == 0) {
      return 0;
    }
    buffer.clear();
    subscription.request(BATCH);
    full.acquireUninterruptibly();
    return buffer.position();
  }

  /** The other way: passes on the integers that Python has put in the buffer. */
  public void drainTo(Sink sink, int items) {
    for (int i = 0; i < items; i++) {
      sink.onNext(buffer.getLong(i * Long.BYTES));
    }
  }

  @Override
  public void onSubscribe(Flow.Subscription offered) {
    subscription = offered;
  }

  /** Python knows this layout. */
  static void pack(Object item, ByteBuffer buffer) {
    if (item instanceof Long number) {
      buffer.putLong(number);
    } else if (item instanceof String text) {
      buffer.put(text.getBytes(UTF_8)).put((byte) 0);
    } else {
      Map<?, ?> record = (Map<?, ?>) item;
      buffer.putLong((Long) record.get("id"));
      buffer.put(((String) record.get("symbol")).getBytes(UTF_8));
      buffer.putDouble((Double) record.get("price"));
      buffer.putLong((Long) record.get("quantity"));
      buffer.put((byte) ((Boolean) record.get("open") ? 1 : 0));
    }
  }

  @Override
  public void onNext(Object item) {
    pack(item, buffer);
    if (++count % BATCH == 0) {
      full.release();
    }
  }

  @Override
  public void onError(Throwable error) {
    error.printStackTrace();
    onComplete();
  }

  @Override
  public void onComplete() {
    ended = true;
    full.release();
  }
}
