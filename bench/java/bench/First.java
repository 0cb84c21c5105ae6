package bench;

import java.util.concurrent.Flow;

/** A publisher that costs next to nothing to load, for timing the start of a process. */
public final class First implements Flow.Publisher<Long>, Flow.Subscription {
  private Flow.Subscriber<? super Long> subscriber;

  public static Flow.Publisher<Long> publisher() {
    return new First();
  }

  @Override
  public void subscribe(Flow.Subscriber<? super Long> only) {
    subscriber = only;
    only.onSubscribe(this);
  }

  @Override
  public void request(long count) {
    subscriber.onNext(7L);
  }

  @Override
  public void cancel() {}
}
