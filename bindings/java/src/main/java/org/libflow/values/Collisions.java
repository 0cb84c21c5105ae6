package org.libflow.values;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Refuses keys that were chosen to share a hash code. A hash table copes with those only while all
 * of them have one comparable class; otherwise filling it takes quadratic time.
 */
final class Collisions {
  private static final int MAX_PER_HASH = 256;

  private final Map<Integer, Integer> counts = new HashMap<>();
  private final Class<?> ordered;

  /** Keys of the first one's class go uncounted, if a hash table can order them. */
  Collisions(Object first) {
    ordered = first instanceof String || first instanceof Long ? first.getClass() : null;
  }

  void admit(Object key) {
    boolean isOrdered = key != null && key.getClass() == ordered;
    if (!isOrdered && counts.merge(Objects.hashCode(key), 1, Integer::sum) > MAX_PER_HASH) {
      throw new Refusal("keys collide, as too many have the same hash; send a list of pairs");
    }
  }
}
