package bench;

import io.reactivex.rxjava3.core.Flowable;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SubmissionPublisher;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** The JVM's counterparts of bench/c/pipelines.c. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(Pipelines.COUNT)
@Warmup(iterations = 3, time = 1)
@State(Scope.Benchmark)
public class Pipelines {
  static final int COUNT = 1_000_000;

  /** The contenders take turns, and bench/contenders/programs.py hangs up when it is this one's. */
  @Setup(Level.Iteration)
  public void awaitTurn(IterationParams iteration) throws IOException {
    if (iteration.getType() == IterationType.MEASUREMENT) {
      var address = UnixDomainSocketAddress.of(System.getProperty("referee"));
      try (SocketChannel referee = SocketChannel.open(address)) {
        referee.read(ByteBuffer.allocate(1));
      }
    }
  }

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
