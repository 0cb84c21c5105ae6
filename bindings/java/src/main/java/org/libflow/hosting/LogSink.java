package org.libflow.hosting;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.function.Consumer;

/** Takes Python's log records, each as its logger's name, its level and its text. */
public final class LogSink implements Consumer<List<Object>> {
  /** Python's numbers for them are 0, 10, 20 and so on. */
  private static final List<Level> LEVELS =
      List.of(Level.TRACE, Level.DEBUG, Level.INFO, Level.WARNING, Level.ERROR);

  /** The lowest level that a logger shows unless it is told otherwise, as Python numbers it. */
  public static int defaultLevel() {
    int index = 0;
    while (index < LEVELS.size() - 1 && !System.getLogger("python").isLoggable(LEVELS.get(index))) {
      index++;
    }
    return Math.max(10 * index, 1);
  }

  @Override
  public void accept(List<Object> record) {
    Level level =
        LEVELS.get((int) Math.max(Math.min((Long) record.get(1) / 10, LEVELS.size() - 1), 0));
    System.getLogger((String) record.get(0)).log(level, (String) record.get(2));
  }
}
