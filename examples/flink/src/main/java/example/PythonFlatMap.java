package example;

import java.util.stream.Stream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.util.Collector;
import org.libflow.Python;

/**
 * Emits what a Python generator yields for each record, from a worker of the subtask's own.
 *
 * <p>A record is finished before the next one or a checkpoint begins, so there is no state to save.
 */
public final class PythonFlatMap<T, R> extends RichFlatMapFunction<T, R> {
  private static final long serialVersionUID = 1;

  private final Class<R> type;
  private final String generator;
  private transient Python python;

  public PythonFlatMap(Class<R> type, String generator) {
    this.type = type;
    this.generator = generator;
  }

  @Override
  public void open(OpenContext context) {
    python = Python.builder().resources("python").workers(1).start();
  }

  @Override
  public void flatMap(T record, Collector<R> out) {
    // Backpressure blocks collect. A cancel interrupts this thread, and a lost worker throws.
    try (Stream<R> results = python.publisher(type, generator, record).stream()) {
      results.forEach(out::collect);
    }
  }

  @Override
  public void close() {
    if (python != null) {
      python.close();
    }
  }
}
