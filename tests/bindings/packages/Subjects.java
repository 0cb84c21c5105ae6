import java.util.stream.Stream;

/** What the scenarios call in a JVM worker. */
public final class Subjects {
  private Subjects() {}

  /** Holds its input's error back until the reader has left. */
  public static Stream<String> passesOnLate(Stream<Object> items) {
    try {
      return Stream.of("read " + items.toList());
    } catch (RuntimeException error) {
      Runnable passOn =
          () -> {
            throw error;
          };
      return Stream.generate(() -> "failed").onClose(passOn);
    }
  }
}
