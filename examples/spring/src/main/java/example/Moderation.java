package example;

import java.util.Set;

/** A rule of the application's, which the Python model calls back to. */
public final class Moderation {
  private static final Set<String> BANNED = Set.of("darn", "heck");

  private Moderation() {}

  public static String mask(String token) {
    return BANNED.contains(token) ? "*".repeat(token.length()) : token;
  }
}
