package bench;

import org.libflow.Python;

/** Takes a measurement with the JVM as the host. */
public final class Host {
  private Host() {}

  public static void main(String[] arguments) {
    Python.start().call("measure:main", (Object[]) arguments);
  }
}
