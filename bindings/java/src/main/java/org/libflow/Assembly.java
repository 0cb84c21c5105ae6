package org.libflow;

import java.lang.reflect.Type;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.libflow.calls.Caller;
import org.libflow.core.Core;
import org.libflow.hosting.Subscriptions;
import org.libflow.reflect.Types;
import org.libflow.runtime.Ref;
import org.libflow.runtime.UpperLayers;
import org.libflow.streams.BlockingReader;
import org.libflow.values.Errors;
import org.libflow.values.TensorData;
import org.libflow.values.Wrappers.CorePublisher;
import org.libflow.values.Wrappers.Foreign;
import org.libflow.values.Wrappers.Keywords;

/** Gives the lower layers the public types and the modules. */
final class Assembly extends UpperLayers {
  static final Assembly INSTANCE = new Assembly();

  private Assembly() {}

  @Override
  public void serve(Object value, AtomicBoolean isUsed, long[] event) {
    Subscriptions.serve(value, isUsed, event, Modules.CALL_SERVER);
  }

  @Override
  public Object wrap(Object inner) {
    if (inner instanceof Foreign object) {
      return object.isArrow()
          ? new ArrowBatch(object)
          : new PythonObject(object, Caller.ofDecodedItem());
    }
    return inner instanceof TensorData data
        ? new Tensor(data)
        : new Source<>((CorePublisher) inner);
  }

  @Override
  public Object unwrap(Object value) {
    if (value instanceof PythonException exception) {
      return exception.origin == null ? value : exception.origin;
    } else if (value instanceof WorkerLostException lost) {
      return lost.origin == null ? value : lost.origin;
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
      Map<?, ?> details,
      long index,
      Throwable cause,
      long error) {
    Ref origin = new Ref(Core.objectRetain(error), "error");
    return new PythonException(type, message, trace, details, index, cause, origin);
  }

  @Override
  public Throwable nativeError(int code, String message, Throwable cause, long error) {
    return switch (code) {
      case Core.ELOST ->
          new WorkerLostException(
              message, cause, new Ref(Core.objectRetain(error), Ref.NATIVE_ERROR));
      case Core.EOVERLOADED -> new OverloadedException(message).initCause(cause);
      case Core.ESHUTDOWN -> new ShutdownException(message).initCause(cause);
      default -> new StreamException(message).initCause(cause);
    };
  }

  @Override
  public boolean isOfOtherRuntime(Throwable error) {
    return error instanceof PythonException exception
        && exception.origin != null
        && !Errors.originTypeOf(exception.origin).matches("(python|java):.*");
  }

  @Override
  public String pathOf(Object value) {
    return value instanceof PythonObject object && object.core.type().startsWith("python:pathlib.")
        ? (String) object.call("__fspath__")
        : null;
  }

  @Override
  public Object implement(Object value, Type type) {
    if (value instanceof Source<?> source) {
      return BlockingReader.open(source.core.withType(Types.argumentOf(type, 0)));
    }
    return Modules.CALL_SERVER.adapt(value, type);
  }

  @Override
  public Object adaptValue(Object value, boolean handOver) {
    return ArrowBatch.adaptValue(value, handOver);
  }

  @Override
  public Object adaptSource(Object source) throws Exception {
    Object adapted = ArrowBatch.adaptSource(source);
    return adapted != source
        ? adapted
        : Objects.requireNonNullElse(AdapterServices.toIterator(source), source);
  }

  @Override
  public Object toValue(Object object) {
    return unwrap(object) == object ? AdapterServices.toValue(object) : object;
  }

  @Override
  public Map<String, Object> attributesOf(Exception exception) {
    return AdapterServices.attributesOf(exception);
  }

  @Override
  public void onClassLoader(ClassLoader added) throws Exception {
    AdapterServices.onClassLoader(added);
  }

  @Override
  public Runnable cancelOf(Object iterator) {
    return iterator instanceof CancellableIterator<?> cancellable ? cancellable::cancel : null;
  }
}
