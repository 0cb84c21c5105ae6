package org.libflow;

import org.libflow.runtime.Ref;

/** An exception that Python raised. If it goes back to Python, it is the original object again. */
public final class PythonException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The Python class. */
  private final String typeName;

  /** The traceback, as Python prints it. */
  private final String traceback;

  final transient Ref origin;

  PythonException(String typeName, String message, String traceback, Throwable cause, Ref origin) {
    super(message, cause);
    this.typeName = typeName;
    this.traceback = traceback;
    this.origin = origin;
  }

  /** {@return the Python class, with its module unless it is built in} */
  public String typeName() {
    return typeName;
  }

  /** {@return the traceback, as Python prints it} */
  public String traceback() {
    return traceback;
  }

  /** Includes the traceback, so that a logged stack trace shows where Python was. */
  @Override
  public String toString() {
    return getClass().getName() + ": " + typeName + ": " + getMessage() + "\n" + traceback.strip();
  }
}
