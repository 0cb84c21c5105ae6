package org.libflow.core;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the JNI shim, which finds the core beside itself, or already in the process. */
final class Shim {
  private static final boolean IS_MACOS = System.getProperty("os.name").startsWith("Mac");
  private static final String SHIM = System.mapLibraryName("flow_jni");
  private static final String CORE = IS_MACOS ? "libflow.1.dylib" : "libflow.so.1";

  static final String REMOVE_OTHER_CORE =
      "take any other " + CORE + " off " + (IS_MACOS ? "DYLD_LIBRARY_PATH" : "LD_LIBRARY_PATH");

  private static boolean loaded;

  private Shim() {}

  static synchronized void load() {
    if (loaded) {
      return;
    }
    String directory = System.getProperty("libflow.native.dir");
    if (directory == null) {
      loadFromJar();
    } else {
      System.load(new File(directory, SHIM).getAbsolutePath());
    }
    loaded = true;
  }

  /** A host that has the files on disk already saves the unpacking. */
  static synchronized void loadFrom(String directory) {
    if (!loaded && directory != null) {
      System.load(new File(directory, SHIM).getAbsolutePath());
      loaded = true;
    }
  }

  static void unpackCore(Path directory) throws IOException {
    unpack(nativesOfThisProcessor(), CORE, directory);
  }

  /** The jar has a folder for each system and processor. */
  private static String nativesOfThisProcessor() {
    String platform =
        (IS_MACOS ? "macos" : System.getProperty("os.name").toLowerCase(java.util.Locale.ROOT))
            + "-"
            + System.getProperty("os.arch").replace("amd64", "x86_64");
    String natives = "/org/libflow/native/" + platform + "/";
    if (Shim.class.getResource(natives + SHIM) == null) {
      throw new UnsatisfiedLinkError(
          "this libflow jar has no native library for "
              + platform
              + ". The jar in libflow's Maven repository serves Linux on x86-64 and aarch64. For"
              + " another processor, run `pip install .` in a clone on that machine, and use the"
              + " jar that `python -m libflow classpath` prints");
    }
    return natives;
  }

  private static void loadFromJar() {
    String natives = nativesOfThisProcessor();
    String parent = System.getProperty("libflow.tmpdir", System.getProperty("java.io.tmpdir"));
    try {
      unpackAndLoad(natives, Files.createTempDirectory(Path.of(parent), "libflow"));
    } catch (IOException | UnsatisfiedLinkError cause) {
      String remedy =
          cause.toString().contains("FLOW_1.") // the version of a symbol
              ? "That core is too old; use one release of libflow, and " + REMOVE_OTHER_CORE
              : "Set -Dlibflow.tmpdir to a folder that is writable and allows execution";
      UnsatisfiedLinkError failure =
          new UnsatisfiedLinkError(
              "cannot load libflow's native library from "
                  + parent
                  + " ("
                  + cause
                  + "). "
                  + remedy);
      failure.initCause(cause);
      throw failure;
    }
  }

  /** Each class loader needs a shim file of its own. The files can go once they are mapped. */
  private static void unpackAndLoad(String natives, Path directory) throws IOException {
    try {
      unpack(natives, CORE, directory);
      unpack(natives, SHIM, directory);
      System.load(directory.resolve(SHIM).toAbsolutePath().toString());
    } finally {
      Files.deleteIfExists(directory.resolve(CORE));
      Files.deleteIfExists(directory.resolve(SHIM));
      Files.deleteIfExists(directory);
    }
  }

  private static void unpack(String natives, String name, Path directory) throws IOException {
    try (InputStream in = Shim.class.getResourceAsStream(natives + name)) {
      Files.copy(in, directory.resolve(name));
    }
  }
}
