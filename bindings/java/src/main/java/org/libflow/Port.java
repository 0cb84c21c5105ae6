package org.libflow;

import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * This binding's port, the tokens by which the core names Java objects, and the elastic pool that
 * takes its events. Any event may run user code that blocks, so the pool grows when it stalls.
 *
 * <p>Lambdas are avoided on the way to the first item, as linking one costs tens of milliseconds.
 */
final class Port {
  interface Listener {
    void onEvent(int kind);
  }

  /** A Java object that the core holds. */
  static final class Loan {
    final Object value;
    final Runnable onRelease;
    final AtomicBoolean consumed = new AtomicBoolean();

    Loan(Object value, Runnable onRelease) {
      this.value = value;
      this.onRelease = onRelease;
    }
  }

  static final long HANDLE = Core.allocated(Core.portNew());

  private static final long PATIENCE = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long IDLE_LIFE = TimeUnit.SECONDS.toNanos(10);
  private static final int RESIDENT_WORKERS = 2;

  private static final ConcurrentHashMap<Long, Object> tokens = new ConcurrentHashMap<>();
  private static final AtomicLong lastToken = new AtomicLong();
  private static final AtomicLong lastWorker = new AtomicLong();

  /** The application's, for resolving class names and for the code that workers run. */
  static volatile ClassLoader loader = Port.class.getClassLoader();

  static {
    Preload.ifDiscardable();
    for (int i = 0; i < RESIDENT_WORKERS; i++) {
      new Worker(Core.FOREVER).start();
    }
    new Supervisor().start();
    Exit.install();
  }

  private Port() {}

  /** Unless it is a parent of the present one, which sees all that it does and more. */
  static synchronized void adoptContextLoader() {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    ClassLoader known = loader;
    while (known != null && known != context) {
      known = known.getParent();
    }
    if (known != context) {
      loader = context;
    }
  }

  static synchronized void extendLoader(List<?> paths) throws MalformedURLException {
    URL[] urls = new URL[paths.size()];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = new File((String) paths.get(i)).toURI().toURL();
    }
    loader = new URLClassLoader(urls, loader);
  }

  static long register(Object target) {
    long token = lastToken.incrementAndGet();
    tokens.put(token, target);
    return token;
  }

  static void unregister(long token) {
    tokens.remove(token);
  }

  /** A new reference to a core object that stands for {@code value}. */
  static long lend(Object value, Runnable onRelease) {
    long token = register(new Loan(value, onRelease));
    long object = Core.objectLend(HANDLE, token, Core.utf8("java:" + value.getClass().getName()));
    if (object == 0) {
      unregister(token);
    }
    return Core.allocated(object);
  }

  /** The value that {@code object} stands for, or null if it is not one of ours. */
  static Object reclaim(long object) {
    long token = Core.objectToken(object, HANDLE);
    return token == 0 ? null : ((Loan) tokens.get(token)).value;
  }

  private static void dispatch(long[] event) {
    int kind = (int) event[0];
    if (kind == Core.SUBSCRIBE) {
      Service.serve(
          (Loan) tokens.get(event[1]), new Outlet(event[2]), event[3] == 0 ? null : event);
    } else if (kind == Core.RELEASE) {
      Loan loan = (Loan) tokens.remove(event[1]);
      if (loan.onRelease != null) {
        loan.onRelease.run();
      }
    } else if (kind == Core.ERROR) {
      try (Ref.Held error = new Ref.Held(Core.allocated(event[2]))) {
        Errors.reportUnheard(Errors.fromCore(error));
      }
    } else if (tokens.get(event[1]) instanceof Listener listener) {
      listener.onEvent(kind);
    }
  }

  private abstract static class Daemon extends Thread {
    Daemon(String name) {
      super(null, null, name, 0, false);
      setDaemon(true);
    }
  }

  private static final class Worker extends Daemon {
    private final long idleLife;

    Worker(long idleLife) {
      super("libflow-" + lastWorker.incrementAndGet());
      this.idleLife = idleLife;
    }

    @Override
    public void run() {
      long[] event = new long[Service.CALL_OFFSET + Core.ITEM_WORDS];
      while (Core.portTake(HANDLE, event, idleLife) == Core.OK) {
        try {
          setContextClassLoader(loader);
          dispatch(event);
        } catch (Throwable failure) {
          Streams.report(failure);
        }
        Thread.interrupted(); // one stream's interrupt must not reach the next
      }
    }
  }

  private static final class Supervisor extends Daemon {
    Supervisor() {
      super("libflow-pool");
    }

    @Override
    public void run() {
      long patience = PATIENCE;
      while (Core.portWaitStalled(HANDLE, patience) == Core.OK) {
        try {
          new Worker(IDLE_LIFE).start();
          patience = PATIENCE;
        } catch (OutOfMemoryError noThread) {
          Streams.report(noThread);
          patience = IDLE_LIFE;
        }
      }
    }
  }
}
