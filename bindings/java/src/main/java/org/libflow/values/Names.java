package org.libflow.values;

import java.util.Locale;

/** Python's names for Java's. */
public final class Names {
  private Names() {}

  /** {@code base_url_path}, for {@code baseURLPath}. */
  public static String snakeCase(String name) {
    return name.replaceAll("(?<=[a-z\\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_")
        .toLowerCase(Locale.ROOT);
  }
}
