package org.libflow.values;

import java.util.LinkedHashMap;
import java.util.Map;

/** Crosses as a map, without the cost of building one. */
public record Row(String[] labels, Object[] values) {
  public Map<String, Object> toMap() {
    Map<String, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < labels.length; i++) {
      map.put(labels[i], values[i]);
    }
    return map;
  }
}
