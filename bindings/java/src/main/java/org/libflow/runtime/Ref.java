package org.libflow.runtime;

import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.libflow.core.Core;

/** One reference to a core object, dropped on close or else when it is collected. */
public final class Ref {
  public static final Cleaner CLEANER = Cleaner.create();

  /** What most streams have one of. It holds no more than the objects that it was made from. */
  public static final String PUBLISHER = "publisher";

  /** Null unless the class loader may be discarded, which an open one in a static would prevent. */
  private static final Set<Ref> ALL =
      ClassLoaders.isDiscardable()
          ? Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()))
          : null;

  private record Release(long object) implements Runnable {
    @Override
    public void run() {
      Core.objectRelease(object);
    }
  }

  private final String what;
  private final Cleaner.Cleanable cleanable;
  private long object;

  /** Takes the reference. */
  public Ref(long object, String what) {
    this.object = Core.allocated(object);
    this.what = what;
    this.cleanable = releaseWith(this, object);
    if (ALL != null) {
      ALL.add(this);
    }
    if (!what.equals(PUBLISHER)) {
      MemoryPressure.check();
    }
  }

  public static void closeAll() {
    new ArrayList<>(ALL).forEach(Ref::close);
  }

  /** Takes the reference, and drops it once {@code holder} is unreachable. */
  public static Cleaner.Cleanable releaseWith(Object holder, long object) {
    return CLEANER.register(holder, new Release(object));
  }

  /** A reference of the caller's own, so that a close cannot free what it is using. */
  public synchronized Held hold() {
    if (object == 0) {
      throw new IllegalStateException("this " + what + " is closed");
    }
    return new Held(Core.objectRetain(object));
  }

  public void close() {
    synchronized (this) {
      object = 0;
    }
    cleanable.clean();
  }

  /** A reference for the length of a try block. */
  public record Held(long object) implements AutoCloseable {
    @Override
    public void close() {
      Core.objectRelease(object);
    }
  }
}
