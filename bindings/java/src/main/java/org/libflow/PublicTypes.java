package org.libflow;

import java.lang.reflect.Type;
import java.util.Map;
import org.libflow.calls.Adapters;
import org.libflow.calls.Caller;
import org.libflow.runtime.Ref;
import org.libflow.values.TensorData;
import org.libflow.values.Wrappers;

/** Hands the public types to the layers below them. */
final class PublicTypes extends Wrappers {
  static final PublicTypes INSTANCE = new PublicTypes();

  @Override
  public Object wrap(Object inner) {
    if (inner instanceof Foreign object) {
      return object.isArrow() ? new ArrowBatch(object) : new PythonObject(object, Caller.PLAIN);
    }
    return inner instanceof TensorData data
        ? new Tensor(data)
        : new Source<>((CorePublisher) inner);
  }

  @Override
  public Object unwrap(Object value) {
    if (value instanceof PythonException exception) {
      return exception.origin == null ? value : exception.origin;
    }
    return value instanceof Source<?> source
        ? source.core
        : value instanceof Tensor tensor
            ? tensor.data
            : value instanceof PythonObject object
                ? object.core
                : value instanceof ArrowBatch batch
                    ? batch.core
                    : value instanceof Kwargs named ? new Keywords(named.values) : value;
  }

  @Override
  public Throwable exception(
      String type,
      String message,
      String trace,
      Map<String, Object> attributes,
      Throwable cause,
      Ref origin) {
    return origin == null
        ? new StreamException(message).initCause(cause)
        : new PythonException(type, message, trace, attributes, cause, origin);
  }

  @Override
  public Throwable workerLost(String message, Throwable cause) {
    return new WorkerLostException(message, cause);
  }

  @Override
  public String pathOf(Object value) {
    return value instanceof PythonObject object && object.core.type().startsWith("python:pathlib.")
        ? (String) object.call("__fspath__")
        : null;
  }

  @Override
  public Object implement(Object value, Type type) {
    return Adapters.adapt(value, type);
  }

  @Override
  public Object adaptValue(Object value, boolean handOver) {
    return ArrowBatch.adaptValue(value, handOver);
  }

  @Override
  public Object adaptSource(Object source) {
    return ArrowBatch.adaptSource(source);
  }
}
