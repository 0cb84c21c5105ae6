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
import org.libflow.values.Coercion;
import org.libflow.values.Decoder;
import org.libflow.values.Encoder;
import org.libflow.values.Publishers;
import org.libflow.values.Records;
import org.libflow.values.Refusal;
import org.libflow.values.Wrappers;
import org.libflow.values.Wrappers.CorePublisher;

/** Answers other runtimes' subscriptions to Java objects. */
public final class Server implements LentObject.Handler, Session.Handler {
  /** Calls to this name static members. */
  public static final Server ROOT = new Server();

  static {
    Session.handler = ROOT;
  }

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
        publish(target, writer);
      } else {
        serve(target, Call.of(decodeCall(event)), writer);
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

  private static void publish(LentObject target, Writer writer) throws Exception {
    Cleanups.await(target.value, List.of(), writer);
    Sources.drive(target.value, writer, target.isUsed);
  }

  private void serve(LentObject target, Call call, Writer writer) throws Throwable {
    Object receiver = target.value == ROOT ? null : target.value;
    if (call.options().get("select") instanceof List<?> names) {
      writer.transform(new Selection(names));
    }
    if (call.options().containsKey("enums")) {
      writer.keepEnums();
    }
    if (call.operation().equals("publish")) {
      Cleanups.await(receiver, call.arguments(), writer);
    }
    if (writer.isOver()) {
      writer.close();
      return;
    }
    switch (call.operation()) {
      case "itself" -> publish(target, writer);
      case "publish" -> Sources.drive(interruptibly(receiver, call, writer), writer, null);
      case "subscribe" -> subscribe(receiver, call.arguments().get(0), writer);
      case "session" ->
          Session.serve((CorePublisher) Wrappers.installed.unwrap(call.arguments().get(0)), writer);
      default -> {
        writer.sendResult(interruptibly(receiver, call, writer));
        writer.end(null);
      }
    }
  }

  private Object interruptibly(Object receiver, Call call, Writer writer) throws Throwable {
    writer.interruptOnCancel(Thread.currentThread());
    try {
      return call.operation().equals("publish")
          ? Members.call(receiver, call)
          : answer(receiver, call);
    } finally {
      writer.interruptOnCancel(null);
    }
  }

  /** The operations that have one result. */
  @Override
  public Object answer(Object receiver, Call call) throws Throwable {
    String name = call.name();
    Cleanups.await(receiver, call.arguments(), null);
    return switch (call.operation()) {
      case "call" -> {
        Object result = Members.call(receiver, call);
        yield Members.namesConstructor(name) ? new Encoder.Opaque(result) : result;
      }
      case "load" -> new Encoder.Opaque(loaded(Members.call(receiver, call), name));
      case "get" -> Members.get(receiver, name);
      case "cast" -> cast(call.arguments().get(0), ClassLoaders.find(name));
      case "fields" -> Records.fieldsOf(receiver);
      case "members" -> Members.namesOf(receiver);
      case "closeable" -> receiver instanceof AutoCloseable;
      case "extend" -> {
        ClassLoaders.extend(call.arguments());
        yield null;
      }
      case "collect" -> new Encoder.Opaque(System.getProperties().remove(name));
      case "deposit" ->
          System.getProperties().put(name, ((List<?>) call.arguments().get(0)).get(0));
      default ->
          throw new UnsupportedOperationException("a JVM does not serve " + call.operation());
    };
  }

  private static Object loaded(Object result, String name) {
    if (result == null) {
      throw new IllegalArgumentException(name + " returned null; a load must return an object");
    }
    return result;
  }

  private static Object cast(Object value, Class<?> type) {
    try {
      Object converted = Coercion.to(value, type);
      return converted == null ? null : new Encoder.Opaque(converted);
    } catch (Refusal refusal) {
      throw refusal.in("the value");
    }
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
