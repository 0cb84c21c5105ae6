package org.libflow;

import java.util.Objects;
import java.util.ServiceLoader;
import org.libflow.core.Core;
import org.libflow.core.Library;
import org.libflow.runtime.ClassLoaders;
import org.libflow.runtime.LentObject;
import org.libflow.runtime.Ref;
import org.libflow.values.Refusal;
import org.libflow.values.Wrappers.Foreign;

/**
 * An Arrow record batch or array that crosses with no copy. The {@code libflow-arrow} module turns
 * it into Arrow Java's types. Close it to give the memory back; emitting it hands it over.
 */
public final class ArrowBatch implements AutoCloseable {
  /** How the {@code libflow-arrow} module plugs in. Applications do not implement it. */
  public interface Adapter {
    /**
     * Adapts one of Arrow Java's values.
     *
     * @param value any object
     * @param handOver whether {@code value} gives up its memory, as an item does
     * @return a batch, or null if {@code value} is not one
     * @throws IllegalArgumentException if it is one that cannot cross
     */
    ArrowBatch toBatch(Object value, boolean handOver);

    /**
     * Adapts one of Arrow Java's sources.
     *
     * @param value any object
     * @return a stream of batches, or null if {@code value} is not one
     */
    java.util.stream.Stream<ArrowBatch> toStream(Object value);
  }

  private static final ClassValue<Boolean> IS_ARROW =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return type.getName().startsWith("org.apache.arrow.")
              || (type.getSuperclass() != null && get(type.getSuperclass()));
        }
      };

  private static volatile Adapter adapter;

  final Foreign core;

  ArrowBatch(Foreign core) {
    this.core = core;
  }

  /**
   * Shares structures of the Arrow C data interface.
   *
   * @param schema the address of an {@code ArrowSchema}
   * @param array the address of an {@code ArrowArray}
   * @param onRelease must release both; it runs once, when every holder has closed the batch
   * @return the batch
   */
  public static ArrowBatch share(long schema, long array, Runnable onRelease) {
    if (schema == 0 || array == 0) {
      throw new IllegalArgumentException("an Arrow batch needs the addresses of both structures");
    }
    Library.load();
    try (Ref.Held owner = LentObject.lend(Objects.requireNonNull(onRelease), onRelease)) {
      return new ArrowBatch(
          new Foreign(Core.arrowNew(schema, array, owner.object()), Foreign.ARROW));
    }
  }

  /**
   * Fills structures of the Arrow C data interface. They keep the memory until they are released.
   *
   * @param schema the address of an empty {@code ArrowSchema}
   * @param array the address of an empty {@code ArrowArray}
   */
  public void exportTo(long schema, long array) {
    try (Ref.Held batch = core.ref().hold()) {
      Core.allocated(Core.arrowExport(batch.object(), schema, array) == Core.OK ? 1 : 0);
    }
  }

  /** Lets the memory go; any later use throws. Closing twice is harmless. */
  @Override
  public void close() {
    core.ref().close();
  }

  static Object adaptValue(Object value, boolean handOver) {
    try {
      return adapts(value)
          ? Objects.requireNonNullElse(adapter.toBatch(value, handOver), value)
          : value;
    } catch (IllegalArgumentException unfit) {
      throw new Refusal(unfit.getMessage());
    }
  }

  static Object adaptSource(Object source) {
    return adapts(source) ? Objects.requireNonNullElse(adapter.toStream(source), source) : source;
  }

  private static boolean adapts(Object value) {
    if (!IS_ARROW.get(value.getClass())) {
      return false;
    }
    if (adapter == null) {
      adapter =
          ServiceLoader.load(Adapter.class, ClassLoaders.application()).findFirst().orElse(null);
    }
    return adapter != null;
  }
}
