package org.libflow.streams;

import java.util.List;
import java.util.concurrent.Semaphore;
import org.libflow.core.Core;
import org.libflow.runtime.Port;
import org.libflow.runtime.Ref;
import org.libflow.values.Decoder;
import org.libflow.values.Errors;
import org.libflow.values.Wrappers.CorePublisher;

/** A stream each way, for one thread that sends a message and waits for one in turn. */
public final class Duplex implements Port.Listener {
  private static final byte LIST_OF_ONE = (byte) 0x81;

  private final Semaphore events = new Semaphore(0);
  private final long[] item = new long[Core.MAX_BATCH * Core.ITEM_WORDS];
  private final byte[] head = new byte[1];
  private final Writer output;
  private final Long token;
  private long input; // 0 after a close

  /** Whether somebody waits for an answer. Only then does it count as a stream. */
  public volatile boolean isBusy;

  /** Takes both. */
  public Duplex(CorePublisher source, Writer output) {
    this.output = output;
    output.moveToBackground();
    output.keepEnums();
    try {
      input = Readers.open(source);
    } finally {
      source.ref().close();
    }
    token = Port.register(this);
    Core.readerSetBackground(input);
    Core.readerRequest(input, Long.MAX_VALUE);
  }

  @Override
  public void onEvent(long[] event) {
    events.release();
  }

  @Override
  public boolean isStream() {
    return isBusy;
  }

  /** False if the peer has left. A refusal is thrown, and leaves the stream as it was. */
  public boolean send(List<?> message) {
    return output.offer(message, message.size() == 1 ? Decoder.RESULT_DEPTH : Decoder.CALL_DEPTH);
  }

  /** Waits in C, where no interrupt reaches. False however the stream has ended. */
  public boolean awaitUninterruptibly() {
    return Core.readerTake(input, item, Core.FOREVER) > 0;
  }

  /** Waits in Java, where no virtual thread is pinned. False at the end. */
  public boolean await() throws InterruptedException {
    int count;
    while ((count = Core.readerTake(input, item, Core.BRIEFLY)) == -Core.TIMEOUT) {
      Core.readerWatch(input, Port.HANDLE, token);
      events.acquire();
    }
    if (count == -Core.FAILED) {
      try (Ref.Held error = new Ref.Held(Core.readerError(input))) {
        throw Errors.rethrow(Errors.fromCore(error));
      }
    }
    return count > 0;
  }

  /** Of the message that has arrived. It can tell even if that cannot be decoded. */
  public boolean isCall() {
    if ((int) item[0] != Core.CBOR) {
      return false;
    }
    Core.copyOut(item[1], head, 1);
    return head[0] != LIST_OF_ONE;
  }

  public Object take() {
    try {
      return Decoder.item(item, 0, Decoder.CALL_DEPTH, Object.class);
    } finally {
      Core.readerForget(input);
    }
  }

  /** Ends a wait, from any thread. */
  public synchronized void cancel() {
    if (input != 0) {
      Core.readerCancel(input);
    }
  }

  public synchronized void close(Throwable failure) {
    if (input != 0) {
      Port.unregister(token);
      output.tryFinish(failure, false);
      Core.readerClose(input);
      input = 0;
      output.close();
    }
  }
}
