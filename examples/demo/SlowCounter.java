package demo;

import java.util.Map;
import java.util.concurrent.Flow;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.CRC32;

/** Counts records no faster than it is told to. Each Python dict arrives as a {@link Line}. */
public final class SlowCounter implements Flow.Subscriber<SlowCounter.Line> {
  /** One record. */
  public record Line(int words, byte[] line) {}

  private static final int BATCH = 100;

  private final long bytesPerSecond;
  private final CRC32 checksum = new CRC32();
  private Flow.Subscription subscription;
  private long start;
  private long lines;
  private long words;
  private long bytes;

  public SlowCounter(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  @Override
  public void onSubscribe(Flow.Subscription offered) {
    subscription = offered;
    subscription.request(2 * BATCH);
  }

  @Override
  public void onNext(Line record) {
    start = lines++ == 0 ? System.nanoTime() : start;
    words += record.words();
    bytes += record.line().length;
    checksum.update(record.line());
    LockSupport.parkNanos(start + (long) (1e9 * bytes / bytesPerSecond) - System.nanoTime());
    if (lines % BATCH == 0) {
      subscription.request(BATCH);
    }
  }

  @Override
  public void onError(Throwable error) {} // Python hears of it through its handle

  @Override
  public void onComplete() {}

  public Map<String, Long> totals() {
    return Map.of("lines", lines, "words", words, "bytes", bytes, "crc32", checksum.getValue());
  }
}
