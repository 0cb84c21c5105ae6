package org.libflow;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Keyword arguments for Python. Pass them as the last argument of a call. Immutable. */
public final class Kwargs {
  final Map<String, Object> values = new LinkedHashMap<>();

  private Kwargs() {}

  /**
   * Names some arguments.
   *
   * @param name the first name
   * @param value its value, which may be null
   * @param more further names and values, in turn
   * @return the arguments
   */
  public static Kwargs of(String name, Object value, Object... more) {
    Kwargs kwargs = new Kwargs();
    kwargs.put(name, value);
    for (int i = 0; i < more.length; i += 2) {
      if (!(more[i] instanceof String next) || i + 1 == more.length) {
        throw new IllegalArgumentException("Kwargs takes a name and then a value, in pairs");
      }
      kwargs.put(next, more[i + 1]);
    }
    return kwargs;
  }

  /**
   * Names arguments from a map.
   *
   * @param values by name
   * @return the arguments
   */
  public static Kwargs of(Map<String, ?> values) {
    Kwargs kwargs = new Kwargs();
    values.forEach(kwargs::put);
    return kwargs;
  }

  private void put(String name, Object value) {
    if (values.containsKey(Objects.requireNonNull(name, "a keyword is null"))) {
      throw new IllegalArgumentException("keyword '" + name + "' is given twice");
    }
    values.put(name, value);
  }

  @Override
  public String toString() {
    return "Kwargs" + values;
  }
}
