package example;

import io.rsocket.core.RSocketClient;
import io.rsocket.core.RSocketConnector;
import io.rsocket.transport.netty.client.TcpClientTransport;
import java.net.URI;
import java.util.List;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The client's side. Each subscription has its own connections, which end with it. */
public final class Remote {
  /** One batch to work on, and the next one ready. */
  private static final int BATCHES_PER_WORKER = 2;

  private Remote() {}

  /** What a server's generator yields for these arguments. */
  public static Flux<Object> stream(String address, List<Object> arguments) {
    return Flux.using(
        () -> connect(address), server -> request(server, arguments), RSocketClient::dispose);
  }

  /** Deals the batches to the workers in turn, and joins what they yield in the same order. */
  public static Flux<Object> spread(Publisher<Object> batches, List<String> addresses) {
    return Flux.using(
        () -> addresses.stream().map(Remote::connect).toList(),
        workers -> deal(batches, workers),
        workers -> workers.forEach(RSocketClient::dispose));
  }

  private static Flux<Object> deal(Publisher<Object> batches, List<RSocketClient> workers) {
    return Flux.from(batches)
        .index((turn, batch) -> request(workers.get((int) (turn % workers.size())), List.of(batch)))
        // As a signal among the items, an error waits its turn instead of overtaking them.
        .onErrorResume(error -> Mono.just(Flux.error(error)))
        .flatMapSequential(Flux::materialize, BATCHES_PER_WORKER * workers.size())
        .filter(signal -> !signal.isOnComplete())
        .dematerialize();
  }

  private static Flux<Object> request(RSocketClient server, List<Object> arguments) {
    return server
        .requestStream(Mono.just(Payloads.encode(arguments)))
        .map(payload -> Payloads.decode(Object.class, payload));
  }

  private static RSocketClient connect(String address) {
    URI uri = URI.create("tcp://" + address);
    return RSocketClient.from(
        RSocketConnector.connectWith(TcpClientTransport.create(uri.getHost(), uri.getPort())));
  }
}
