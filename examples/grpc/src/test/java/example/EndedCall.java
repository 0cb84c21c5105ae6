package example;

import io.grpc.stub.ServerCallStreamObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Flow;

/** Prints what a subscriber asks of its subscription, through an error and a late cancel. */
final class EndedCall extends ServerCallStreamObserver<byte[]> implements Flow.Subscription {
  private final List<String> asked = new ArrayList<>();
  private Runnable onCancel;

  public static void main(String[] arguments) {
    EndedCall call = new EndedCall();
    CallSubscriber subscriber = CallSubscriber.of(call);
    subscriber.onSubscribe(call);
    subscriber.onError(new IllegalStateException());
    call.onCancel.run();
    System.out.println(call.asked);
  }

  @Override
  public void request(long count) {
    asked.add("request");
  }

  @Override
  public void cancel() {
    asked.add("cancel");
  }

  @Override
  public void setOnCancelHandler(Runnable handler) {
    onCancel = handler;
  }

  @Override
  public boolean isReady() {
    return true;
  }

  @Override
  public boolean isCancelled() {
    return false;
  }

  @Override
  public void setOnReadyHandler(Runnable handler) {}

  @Override
  public void setCompression(String compression) {}

  @Override
  public void setMessageCompression(boolean enable) {}

  @Override
  public void disableAutoInboundFlowControl() {}

  @Override
  public void request(int count) {}

  @Override
  public void onNext(byte[] message) {}

  @Override
  public void onError(Throwable error) {}

  @Override
  public void onCompleted() {}
}
