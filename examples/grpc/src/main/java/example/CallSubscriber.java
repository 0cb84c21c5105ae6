package example;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import java.util.concurrent.Flow;
import org.libflow.Items;
import org.libflow.PythonException;

/**
 * Sends a stream down a gRPC call, requesting an item only when the call has room for it. gRPC's
 * handlers and the publisher's signals come on different threads, hence the lock.
 */
final class CallSubscriber implements Flow.Subscriber<Object> {
  private final ServerCallStreamObserver<byte[]> call;
  private Flow.Subscription subscription;
  private boolean awaitingItem;
  private boolean over;

  private CallSubscriber(ServerCallStreamObserver<byte[]> call) {
    this.call = call;
  }

  /** gRPC accepts handlers only until the service method returns, which may precede onSubscribe. */
  static CallSubscriber of(ServerCallStreamObserver<byte[]> call) {
    CallSubscriber subscriber = new CallSubscriber(call);
    call.setOnReadyHandler(subscriber::advance);
    call.setOnCancelHandler(subscriber::stop);
    return subscriber;
  }

  @Override
  public synchronized void onSubscribe(Flow.Subscription subscription) {
    this.subscription = subscription;
    if (over) {
      subscription.cancel();
    }
    advance();
  }

  @Override
  public synchronized void onNext(Object item) {
    if (over) {
      return;
    }
    try {
      call.onNext(Items.encode(item));
    } catch (IllegalArgumentException refused) {
      fail(refused);
      subscription.cancel();
    }
    awaitingItem = false;
    advance();
  }

  @Override
  public synchronized void onError(Throwable error) {
    if (!over) {
      fail(error);
    }
  }

  @Override
  public synchronized void onComplete() {
    if (!over) {
      over = true;
      call.onCompleted();
    }
  }

  private void fail(Throwable error) {
    over = true;
    String type = error instanceof PythonException raised ? raised.typeName() + ": " : "";
    call.onError(Status.UNKNOWN.withDescription(type + error.getMessage()).asException());
  }

  private synchronized void stop() {
    if (!over && subscription != null) {
      subscription.cancel();
    }
    over = true;
  }

  private synchronized void advance() {
    if (!over && subscription != null && !awaitingItem && call.isReady()) {
      awaitingItem = true;
      subscription.request(1);
    }
  }
}
