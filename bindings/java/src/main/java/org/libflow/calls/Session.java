package org.libflow.calls;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import org.libflow.core.Core;
import org.libflow.runtime.ClassLoaders;
import org.libflow.runtime.Ref;
import org.libflow.streams.Duplex;
import org.libflow.streams.Readers;
import org.libflow.streams.Writer;
import org.libflow.values.Contexts;
import org.libflow.values.Encoder;
import org.libflow.values.Refusal;
import org.libflow.values.Wrappers;
import org.libflow.values.Wrappers.CorePublisher;
import org.libflow.values.Wrappers.Foreign;

/**
 * A Java thread and a Python thread that call each other, as if they had one stack. Whichever waits
 * for a reply answers the other's calls meanwhile. docs/bindings.md has the protocol.
 */
public final class Session implements Runnable {
  /** Carries out Python's calls. The receiver is null for a static member. */
  interface Handler {
    Object answer(Object receiver, Call call) throws Throwable;
  }

  /** Set at start-up. */
  static volatile Handler handler;

  /** The reply to a call that never began: its receiver is another's, or the peer had left. */
  private static final Boolean DECLINED = false;

  private static final ThreadLocal<Session> CURRENT = new ThreadLocal<>();
  private static final Set<Session> SERVING = ConcurrentHashMap.newKeySet();

  private final Writer writer;
  private final Duplex duplex;

  /** Whether its thread is its own, or else an application's that has a callback to make. */
  private final boolean isDedicated;

  private final long context = Core.context();
  private int depth; // of that application thread's calls; guarded by this
  private boolean isClosed;

  private Session(CorePublisher input, Writer writer, boolean isDedicated) {
    this.writer = writer;
    this.isDedicated = isDedicated;
    duplex = new Duplex(input, writer);
  }

  /** Takes {@code replies}, unless it throws. */
  static void serve(CorePublisher calls, Writer replies) {
    Session session = new Session(calls, replies, true);
    try {
      Thread thread = new Thread(null, session, "libflow-session", 0, false);
      thread.setDaemon(true);
      SERVING.add(session);
      thread.start();
    } catch (OutOfMemoryError refused) {
      session.close(refused);
    }
  }

  public static void cancelAll() {
    SERVING.forEach(session -> session.duplex.cancel());
  }

  @Override
  public void run() {
    Thread thread = Thread.currentThread();
    Throwable failure = null;
    try {
      CURRENT.set(this);
      writer.interruptOnCancel(thread);
      duplex.send(List.of(new Encoder.Opaque(thread)));
      for (ClassLoader known = null; duplex.awaitUninterruptibly(); duplex.isBusy = false) {
        duplex.isBusy = true;
        if (known != ClassLoaders.application()) {
          thread.setContextClassLoader(known = ClassLoaders.application());
        }
        answer();
      }
    } catch (Throwable thrown) {
      failure = thrown;
    } finally {
      close(failure);
    }
  }

  private void close(Throwable failure) {
    SERVING.remove(this);
    duplex.close(failure);
  }

  private void answer() {
    try {
      List<?> message = (List<?>) take("the call");
      Object receiver = message.get(4);
      if (Wrappers.installed.unwrap(receiver) instanceof Foreign others) {
        others.ref().close();
        writer.offer(DECLINED, 0);
      } else {
        reply(resultOf(receiver, Call.of(message)));
      }
    } catch (Throwable failure) {
      CorePublisher failed = Readers.failed(failure);
      writer.offer(Wrappers.installed.wrap(failed), 0);
      failed.ref().close();
    }
  }

  private static Object resultOf(Object receiver, Call call) throws Throwable {
    if (!(call.options().get("context") instanceof List<?> parts)) {
      return handler.answer(receiver, call);
    }
    try (Ref.Held outer = new Ref.Held(Core.objectRetain(Core.context()))) {
      Contexts.enter((byte[]) parts.get(0), parts.get(1));
      try {
        return handler.answer(receiver, call);
      } finally {
        Core.contextSet(null, outer.object());
      }
    }
  }

  private void reply(Object result) {
    try {
      duplex.send(Collections.singletonList(result));
    } catch (Refusal refusal) {
      throw refusal.inResult();
    }
  }

  private Object take(String subject) {
    try {
      return duplex.take();
    } catch (Refusal refusal) {
      throw refusal.in(subject);
    }
  }

  /** Has Python carry out {@code operation} on one of its objects, and waits for the result. */
  static Object call(Object receiver, String operation, Object... arguments) {
    List<?> message = List.of(operation, "", Arrays.asList(arguments), Map.of(), receiver);
    Session known = CURRENT.get();
    Object reply = known != null && known.suitsContext() ? known.exchange(message) : DECLINED;
    while (reply == DECLINED) {
      boolean isNested = known != null && !known.closeIfIdle();
      Session own = open((Foreign) Wrappers.installed.unwrap(receiver));
      CURRENT.set(own);
      try {
        reply = own.exchange(message);
      } finally {
        if (isNested) {
          own.closeIfIdle();
          CURRENT.set(known);
        }
      }
    }
    if (Wrappers.installed.unwrap(reply) instanceof CorePublisher failed) {
      Client.await(failed, Long.MAX_VALUE); // which throws
    }
    return ((List<?>) reply).get(0);
  }

  /** Python ends it when it has been idle for a moment. */
  private static Session open(Foreign receiver) {
    long[] ends = Core.channelNew(Core.utf8("callbacks"));
    Writer calls = new Writer(Core.allocated(ends[0]));
    CorePublisher argument = new CorePublisher(ends[1], Object.class);
    try {
      Object source = Wrappers.installed.wrap(argument);
      Session session =
          new Session(
              Client.publisher(
                  receiver.ref(), Caller.PLAIN, "session", Object.class, "callbacks", source),
              calls,
              false);
      calls.onCancel(session::closeIfIdle);
      return session;
    } catch (RuntimeException | Error failure) {
      calls.close();
      throw failure;
    } finally {
      argument.ref().close();
    }
  }

  /** A pool's thread goes on to other requests, whose callbacks must not see this one's context. */
  private synchronized boolean suitsContext() {
    return isDedicated || depth > 0 || context == Core.context();
  }

  private synchronized boolean closeIfIdle() {
    if (!isDedicated && depth == 0) {
      isClosed = true;
      close(null);
    }
    return isClosed;
  }

  private Object exchange(List<?> message) {
    synchronized (this) {
      if (isClosed) {
        return DECLINED;
      }
      depth++;
    }
    try {
      return sendAndAwait(message);
    } finally {
      synchronized (this) {
        if (--depth == 0 && (isClosed || writer.isOver())) {
          closeIfIdle();
        }
      }
    }
  }

  private Object sendAndAwait(List<?> message) {
    try {
      duplex.send(message);
    } catch (Refusal refusal) {
      throw refusal.inArguments();
    }
    while (awaitMessage()) {
      if (!duplex.isCall()) {
        return take("the callback's result");
      }
      answer();
    }
    if (isDedicated || depth > 1) {
      throw new CancellationException("the Python thread that made this call has left it");
    }
    return DECLINED;
  }

  private boolean awaitMessage() {
    boolean hasMessage = false;
    try {
      return hasMessage = isDedicated ? duplex.awaitUninterruptibly() : duplex.await();
    } catch (InterruptedException interrupted) {
      duplex.cancel();
      Thread.currentThread().interrupt();
      throw Client.cancellation(interrupted);
    } finally {
      if (!hasMessage) {
        synchronized (this) {
          isClosed = !isDedicated;
        }
      }
    }
  }
}
