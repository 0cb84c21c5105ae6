package org.libflow;

import java.util.ArrayDeque;
import java.util.Deque;

/** A value that cannot cross or convert. It gathers its place as it passes up through the value. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int MAX_STEPS_SHOWN = 8;

  private final transient Deque<String> path = new ArrayDeque<>();

  Refusal(String reason) {
    super(reason, null, false, false);
  }

  Refusal at(Object key) {
    path.addFirst(key instanceof String ? "['" + key + "']" : "[" + key + "]");
    return this;
  }

  /** Such as "item 41, at ['user']['name']: lone surrogate". */
  String describe(String subject) {
    StringBuilder text = new StringBuilder(subject).append(path.isEmpty() ? "" : ", at ");
    path.stream().limit(MAX_STEPS_SHOWN).forEach(text::append);
    return text + (path.size() > MAX_STEPS_SHOWN ? "...: " : ": ") + getMessage();
  }

  /** Leaves out the list that a result travels in. */
  IllegalArgumentException inResult() {
    path.pollFirst();
    return in("the result");
  }

  IllegalArgumentException in(String subject) {
    return new IllegalArgumentException(describe(subject));
  }
}
