package org.libflow.calls;

import java.util.List;
import java.util.concurrent.Flow;
import org.libflow.core.Core;
import org.libflow.runtime.ClassLoaders;
import org.libflow.runtime.LentObject;
import org.libflow.runtime.Ref;
import org.libflow.streams.Delivery;
import org.libflow.streams.Sources;
import org.libflow.streams.Writer;
import org.libflow.values.Decoder;
import org.libflow.values.Encoder;
import org.libflow.values.Publishers;
import org.libflow.values.Records;
import org.libflow.values.Refusal;
import org.libflow.values.Wrappers;
import org.libflow.values.Wrappers.CorePublisher;

/** Answers other runtimes' subscriptions to Java objects. */
public final class Server implements LentObject.Handler {
  /** Calls to this name static members. */
  public static final Server ROOT = new Server();

  private Server() {}

  public static void register() {
    ClassLoaders.adoptContextLoader();
    try (Ref.Held root = LentObject.lend(ROOT, null)) {
      Core.allocated(Core.objectRegister(Core.utf8("jvm"), root.object()) == Core.OK ? 1 : 0);
    }
  }

  /** Whether this class loader's root is the one that other runtimes find. */
  public static boolean isRegistered() {
    try (Ref.Held root = new Ref.Held(Core.objectLookup(Core.utf8("jvm")))) {
      return root.object() != 0 && LentObject.reclaim(root.object()) == ROOT;
    }
  }

  @Override
  public void onSubscribe(LentObject target, long[] event) {
    Writer writer = new Writer(event[Core.SUBJECT]);
    try {
      if (event[Core.CALL] == 0) {
        Sources.drive(target.value, writer, target.isUsed);
      } else if (!writer.isOver()) {
        answer(target.value, decodeCall(event), writer);
      } else {
        writer.close();
      }
    } catch (Throwable failure) {
      writer.end(failure);
    }
  }

  private static List<?> decodeCall(long[] event) {
    try {
      return (List<?>) Decoder.item(event, Core.CALL, Decoder.CALL_DEPTH, Object.class);
    } catch (Refusal refusal) {
      throw refusal.in("the call");
    }
  }

  private static void answer(Object receiver, List<?> call, Writer writer) throws Throwable {
    String name = (String) call.get(1);
    List<?> arguments = (List<?>) call.get(2);
    switch ((String) call.get(0)) {
      case "publish" -> Sources.drive(invoke(receiver, name, arguments, writer), writer, null);
      case "call" -> {
        Object result = invoke(receiver, name, arguments, writer);
        reply(Members.namesConstructor(name) ? new Encoder.Opaque(result) : result, writer);
      }
      case "get" -> reply(Members.get(name), writer);
      case "fields" -> reply(Records.fieldsOf(receiver), writer);
      case "subscribe" -> subscribe(receiver, arguments.get(0), writer);
      case "extend" -> {
        ClassLoaders.extend(arguments);
        reply(null, writer);
      }
      case "collect" -> reply(new Encoder.Opaque(System.getProperties().remove(name)), writer);
      case "deposit" -> {
        System.getProperties().put(name, ((List<?>) arguments.get(0)).get(0));
        reply(null, writer);
      }
      default -> throw new UnsupportedOperationException("unknown call " + call.get(0));
    }
  }

  private static Object invoke(Object receiver, String name, List<?> arguments, Writer writer)
      throws Throwable {
    writer.interruptOnCancel(Thread.currentThread());
    try {
      return receiver == ROOT
          ? Members.callStatic(name, arguments)
          : Members.call(receiver, name, arguments);
    } finally {
      writer.interruptOnCancel(null);
    }
  }

  private static void reply(Object result, Writer writer) {
    writer.sendResult(result);
    writer.end(null);
  }

  /** The answer's one item accepts the subscriber, and it ends after the last callback. */
  private static void subscribe(Object receiver, Object source, Writer writer) {
    Flow.Subscriber<Object> subscriber = Publishers.toSubscriber(receiver);
    CorePublisher stream = (CorePublisher) Wrappers.installed.unwrap(source);
    writer.sendResult(null);
    Delivery delivery =
        new Delivery(stream.withType(Publishers.itemTypeOf(receiver.getClass())), 0);
    stream.ref().close();
    writer.onCancel(delivery::cancel);
    delivery.start(subscriber, writer);
  }
}
