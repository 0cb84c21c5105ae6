package example;

import io.rsocket.Payload;
import io.rsocket.util.DefaultPayload;
import java.nio.ByteBuffer;
import org.libflow.Items;

/** Each payload is one CBOR value. */
final class Payloads {
  private Payloads() {}

  static Payload encode(Object value) {
    return DefaultPayload.create(Items.encode(value));
  }

  static <T> T decode(Class<T> type, Payload payload) {
    ByteBuffer data = payload.getData();
    byte[] cbor = new byte[data.remaining()];
    data.get(cbor);
    payload.release();
    return Items.decode(type, cbor);
  }
}
