package org.libflow;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;

/**
 * Streams and the exit hook outlive a class loader that a server discards, and a closed loader
 * finds no more classes. So under such a loader, libflow loads all of its own at the start.
 */
final class Preload {
  private Preload() {}

  static void ifDiscardable() {
    ClassLoader loader = Preload.class.getClassLoader();
    if (loader == ClassLoader.getSystemClassLoader()) {
      return;
    }
    try (InputStream list = Preload.class.getResourceAsStream("classes.txt")) {
      for (String name : new String(list.readAllBytes(), UTF_8).strip().split(";")) {
        load(name, loader);
      }
    } catch (IOException unreadable) {
      Streams.report(unreadable);
    }
  }

  private static void load(String name, ClassLoader loader) {
    try {
      Class.forName("org.libflow." + name, false, loader).getNestMembers();
    } catch (ClassNotFoundException unused) {
      // A tool that shrinks jars has found that nothing needs it.
    }
  }
}
