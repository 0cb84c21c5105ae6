package org.libflow.hosting;

import org.libflow.calls.Server;
import org.libflow.calls.Session;
import org.libflow.runtime.ClassLoaders;
import org.libflow.runtime.Port;
import org.libflow.runtime.Ref;

/**
 * Lets a discarded class loader be collected, which libflow's threads and exit hook would prevent.
 * Nothing announces a loader's end, so this looks after each collection.
 */
public final class Unloading implements Runnable {
  private Unloading() {}

  public static void watch() {
    if (ClassLoaders.isDiscardable()) {
      Ref.CLEANER.register(new Object(), new Unloading());
    }
  }

  @Override
  public void run() {
    if (!ClassLoaders.isDiscarded() || Port.hasStreams()) {
      watch();
      return;
    }
    if (Server.isRegistered()) {
      Interpreter.replaceClassLoader();
    }
    Exit.uninstall();
    Session.cancelAll();
    Port.shut();
    Ref.closeAll();
  }
}
