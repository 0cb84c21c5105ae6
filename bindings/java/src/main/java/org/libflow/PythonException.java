package org.libflow;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.libflow.runtime.Ref;

/** An exception that Python raised. If it goes back to Python, it is the original object again. */
public final class PythonException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The Python class. */
  private final String typeName;

  /** The traceback, as Python prints it. */
  private final String traceback;

  /** Null in one that 1.0 has serialized. */
  private final LinkedHashMap<String, Object> attributes;

  final transient Ref origin;

  PythonException(
      String typeName,
      String message,
      String traceback,
      Map<String, Object> attributes,
      Throwable cause,
      Ref origin) {
    super(message, cause);
    this.typeName = typeName;
    this.traceback = traceback;
    this.attributes = new LinkedHashMap<>(attributes);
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

  /** {@return its public attributes that are numbers, text, booleans or {@code None}} */
  public Map<String, Object> attributes() {
    return attributes == null ? Map.of() : Collections.unmodifiableMap(attributes);
  }

  /** Includes the traceback, so that a logged stack trace shows where Python was. */
  @Override
  public String toString() {
    return getClass().getName() + ": " + typeName + ": " + getMessage() + "\n" + traceback.strip();
  }
}
