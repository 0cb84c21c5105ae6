package org.libflow;

import java.util.Objects;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * The subscriber that fills a writer. The core says how much to request and when to cancel; this
 * makes those calls on the pool, where they may block, and keeps a careless publisher from using a
 * writer that is busy or closed.
 */
final class Feed implements Flow.Subscriber<Object>, Runnable {
  private static final int UNSUBSCRIBED = 0;
  private static final int IDLE = 1;
  private static final int SENDING = 2;
  private static final int CLOSED = 3;

  private final Outlet outlet;
  private final AtomicInteger state = new AtomicInteger(UNSUBSCRIBED);

  /** Set by whichever comes first of the publisher's end and our cancel. */
  private final AtomicBoolean stopped = new AtomicBoolean();

  private volatile Flow.Subscription subscription;

  private Feed(Outlet outlet) {
    this.outlet = outlet;
  }

  /** Takes {@code outlet}. */
  static Feed of(Outlet outlet) {
    Feed feed = new Feed(outlet);
    outlet.onCancel(
        new Runnable() {
          @Override
          public void run() {
            feed.cancel();
          }
        });
    return feed;
  }

  void subscribeTo(Flow.Publisher<?> publisher) {
    try {
      publisher.subscribe(this);
    } catch (Throwable thrown) { // rule 1.9 forbids it
      fail(thrown);
    }
  }

  @Override
  public void onSubscribe(Flow.Subscription offered) {
    refuseNull(offered, "the subscription");
    if (!state.compareAndSet(UNSUBSCRIBED, IDLE)) {
      offered.cancel(); // rule 2.5
      return;
    }
    subscription = offered;
    request(outlet.claim(0)); // a hot publisher needs demand before this returns
    outlet.watch(this);
  }

  /** From here on only this closes the writer, so it needs no guard to claim. */
  @Override
  public void run() {
    long count;
    while ((count = outlet.claim(Core.BRIEFLY)) > 0) {
      request(count);
    }
    if (count == -Core.TIMEOUT) {
      outlet.watch(this);
      return;
    }
    cancel();
    while (!state.compareAndSet(IDLE, CLOSED)) {
      LockSupport.parkNanos(100_000); // an item is on its way in
    }
    subscription = null;
    outlet.close();
  }

  private void request(long count) {
    try {
      if (count > 0) {
        subscription.request(count);
      }
    } catch (Throwable thrown) { // rule 3.16 forbids it, but it may be our own answer to a null
      if (!(thrown instanceof NullPointerException && outlet.isOver())) {
        fail(thrown);
      }
    }
  }

  /** A second caller waits for the first, as closing the writer says that clean-up is done. */
  private void cancel() {
    synchronized (stopped) {
      Flow.Subscription current = subscription;
      try {
        if (current == null) {
          closeIfUnsubscribed();
        } else if (stopped.compareAndSet(false, true)) {
          current.cancel();
        }
      } catch (Throwable thrown) { // rule 3.15 forbids it
        Streams.report(thrown);
      }
    }
  }

  private void closeIfUnsubscribed() {
    if (state.compareAndSet(UNSUBSCRIBED, CLOSED)) {
      outlet.close();
    }
  }

  /** The outlet's closer sees that the stream is over, and cancels. */
  private void fail(Throwable error) {
    outlet.finish(error);
    closeIfUnsubscribed();
  }

  @Override
  public void onNext(Object item) {
    if (state.compareAndSet(IDLE, SENDING)) {
      try {
        outlet.send(item, true);
      } finally {
        state.setRelease(IDLE);
      }
    } else {
      reject();
      if (item instanceof Tensor tensor && tensor.isShared()) {
        tensor.close();
      }
    }
    Objects.requireNonNull(item, "rule 2.13: an item is null");
  }

  private void reject() {
    boolean early = state.get() == UNSUBSCRIBED;
    if (state.get() != CLOSED) {
      outlet.abort(
          new IllegalStateException(
              early
                  ? "rule 1.9: the publisher signalled before onSubscribe; call that first"
                  : "rule 1.3: the publisher signalled from two threads at once; serialize them"));
      closeIfUnsubscribed();
    }
  }

  @Override
  public void onError(Throwable error) {
    refuseNull(error, "the error");
    stopped.set(true);
    fail(error);
  }

  /** The publisher may swallow the exception, so the stream fails with it too. */
  private void refuseNull(Object argument, String what) {
    if (argument == null) {
      NullPointerException broken = new NullPointerException("rule 2.13: " + what + " is null");
      outlet.abort(broken);
      throw broken;
    }
  }

  @Override
  public void onComplete() {
    if (state.get() != IDLE) {
      reject();
      return;
    }
    stopped.set(true);
    outlet.finish(null);
  }
}
