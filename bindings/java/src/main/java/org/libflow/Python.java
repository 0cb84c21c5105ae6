package org.libflow;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.libflow.hosting.Interpreter;

/**
 * The process's one Python interpreter. A target names a function as {@code "module:function"}.
 *
 * <pre>{@code
 * Python python = Python.start();
 * Flow.Publisher<String> tokens = python.publisher(String.class, "model:generate", prompt);
 * }</pre>
 */
public final class Python {
  private final PythonObject root;

  private Python(PythonObject root) {
    this.root = root;
  }

  /**
   * Starts the interpreter that {@code LIBFLOW_PYTHON} names, else that of {@code VIRTUAL_ENV},
   * else {@code python3} on the {@code PATH}. If Python is running already, joins it.
   *
   * @return the interpreter
   * @throws IllegalStateException if it cannot start, saying how to mend that
   */
  public static Python start() {
    return builder().start();
  }

  /** {@return a way to choose the interpreter and its module path} */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Publishes what a function yields or returns: a generator, an async generator or any iterable.
   * This does not wait for Python, so a wrong target is an error signal.
   *
   * @param <T> the type of the items
   * @param type what each item is converted to; {@code Object.class} leaves it alone
   * @param target such as {@code "model:generate"}
   * @param arguments any values or publishers, and then perhaps {@link Kwargs}
   * @return a publisher that calls the function once for each subscription
   */
  public <T> Source<T> publisher(Class<T> type, String target, Object... arguments) {
    return root.publisher(type, target, arguments);
  }

  /**
   * Makes a processor of a generator function, whose first argument is a reader of the input.
   *
   * @param <I> the type of the items that go in
   * @param <O> the type of the items that come out
   * @param type what each item that comes out is converted to
   * @param target such as {@code "model:score"}
   * @param arguments those that follow the reader
   * @return a processor for one use
   */
  public <I, O> Stage<I, O> processor(Class<O> type, String target, Object... arguments) {
    return root.processor(type, target, arguments);
  }

  /**
   * Calls a function on a Python thread and waits for it; a coroutine is run to its end.
   *
   * @param target such as {@code "model:load"}
   * @param arguments any values or publishers, and then perhaps {@link Kwargs}
   * @return its result, converted as an item is, or null for {@code None}
   * @throws PythonException if it raises
   * @throws java.util.concurrent.CancellationException if this thread is interrupted
   */
  public Object call(String target, Object... arguments) {
    return root.call(target, arguments);
  }

  /** Chooses the interpreter. */
  public static final class Builder {
    private final List<String> path = new ArrayList<>();
    private Path executable;

    private Builder() {}

    /**
     * Chooses the interpreter, which needs the {@code libflow} package.
     *
     * @param executable such as a virtual environment's {@code bin/python}
     * @return this
     */
    public Builder executable(Path executable) {
      this.executable = Objects.requireNonNull(executable).toAbsolutePath();
      return this;
    }

    /**
     * Adds to the front of {@code sys.path}.
     *
     * @param directories where your modules are
     * @return this
     * @throws IllegalArgumentException if one does not exist
     */
    public Builder path(Path... directories) {
      for (Path directory : directories) {
        if (Files.notExists(directory)) {
          throw new IllegalArgumentException(
              directory.toAbsolutePath()
                  + " does not exist; name the folder of your Python modules");
        }
        path.add(directory.toAbsolutePath().toString());
      }
      return this;
    }

    /**
     * Starts the interpreter, or joins it if it is running.
     *
     * @return the interpreter
     * @throws IllegalStateException if it cannot start, or another one is running
     */
    public Python start() {
      Service.start();
      return new Python(new PythonObject(Interpreter.start(executable, path)));
    }
  }
}
