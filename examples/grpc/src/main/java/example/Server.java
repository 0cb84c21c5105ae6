package example;

import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.libflow.Items;
import org.libflow.Python;

/** Serves the Python generator that its command line names. A client chooses only the arguments. */
public record Server(Python python, String generator) {
  private static final MethodDescriptor<byte[], byte[]> STREAM =
      MethodDescriptor.newBuilder(new CborMarshaller(), new CborMarshaller())
          .setType(MethodDescriptor.MethodType.SERVER_STREAMING)
          .setFullMethodName("example.Generator/Stream")
          .build();

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Server server = new Server(Python.builder().path(Path.of(".")).start(), arguments[0]);
    var service =
        ServerServiceDefinition.builder(STREAM.getServiceName())
            .addMethod(STREAM, ServerCalls.asyncServerStreamingCall(server::stream))
            .build();
    var address = new InetSocketAddress("127.0.0.1", 0);
    var running = NettyServerBuilder.forAddress(address).addService(service).build().start();
    System.out.println("listening on 127.0.0.1:" + running.getPort());
    running.awaitTermination();
  }

  private void stream(byte[] request, StreamObserver<byte[]> call) {
    try {
      python
          .publisher(Object.class, generator, Items.decode(Object[].class, request))
          .subscribe(CallSubscriber.of((ServerCallStreamObserver<byte[]>) call));
    } catch (IllegalArgumentException malformed) {
      call.onError(Status.INVALID_ARGUMENT.withDescription(malformed.getMessage()).asException());
    }
  }
}
