package org.libflow;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.libflow.Cbor.Tagged;
import org.libflow.Tensor.DType;

/** Tensors to and from primitive arrays, core objects, and the typed arrays of RFC 8746. */
final class Tensors {
  private static final int MAX_RANK = 64;

  private static final Map<Class<?>, DType> ARRAYS =
      Map.of(
          boolean[].class, DType.BOOL,
          byte[].class, DType.INT8,
          short[].class, DType.INT16,
          int[].class, DType.INT32,
          long[].class, DType.INT64,
          float[].class, DType.FLOAT32,
          double[].class, DType.FLOAT64);

  /** The big-endian tag of each dtype; the little-endian one is 4 more. Booleans have none. */
  private static final int[] TAGS = {-1, 72, 73, 74, 75, 64, 65, 66, 67, 80, 81, 82};

  private static final int LITTLE_ENDIAN = 4;

  private Tensors() {}

  static long[] checked(long[] shape, DType dtype, ByteBuffer data) {
    if (shape.length > MAX_RANK) {
      throw new IllegalArgumentException("a tensor has at most 64 axes");
    }
    long[] axes = shape.clone();
    double size = dtype.width;
    double span = size;
    for (long length : axes) {
      size *= length < 0 ? Double.NaN : length;
      span *= Math.max(length, 1);
    }
    if (size != data.remaining() || span >= Long.MAX_VALUE) {
      throw new IllegalArgumentException(
          "shape %s of %s does not describe %d bytes"
              .formatted(Arrays.toString(axes), dtype, data.remaining()));
    }
    return axes;
  }

  private static DType dtypeOf(Object array) {
    DType dtype = ARRAYS.get(array.getClass());
    if (dtype == null) {
      throw new IllegalArgumentException(
          "a tensor needs a primitive array, not a " + array.getClass().getTypeName());
    }
    return dtype;
  }

  /** A new reference to a core snapshot, made with one copy. */
  static long snapshot(Object array) {
    DType dtype = dtypeOf(array);
    long length = Array.getLength(array);
    return Core.allocated(
        Core.tensorCopy(array, length * dtype.width, dtype.ordinal(), new long[] {length}));
  }

  static Tensor ofArray(Object array) {
    DType dtype = dtypeOf(array);
    int length = Array.getLength(array);
    if ((long) length * dtype.width > Cbor.MAX_SIZE) {
      throw Cbor.tooLarge().in("the array");
    }
    ByteBuffer data = ByteBuffer.allocate(length * dtype.width).order(ByteOrder.nativeOrder());
    switch (dtype) {
      case INT8 -> data.put(0, (byte[]) array);
      case INT16 -> data.asShortBuffer().put((short[]) array);
      case INT32 -> data.asIntBuffer().put((int[]) array);
      case INT64 -> data.asLongBuffer().put((long[]) array);
      case FLOAT32 -> data.asFloatBuffer().put((float[]) array);
      case FLOAT64 -> data.asDoubleBuffer().put((double[]) array);
      default -> {
        for (int i = 0; i < length; i++) {
          data.put(i, (byte) (((boolean[]) array)[i] ? 1 : 0));
        }
      }
    }
    return new Tensor(dtype, new long[] {length}, data, null);
  }

  static boolean fits(Tensor tensor, Class<?> arrayType) {
    return ARRAYS.get(arrayType) == tensor.dtype() && tensor.shape().length == 1;
  }

  static Object toArray(ByteBuffer data, DType dtype, Class<?> type) {
    DType as = type == byte[].class ? DType.INT8 : dtype;
    if (ARRAYS.get(type) != as) {
      throw new Refusal("a tensor of " + dtype + " is not a " + type.getTypeName());
    }
    Object array = Array.newInstance(type.getComponentType(), data.limit() / as.width);
    switch (as) {
      case INT8 -> data.get((byte[]) array);
      case INT16 -> data.asShortBuffer().get((short[]) array);
      case INT32 -> data.asIntBuffer().get((int[]) array);
      case INT64 -> data.asLongBuffer().get((long[]) array);
      case FLOAT32 -> data.asFloatBuffer().get((float[]) array);
      case FLOAT64 -> data.asDoubleBuffer().get((double[]) array);
      default -> {
        for (int i = 0; i < data.limit(); i++) {
          ((boolean[]) array)[i] = data.get(i) != 0;
        }
      }
    }
    return array;
  }

  /** Borrows {@code object}. */
  static Tensor fromCore(long object) {
    long[] fields = Core.tensorGet(object);
    if (fields[1] > Cbor.MAX_SIZE) {
      throw Cbor.tooLarge();
    }
    DType dtype = DType.values()[(int) fields[2]];
    long[] shape = Arrays.copyOfRange(fields, 5, fields.length);
    if (fields[3] == 0) {
      byte[] copy = new byte[(int) fields[1]];
      Core.copyOut(fields[0], copy, copy.length);
      return new Tensor(dtype, shape, ByteBuffer.wrap(copy), null);
    }
    ByteBuffer view = Core.view(fields[0], fields[1]);
    Ref shared = new Ref(Core.objectRetain(object), "Tensor");
    return new Tensor(dtype, shape, fields[4] == 0 ? view : view.asReadOnlyBuffer(), shared);
  }

  static Tagged toTagged(Tensor tensor) {
    DType dtype = tensor.dtype();
    List<Object> shape = new ArrayList<>();
    Arrays.stream(tensor.shape()).forEach(shape::add);
    byte[] bytes = tensor.toArray(byte[].class);
    Tagged elements;
    if (dtype == DType.BOOL) {
      Boolean[] truths = new Boolean[bytes.length];
      Arrays.setAll(truths, i -> bytes[i] != 0);
      elements = new Tagged(Cbor.HOMOGENEOUS_ARRAY, truths);
    } else {
      boolean little = dtype.width > 1 && ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN;
      elements = new Tagged(TAGS[dtype.ordinal()] + (little ? LITTLE_ENDIAN : 0), bytes);
    }
    return new Tagged(Cbor.SHAPED_ARRAY, List.of(shape, elements));
  }

  static Tensor fromTagged(int tag, Object content) {
    if (tag == Cbor.SHAPED_ARRAY) {
      List<?> parts = Tags.pair(content);
      Tensor flat = (Tensor) parts.get(1);
      long[] shape =
          ((List<?>) parts.get(0)).stream().mapToLong(n -> n == null ? -1 : (Long) n).toArray();
      return Tensor.ofBytes(flat.dtype(), flat.buffer(), shape);
    }
    if (tag == Cbor.HOMOGENEOUS_ARRAY) {
      List<?> elements = (List<?>) content;
      boolean[] truths = new boolean[elements.size()];
      for (int i = 0; i < truths.length; i++) {
        if (!(elements.get(i) instanceof Boolean truth)) {
          throw new IllegalArgumentException("only an array of booleans is supported");
        }
        truths[i] = truth;
      }
      return ofArray(truths);
    }
    for (DType dtype : DType.values()) {
      int big = TAGS[dtype.ordinal()];
      if (big > 0 && (tag == big || (dtype.width > 1 && tag == big + LITTLE_ENDIAN))) {
        return typed(dtype, (byte[]) content, tag == big);
      }
    }
    throw new IllegalArgumentException("libflow does not know it; see the tags in docs/values.md");
  }

  private static Tensor typed(DType dtype, byte[] bytes, boolean bigEndian) {
    ByteBuffer data = ByteBuffer.wrap(bytes);
    long[] shape = checked(new long[] {bytes.length / dtype.width}, dtype, data);
    if (bigEndian != (ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN)) {
      byte[] original = bytes.clone();
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = original[i ^ (dtype.width - 1)];
      }
    }
    return new Tensor(dtype, shape, data, null);
  }

  static double halfToDouble(short half) {
    int exponent = half >> 10 & 31;
    int fraction = half & 1023;
    double magnitude =
        exponent == 31
            ? (fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN)
            : Math.scalb(
                (double) (exponent == 0 ? fraction : fraction + 1024), Math.max(exponent, 1) - 25);
    return half < 0 ? -magnitude : magnitude;
  }
}
