package org.libflow.core;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/** Loads the native libraries, and checks that they are of the jar's release. */
public final class Library {
  private static final String RELEASE = releaseOfJar();

  private static volatile String coreRelease;

  private Library() {}

  /** The check takes no lock, because it waits for any other thread that is initializing Core. */
  public static void load() {
    Shim.load();
    if (coreRelease == null) {
      coreRelease = releaseOfCore();
    }
    // The process may have loaded its core from a wheel, or from another jar.
    if (!RELEASE.equals(coreRelease)) {
      throw new UnsatisfiedLinkError(
          "the libflow jar is release "
              + RELEASE
              + ", but this process has loaded libflow "
              + coreRelease
              + "; use the same release of the wheel and the jar, and "
              + Shim.REMOVE_OTHER_CORE);
    }
  }

  /** Uses the libraries in {@code directory}, unless it is null, which saves unpacking them. */
  public static void loadFrom(String directory) {
    Shim.loadFrom(directory);
  }

  /** This is the first native call. JNI binds it by the name of its class. */
  private static String releaseOfCore() {
    try {
      return Core.string(Core.version());
    } catch (UnsatisfiedLinkError unbound) {
      throw new UnsatisfiedLinkError(
          unbound.getMessage()
              + " is not in libflow's native library; do not relocate its classes");
    }
  }

  private static String releaseOfJar() {
    try (InputStream in = Library.class.getResourceAsStream("release.txt")) {
      return in == null ? "unknown" : new String(in.readAllBytes(), StandardCharsets.UTF_8).strip();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
