package bench;

import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.libflow.Tensor;

/** What every contender reads. */
public final class Sources {
  private static final String[] TEXTS =
      LongStream.range(0, 1024).mapToObj("%032d"::formatted).toArray(String[]::new);

  private static final Executor DELIVERY =
      Executors.newSingleThreadExecutor(
          task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
          });

  private Sources() {}

  private static Map<String, Object> record(long id) {
    Map<String, Object> record = new LinkedHashMap<>();
    record.put("id", id);
    record.put("symbol", "LIBF");
    record.put("price", id * 0.25);
    record.put("quantity", id & 1023);
    record.put("open", (id & 1) == 0);
    return record;
  }

  private static LongFunction<Object> maker(String kind) {
    return switch (kind) {
      case "longs" -> index -> index;
      case "texts" -> index -> TEXTS[(int) index & 1023];
      case "records" -> Sources::record;
      default -> throw new IllegalArgumentException(kind);
    };
  }

  public static Flow.Publisher<Object> publisher(String kind, long count) {
    return synchronous(count, maker(kind));
  }

  public static Iterator<Object> iterator(String kind, long count) {
    return LongStream.range(0, count).mapToObj(maker(kind)).iterator();
  }

  /** Each is the same array, with its number in the first place. */
  public static Flow.Publisher<Object> arrays(long count, int bytes) {
    long[] array = new long[bytes / Long.BYTES];
    return synchronous(
        count,
        index -> {
          array[0] = index;
          return array;
        });
  }

  public static Flow.Publisher<Object> sharedTensors(long count, int bytes) {
    ByteBuffer memory = ByteBuffer.allocateDirect(bytes);
    return synchronous(count, index -> Tensor.share(memory, () -> {}));
  }

  public static Flow.Publisher<Object> submitted(long count) {
    return submitting(DELIVERY, count, index -> index);
  }

  /** The time, a thousand times a second, straight from the thread that read the clock. */
  public static Flow.Publisher<Object> ticks(long count) {
    long[] start = {0};
    return submitting(
        Runnable::run,
        count,
        index -> {
          start[0] = index == 0 ? System.nanoTime() : start[0];
          LockSupport.parkNanos(start[0] + index * 1_000_000 - System.nanoTime());
          return System.nanoTime();
        });
  }

  private static Flow.Publisher<Object> submitting(
      Executor executor, long count, LongFunction<Object> make) {
    return subscriber -> {
      SubmissionPublisher<Object> publisher = new SubmissionPublisher<>(executor, 256);
      publisher.subscribe(subscriber);
      new Thread(
              () -> {
                for (long index = 0; index < count; index++) {
                  publisher.submit(make.apply(index));
                }
                publisher.close();
              })
          .start();
    };
  }

  /** Emits from inside {@code request}, as Reactor's and RxJava's sources do. */
  private static Flow.Publisher<Object> synchronous(long count, LongFunction<Object> make) {
    return subscriber ->
        subscriber.onSubscribe(
            new Flow.Subscription() {
              private final AtomicLong demand = new AtomicLong();
              private volatile boolean cancelled;
              private long next;

              @Override
              public void request(long more) {
                if (demand.getAndAdd(more) > 0) {
                  return;
                }
                for (long owed = more; owed > 0; owed = demand.addAndGet(-owed)) {
                  long end = next + Math.min(owed, count - next);
                  for (long index = next; index < end && !cancelled; index++) {
                    subscriber.onNext(make.apply(index));
                  }
                  next = end;
                  if (end == count) {
                    subscriber.onComplete();
                    return;
                  }
                }
              }

              @Override
              public void cancel() {
                cancelled = true;
              }
            });
  }
}
