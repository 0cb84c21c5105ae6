package org.libflow;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.Flow;

/** Answers other runtimes' subscriptions to Java objects. docs/bindings.md has the calls. */
final class Service {
  /** Where an event holds its call. */
  static final int CALL_OFFSET = 4;

  /** The levels that a call wraps around its arguments. */
  static final int CALL_DEPTH = -2;

  /** Calls to this name static members. */
  private static final Service ROOT = new Service();

  /** Crosses by reference, whatever it is. */
  record Opaque(Object value) {}

  private Service() {}

  /** A host's launcher calls this by name, with the folder of the native libraries. */
  static void startAsGuest(String directory) {
    Library.loadFrom(directory);
    start();
  }

  static void start() {
    Library.load();
    Port.adoptContextLoader();
    try (Ref.Held root = new Ref.Held(Port.lend(ROOT, null))) {
      Core.allocated(Core.objectRegister(Core.utf8("jvm"), root.object()) == Core.OK ? 1 : 0);
    }
  }

  /** Takes {@code outlet}. */
  static void serve(Port.Loan loan, Outlet outlet, long[] event) {
    try {
      if (event == null) {
        Sources.drive(loan.value, outlet, loan.consumed);
      } else if (outlet.isOver()) {
        outlet.close();
      } else {
        answer(loan.value, decodeCall(event), outlet);
      }
    } catch (Throwable failure) {
      outlet.end(failure);
    }
  }

  private static List<?> decodeCall(long[] event) {
    try {
      return (List<?>) Decoder.item(event, CALL_OFFSET, CALL_DEPTH);
    } catch (Refusal refusal) {
      throw refusal.in("the call");
    }
  }

  private static void answer(Object receiver, List<?> call, Outlet outlet) throws Throwable {
    String name = (String) call.get(1);
    List<?> arguments = (List<?>) call.get(2);
    switch ((String) call.get(0)) {
      case "publish" -> Sources.drive(invoke(receiver, name, arguments, outlet), outlet, null);
      case "call" -> {
        Object result = invoke(receiver, name, arguments, outlet);
        reply(Members.namesConstructor(name) ? new Opaque(result) : result, outlet);
      }
      case "get" -> reply(Members.get(name), outlet);
      case "subscribe" -> subscribe(receiver, (Source<?>) arguments.get(0), outlet);
      case "extend" -> {
        Port.extendLoader(arguments);
        reply(null, outlet);
      }
      case "collect" -> reply(new Opaque(System.getProperties().remove(name)), outlet);
      case "deposit" -> {
        System.getProperties().put(name, ((List<?>) arguments.get(0)).get(0));
        reply(null, outlet);
      }
      default -> throw new UnsupportedOperationException("unknown call " + call.get(0));
    }
  }

  private static Object invoke(Object receiver, String name, List<?> arguments, Outlet outlet)
      throws Throwable {
    outlet.interruptOnCancel(Thread.currentThread());
    try {
      return receiver == ROOT
          ? Members.callStatic(name, arguments)
          : Members.call(receiver, name, arguments);
    } finally {
      outlet.interruptOnCancel(null);
    }
  }

  /** The list lets the result be null. */
  private static void reply(Object result, Outlet outlet) {
    if (outlet.awaitDemand()) {
      outlet.writeResult(Collections.singletonList(result));
    }
    outlet.end(null);
  }

  /** The answer's one item accepts the subscriber, and it ends after the last callback. */
  private static void subscribe(Object receiver, Source<?> source, Outlet outlet) {
    Flow.Subscriber<Object> subscriber = Publishers.toSubscriber(receiver);
    if (outlet.awaitDemand()) {
      outlet.writeResult(Collections.singletonList(null));
    }
    Delivery delivery =
        source.withType(Publishers.itemTypeOf(receiver.getClass())).open(subscriber);
    source.release();
    outlet.onCancel(delivery::cancel);
    delivery.start(outlet::endQuietly);
  }
}
