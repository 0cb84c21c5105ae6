package bench;

import io.reactivex.rxjava3.core.Flowable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Warmup;

/** The JVM's counterparts of bench/c/pipelines.c. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(Pipelines.COUNT)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 7, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
public class Pipelines {
  static final int COUNT = 1_000_000;

  private static void check(long sum, long expected) {
    if (sum != expected) {
      throw new IllegalStateException("the checksum is wrong");
    }
  }

  @Benchmark
  public void rangeMapFilter() {
    long[] sum = {0};
    Flowable.rangeLong(0, COUNT)
        .map(n -> n * 3)
        .filter(n -> n % 2 == 0)
        .subscribe(n -> sum[0] += n);
    check(sum[0], 3L * (COUNT / 2) * (COUNT / 2 - 1));
  }

  @Benchmark
  public void hop() {
    long[] sum = {0};
    ExecutorService consumer = Executors.newSingleThreadExecutor();
    CompletableFuture<Void> done;
    try (SubmissionPublisher<Long> publisher = new SubmissionPublisher<>(consumer, 256)) {
      done = publisher.consume(n -> sum[0] += n);
      for (long n = 0; n < COUNT; n++) {
        publisher.submit(n);
      }
    }
    done.join();
    consumer.shutdown();
    check(sum[0], (long) COUNT * (COUNT - 1) / 2);
  }
}
