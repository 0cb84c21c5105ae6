package example;

import static reactor.adapter.JdkFlowAdapter.flowPublisherToFlux;

import io.rsocket.Payload;
import io.rsocket.SocketAcceptor;
import io.rsocket.core.RSocketServer;
import io.rsocket.exceptions.ApplicationErrorException;
import io.rsocket.transport.netty.server.CloseableChannel;
import io.rsocket.transport.netty.server.TcpServerTransport;
import java.nio.file.Path;
import org.libflow.Python;
import org.libflow.PythonException;
import reactor.core.publisher.Flux;

/** Serves the Python generator that its command line names. A client chooses only the arguments. */
public record Server(Python python, String generator) {
  public static void main(String[] arguments) {
    Server server = new Server(Python.builder().path(Path.of(".")).start(), arguments[0]);
    CloseableChannel channel =
        RSocketServer.create(SocketAcceptor.forRequestStream(server::stream))
            .bindNow(TcpServerTransport.create("127.0.0.1", 0));
    System.out.println("listening on 127.0.0.1:" + channel.address().getPort());
    channel.onClose().block();
  }

  private Flux<Payload> stream(Payload request) {
    Object[] arguments = Payloads.decode(Object[].class, request);
    return flowPublisherToFlux(python.publisher(Object.class, generator, arguments))
        .map(Payloads::encode)
        .onErrorMap(PythonException.class, Server::withoutTraceback);
  }

  private static Throwable withoutTraceback(PythonException error) {
    return new ApplicationErrorException(error.typeName() + ": " + error.getMessage());
  }
}
