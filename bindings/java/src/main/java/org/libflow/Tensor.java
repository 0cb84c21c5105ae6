package org.libflow;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;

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
    BOOL(1),
    /** As {@code byte}. */
    INT8(1),
    /** As {@code short}. */
    INT16(2),
    /** As {@code int}. */
    INT32(4),
    /** As {@code long}. */
    INT64(8),
    /** Unsigned, of one byte. */
    UINT8(1),
    /** Unsigned, of two bytes. */
    UINT16(2),
    /** Unsigned, of four bytes. */
    UINT32(4),
    /** Unsigned, of eight bytes. */
    UINT64(8),
    /** IEEE 754 half precision. */
    FLOAT16(2),
    /** As {@code float}. */
    FLOAT32(4),
    /** As {@code double}. */
    FLOAT64(8);

    final int width;

    DType(int width) {
      this.width = width;
    }
  }

  private final DType dtype;
  private final long[] shape;
  private final Ref shared;
  private ByteBuffer data;

  /** Set once an array has taken its place in an item. */
  boolean replaced;

  Tensor(DType dtype, long[] shape, ByteBuffer data, Ref shared) {
    this.dtype = dtype;
    this.shape = shape;
    this.data = data.order(ByteOrder.nativeOrder());
    this.shared = shared;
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
    Tensor flat = Tensors.ofArray(array);
    return shape.length == 0
        ? flat
        : new Tensor(flat.dtype, Tensors.checked(shape, flat.dtype, flat.data), flat.data, null);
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
    ByteBuffer copy = ByteBuffer.wrap((byte[]) Encoder.simplify(bytes));
    return new Tensor(dtype, Tensors.checked(shape, dtype, copy), copy, null);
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
    ByteBuffer data = direct.slice();
    long[] axes = Tensors.checked(shape, dtype, data);
    try (Ref.Held owner = new Ref.Held(Port.lend(data, Objects.requireNonNull(onRelease)))) {
      long object =
          Core.tensorShare(
              Core.addressOf(data),
              data.remaining(),
              dtype.ordinal(),
              axes,
              data.isReadOnly(),
              owner.object());
      return new Tensor(dtype, axes, data, new Ref(object, "Tensor"));
    }
  }

  /** {@return the type of the elements} */
  public DType dtype() {
    return dtype;
  }

  /** {@return the length of each axis} */
  public long[] shape() {
    return shape.clone();
  }

  /** {@return whether this is its producer's memory, rather than a snapshot} */
  public boolean isShared() {
    return shared != null;
  }

  /** {@return where a shared tensor's memory is, for native code to use until it is closed} */
  public synchronized long address() {
    if (shared == null) {
      throw new IllegalStateException("a snapshot lives on the heap and has no address");
    }
    return Core.addressOf(open());
  }

  /**
   * Reads one element, in place.
   *
   * @param index counted in row-major order
   * @return a {@code Long} (the bits, for a large {@code UINT64}), or a {@code Double}
   */
  public synchronized Number get(int index) {
    ByteBuffer bytes = open();
    int at = Objects.checkIndex(index, bytes.limit() / dtype.width) * dtype.width;
    try {
      return switch (dtype) {
        case BOOL, UINT8 -> Long.valueOf(bytes.get(at) & 0xFF);
        case INT8 -> Long.valueOf(bytes.get(at));
        case INT16 -> Long.valueOf(bytes.getShort(at));
        case UINT16 -> Long.valueOf(bytes.getChar(at));
        case INT32 -> Long.valueOf(bytes.getInt(at));
        case UINT32 -> Long.valueOf(Integer.toUnsignedLong(bytes.getInt(at)));
        case INT64, UINT64 -> Long.valueOf(bytes.getLong(at));
        case FLOAT16 -> Double.valueOf(Tensors.halfToDouble(bytes.getShort(at)));
        case FLOAT32 -> Double.valueOf(bytes.getFloat(at));
        case FLOAT64 -> Double.valueOf(bytes.getDouble(at));
      };
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Copies the elements out.
   *
   * @param <A> the array's type
   * @param type the primitive array of the dtype, such as {@code float[].class}; {@code
   *     byte[].class} gives the raw bytes of any
   * @return a flat array
   */
  public synchronized <A> A toArray(Class<A> type) {
    try {
      return type.cast(Tensors.toArray(open().duplicate().order(data.order()), dtype, type));
    } catch (Refusal refusal) {
      throw new IllegalArgumentException(refusal.getMessage());
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Gives the bytes with no copy. A buffer cannot be revoked, so for a shared tensor it keeps the
   * memory until it is garbage collected, even past {@link #close}.
   *
   * @return a view in native byte order
   */
  public synchronized ByteBuffer buffer() {
    if (shared == null) {
      return open().duplicate().order(ByteOrder.nativeOrder());
    }
    ByteBuffer root = Core.view(address(), data.limit());
    Ref.releaseWith(root, shared.hold().object());
    return (data.isReadOnly() ? root.asReadOnlyBuffer() : root).order(ByteOrder.nativeOrder());
  }

  /** Lets the memory go; any later use throws. Closing twice is harmless. */
  @Override
  public synchronized void close() {
    data = null;
    if (shared != null) {
      shared.close();
    }
  }

  @Override
  public String toString() {
    return "Tensor(" + dtype + ", " + Arrays.toString(shape) + (isShared() ? ", shared)" : ")");
  }

  private ByteBuffer open() {
    if (data == null) {
      throw new IllegalStateException("this Tensor is closed, or was handed over as an item");
    }
    return data;
  }

  /** A new reference to a core object with these elements. */
  synchronized long toCore() {
    if (data == null) {
      throw new Refusal("this Tensor is closed, or was handed over as an item before");
    }
    return shared != null
        ? shared.hold().object()
        : Core.allocated(Core.tensorCopy(data.array(), data.limit(), dtype.ordinal(), shape));
  }
}
