package bench;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.stream.LongStream;

/** What every contender feeds. It counts and checksums, and requests 256 at a time. */
public final class Sink implements Flow.Subscriber<Object> {
  private static final int BATCH = 256;

  private final CompletableFuture<Void> done = new CompletableFuture<>();
  private final LongStream.Builder delays;
  private Flow.Subscription subscription;
  private long count;
  private long sum;

  /** If the items are times, the result is how late each one came. */
  public Sink(boolean times) {
    delays = times ? LongStream.builder() : null;
  }

  @Override
  public void onSubscribe(Flow.Subscription offered) {
    subscription = offered;
    subscription.request(BATCH);
  }

  @Override
  public void onNext(Object item) {
    if (!(item instanceof Long number)) {
      close((AutoCloseable) item);
    } else if (delays == null) {
      sum ^= number;
    } else {
      delays.add(System.nanoTime() - number);
    }
    if (++count % BATCH == 0 && subscription != null) {
      subscription.request(BATCH);
    }
  }

  private void close(AutoCloseable item) {
    try {
      item.close();
      sum++;
    } catch (Exception failure) {
      onError(failure);
    }
  }

  /** For a bridge whose integers have no boxed form. */
  public void add(long number) {
    onNext(number);
  }

  @Override
  public void onError(Throwable error) {
    done.completeExceptionally(error);
  }

  @Override
  public void onComplete() {
    done.complete(null);
  }

  public long[] result() {
    done.join();
    return delays == null ? new long[] {count, sum} : delays.build().toArray();
  }
}
