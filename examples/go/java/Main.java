import java.time.Duration;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.SubmissionPublisher;
import org.libflow.Native;
import org.libflow.Streams;

/**
 * Sends Java publishers through the Go stage in totals.go, and reads the results.
 *
 * <p>{@code java -cp libflow.jar Main.java ./libtotals.so}
 */
public final class Main {
  private static final long LIMIT = 20;

  private Main() {}

  public static void main(String[] args) throws InterruptedException {
    CompletableFuture<Long> submitted = new CompletableFuture<>();
    System.out.println("totals: " + runningTotals(args[0], endless(submitted)));
    System.out.println("cancel: Java stopped after " + submitted.join());

    SubmissionPublisher<Long> failed = new SubmissionPublisher<>();
    failed.closeExceptionally(new IllegalStateException("the disk is full"));
    System.out.println("error: " + runningTotals(args[0], failed));

    if (!Streams.waitIdle(Duration.ofSeconds(30))) {
      throw new IllegalStateException("streams are still open: " + Streams.list());
    }
  }

  private static String runningTotals(String library, Flow.Publisher<Long> numbers) {
    Transcript transcript = new Transcript();
    Native.publisher(Long.class, library, "running_totals", numbers, LIMIT).subscribe(transcript);
    return transcript.text.join();
  }

  /** Counts from 1 until it is cancelled, and then tells how far it got. */
  private static Flow.Publisher<Long> endless(CompletableFuture<Long> submitted) {
    return subscriber -> {
      SubmissionPublisher<Long> numbers = new SubmissionPublisher<>(submitted.defaultExecutor(), 2);
      numbers.subscribe(subscriber);
      submitted.completeAsync(
          () -> {
            long count = 0;
            while (numbers.hasSubscribers()) {
              numbers.submit(++count); // blocks while Go has no demand
            }
            return count;
          });
    };
  }

  private static final class Transcript implements Flow.Subscriber<Long> {
    private final CompletableFuture<String> text = new CompletableFuture<>();
    private final StringJoiner words = new StringJoiner(" ");

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      subscription.request(Long.MAX_VALUE);
    }

    @Override
    public void onNext(Long total) {
      words.add(total.toString());
    }

    @Override
    public void onError(Throwable error) {
      text.complete(words.add("(" + error.getMessage() + ")").toString());
    }

    @Override
    public void onComplete() {
      text.complete(words.toString());
    }
  }
}
