package org.libflow.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;

/** The application's class loader, and libflow's own. */
public final class ClassLoaders {
  private static volatile ClassLoader loader = ClassLoaders.class.getClassLoader();

  private ClassLoaders() {}

  /** For resolving class names, and for the code that the pool runs. */
  public static ClassLoader application() {
    return loader;
  }

  /** Unless it is a parent of the present one, which sees all that it does and more. */
  public static synchronized void adoptContextLoader() {
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    ClassLoader known = loader;
    while (known != null && known != context) {
      known = known.getParent();
    }
    if (known != context) {
      loader = context;
    }
  }

  public static synchronized void extend(List<?> paths) throws MalformedURLException {
    URL[] urls = new URL[paths.size()];
    for (int i = 0; i < urls.length; i++) {
      urls[i] = new File((String) paths.get(i)).toURI().toURL();
    }
    loader = new URLClassLoader(urls, loader);
  }

  /**
   * Streams and the exit hook outlive a class loader that a server discards, and a closed loader
   * finds no more classes. So under such a loader, libflow loads all of its own at the start.
   */
  static void preloadIfDiscardable() {
    ClassLoader own = ClassLoaders.class.getClassLoader();
    if (own == ClassLoader.getSystemClassLoader()) {
      return;
    }
    try (InputStream list = ClassLoaders.class.getResourceAsStream("classes.txt")) {
      for (String name : new String(list.readAllBytes(), UTF_8).strip().split(";")) {
        load(name, own);
      }
    } catch (IOException unreadable) {
      ErrorHook.report(unreadable);
    }
  }

  private static void load(String name, ClassLoader own) {
    try {
      Class.forName(name, false, own).getNestMembers();
    } catch (ClassNotFoundException unused) {
      // A tool that shrinks jars has found that nothing needs it.
    }
  }
}
