package bench;

import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Iterator;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;

/** A gRPC server on loopback, with messages in the fixed layout of {@link Batcher}. */
public final class Sidecar {
  private static final MethodDescriptor.Marshaller<ByteBuffer> BYTES =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(ByteBuffer message) {
          return new ByteArrayInputStream(message.array(), 0, message.position());
        }

        @Override
        public ByteBuffer parse(InputStream stream) {
          try {
            return ByteBuffer.wrap(stream.readAllBytes()).order(ByteOrder.nativeOrder());
          } catch (IOException failure) {
            throw new UncheckedIOException(failure);
          }
        }
      };

  private final ServerServiceDefinition.Builder service = ServerServiceDefinition.builder("bench");

  private Sidecar() {}

  private void add(
      String name, MethodType type, ServerCallHandler<ByteBuffer, ByteBuffer> handler) {
    service.addMethod(
        MethodDescriptor.newBuilder(BYTES, BYTES)
            .setType(type)
            .setFullMethodName("bench/" + name)
            .build(),
        handler);
  }

  private static ByteBuffer allocate(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
  }

  private static ByteBuffer message(Object item) {
    ByteBuffer message = allocate(40);
    Batcher.pack(item, message);
    return message;
  }

  private static void send(Iterator<Object> items, StreamObserver<ByteBuffer> observer) {
    ServerCallStreamObserver<ByteBuffer> call = (ServerCallStreamObserver<ByteBuffer>) observer;
    AtomicBoolean completed = new AtomicBoolean();
    call.setOnReadyHandler(
        () -> {
          while (call.isReady() && items.hasNext()) {
            call.onNext(message(items.next()));
          }
          if (!items.hasNext() && !completed.getAndSet(true)) {
            call.onCompleted();
          }
        });
  }

  private static void sendTicks(ByteBuffer count, StreamObserver<ByteBuffer> call) {
    Sources.ticks(count.getLong())
        .subscribe(
            new Flow.Subscriber<>() {
              @Override
              public void onSubscribe(Flow.Subscription subscription) {
                subscription.request(Long.MAX_VALUE);
              }

              @Override
              public void onNext(Object time) {
                call.onNext(message(time));
              }

              @Override
              public void onError(Throwable error) {
                call.onError(error);
              }

              @Override
              public void onComplete() {
                call.onCompleted();
              }
            });
  }

  private static StreamObserver<ByteBuffer> receive(Sink sink, StreamObserver<ByteBuffer> call) {
    return new StreamObserver<>() {
      @Override
      public void onNext(ByteBuffer message) {
        sink.onNext(message.getLong());
      }

      @Override
      public void onError(Throwable error) {
        error.printStackTrace();
      }

      @Override
      public void onCompleted() {
        sink.onComplete();
        long[] result = sink.result();
        ByteBuffer reply = allocate(result.length * Long.BYTES);
        for (long each : result) {
          reply.putLong(each);
        }
        call.onNext(reply);
        call.onCompleted();
      }
    };
  }

  private static void echo(ByteBuffer request, StreamObserver<ByteBuffer> call) {
    call.onNext(message(request.getLong()));
    call.onCompleted();
  }

  /** Prints its port, and serves until its input closes. */
  public static void main(String[] arguments) throws IOException {
    Sidecar sidecar = new Sidecar();
    for (String kind : new String[] {"longs", "texts", "records"}) {
      sidecar.add(
          kind,
          MethodType.SERVER_STREAMING,
          ServerCalls.asyncServerStreamingCall(
              (count, call) -> send(Sources.iterator(kind, count.getLong()), call)));
    }
    for (String name : new String[] {"sum", "delays"}) {
      sidecar.add(
          name,
          MethodType.CLIENT_STREAMING,
          ServerCalls.asyncClientStreamingCall(
              call -> receive(new Sink(name.equals("delays")), call)));
    }
    sidecar.add(
        "ticks",
        MethodType.SERVER_STREAMING,
        ServerCalls.asyncServerStreamingCall(Sidecar::sendTicks));
    sidecar.add("echo", MethodType.UNARY, ServerCalls.asyncUnaryCall(Sidecar::echo));
    Server server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .directExecutor()
            .addService(sidecar.service.build())
            .build()
            .start();
    System.out.println(server.getPort());
    System.in.read();
    server.shutdownNow();
  }
}
