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
      onError(refused);
    }
    awaitingItem = false;
    advance();
  }

  @Override
  public synchronized void onError(Throwable error) {
    if (!over) {
      String type = error instanceof PythonException raised ? raised.typeName() + ": " : "";
      call.onError(Status.UNKNOWN.withDescription(type + error.getMessage()).asException());
      stop();
    }
  }

  @Override
  public synchronized void onComplete() {
    if (!over) {
      over = true;
      call.onCompleted();
    }
  }

  private synchronized void stop() {
    over = true;
    advance();
  }

  private synchronized void advance() {
    if (subscription == null) {
      return;
    }
    if (over) {
      subscription.cancel();
    } else if (!awaitingItem && call.isReady()) {
      awaitingItem = true;
      subscription.request(1);
    }
  }
}
