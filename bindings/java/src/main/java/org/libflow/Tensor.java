package org.libflow;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.libflow.core.Library;
import org.libflow.values.Encoder;
import org.libflow.values.TensorData;

/**
 * A numeric array with a shape, in row-major order.
 *
 * <p>A snapshot lives on the heap, and closing it is optional. A shared tensor is its producer's
 * memory: close it to give that back. Emitting a shared tensor hands it over, and so closes it.
 */
public final class Tensor implements AutoCloseable {
  /** The type of the elements. */
  public enum DType {
    /** One byte, 0 or 1. */
    BOOL,
    /** As {@code byte}. */
    INT8,
    /** As {@code short}. */
    INT16,
    /** As {@code int}. */
    INT32,
    /** As {@code long}. */
    INT64,
    /** Unsigned, of one byte. */
    UINT8,
    /** Unsigned, of two bytes. */
    UINT16,
    /** Unsigned, of four bytes. */
    UINT32,
    /** Unsigned, of eight bytes. */
    UINT64,
    /** IEEE 754 half precision. */
    FLOAT16,
    /** As {@code float}. */
    FLOAT32,
    /** As {@code double}. */
    FLOAT64
  }

  final TensorData data;

  Tensor(TensorData data) {
    this.data = data;
  }

  /**
   * Copies a primitive array.
   *
   * @param array a {@code boolean[]}, {@code byte[]}, {@code short[]}, {@code int[]}, {@code
   *     long[]}, {@code float[]} or {@code double[]}
   * @param shape the length of each axis; none means one axis
   * @return a snapshot
   */
  public static Tensor of(Object array, long... shape) {
    TensorData flat = TensorData.ofArray(array);
    return new Tensor(shape.length == 0 ? flat : flat.reshaped(shape));
  }

  /**
   * Copies the remaining bytes of a buffer, as elements in native byte order.
   *
   * @param dtype the type of the elements
   * @param bytes their bytes
   * @param shape the length of each axis
   * @return a snapshot
   */
  public static Tensor ofBytes(DType dtype, ByteBuffer bytes, long... shape) {
    return new Tensor(TensorData.of(element(dtype), (byte[]) Encoder.simplify(bytes), shape));
  }

  /**
   * Shares the remaining bytes of a direct buffer, as one axis of {@link DType#UINT8}.
   *
   * @param direct the memory, which must not change until {@code onRelease} runs
   * @param onRelease runs once, on a thread of libflow's, when every holder has closed it
   * @return a shared tensor
   */
  public static Tensor share(ByteBuffer direct, Runnable onRelease) {
    return share(direct, onRelease, DType.UINT8, direct.remaining());
  }

  /**
   * Shares the remaining bytes of a direct buffer, as elements in native byte order.
   *
   * @param direct the memory, which must not change until {@code onRelease} runs
   * @param onRelease runs once, on a thread of libflow's, when every holder has closed it
   * @param dtype the type of the elements
   * @param shape the length of each axis
   * @return a shared tensor
   */
  public static Tensor share(ByteBuffer direct, Runnable onRelease, DType dtype, long... shape) {
    if (!direct.isDirect()) {
      throw new IllegalArgumentException(
          "a heap buffer cannot be shared; use ByteBuffer.allocateDirect, or Tensor.ofBytes");
    }
    Library.load();
    Objects.requireNonNull(onRelease);
    return new Tensor(TensorData.share(direct.slice(), onRelease, element(dtype), shape));
  }

  private static TensorData.Element element(DType dtype) {
    return TensorData.Element.values()[dtype.ordinal()];
  }

  /** {@return the type of the elements} */
  public DType dtype() {
    return DType.values()[data.dtype.ordinal()];
  }

  /** {@return the length of each axis} */
  public long[] shape() {
    return data.shape.clone();
  }

  /** {@return whether this is its producer's memory, rather than a snapshot} */
  public boolean isShared() {
    return data.isShared();
  }

  /** {@return where a shared tensor's memory is, for native code to use until it is closed} */
  public long address() {
    return data.address();
  }

  /**
   * Reads one element, in place.
   *
   * @param index counted in row-major order
   * @return a {@code Long} (the bits, for a large {@code UINT64}), or a {@code Double}
   */
  public Number get(int index) {
    return data.get(index);
  }

  /**
   * Copies the elements out.
   *
   * @param <A> the array's type
   * @param type the primitive array of the dtype, such as {@code float[].class}; {@code
   *     byte[].class} gives the raw bytes of any
   * @return a flat array
   */
  public <A> A toArray(Class<A> type) {
    return type.cast(data.toArray(type));
  }

  /**
   * Gives the bytes with no copy. A buffer cannot be revoked, so for a shared tensor it keeps the
   * memory until it is garbage collected, even past {@link #close}.
   *
   * @return a view in native byte order
   */
  public ByteBuffer buffer() {
    return data.buffer();
  }

  /** Lets the memory go; any later use throws. Closing twice is harmless. */
  @Override
  public void close() {
    data.close();
  }

  @Override
  public String toString() {
    return "Tensor(" + dtype() + ", " + Arrays.toString(shape()) + (isShared() ? ", shared)" : ")");
  }
}
