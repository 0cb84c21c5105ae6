package org.libflow;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/**
 * flow.h, seen from Java. Handles are addresses, and text is real UTF-8, which JNI's strings are
 * not. Every call goes down: C never calls Java.
 */
final class Core {
  static final int OK = 0;
  static final int TIMEOUT = 1;
  static final int END = 3;
  static final int CANCELLED = 4;
  static final int FAILED = 5;
  static final int EINVAL = -1;
  static final int ENOMEM = -2;
  static final int EPROTOCOL = -4;
  static final int ETIMEDOUT = -6;
  static final int EEXITING = -9;

  static final long FOREVER = -1;
  static final long BRIEFLY = -2;

  static final int BOOL = 1;
  static final int INT = 2;
  static final int FLOAT = 3;
  static final int TEXT = 4;
  static final int BYTES = 5;
  static final int CBOR = 6;
  static final int OBJECT = 7;

  static final int SUBSCRIBE = 1;
  static final int DEMAND = 2;
  static final int RELEASE = 5;
  static final int ERROR = 6;

  /** An item is four longs: kind and object count, value or data, size, and objects. */
  static final int ITEM_WORDS = 4;

  static final int MAX_BATCH = 64;

  static {
    Library.load();
  }

  private Core() {}

  static byte[] utf8(String text) {
    return text == null ? null : text.getBytes(UTF_8);
  }

  static String string(long address) {
    return new String(cString(address), UTF_8);
  }

  /** For the result of a constructor. */
  static long allocated(long handle) {
    if (handle == 0) {
      throw new OutOfMemoryError("libflow is out of native memory");
    }
    return handle;
  }

  static native long version();

  static native byte[] cString(long address);

  static native void copyOut(long address, byte[] to, int size);

  static native long addressOf(ByteBuffer direct);

  static native ByteBuffer view(long address, long size);

  static native long objectLend(long port, long token, byte[] type);

  static native long objectRetain(long object);

  static native void objectRelease(long object);

  static native long objectAt(long objects, int index);

  static native long objectType(long object);

  static native long objectToken(long object, long port);

  static native int objectRegister(byte[] name, long object);

  static native long objectLookup(byte[] name);

  /** A snapshot of {@code bytes}, or else of a primitive array; or 0 if the shape is wrong. */
  static native long tensorCopy(Object array, long size, int dtype, long[] shape);

  static native long tensorShare(
      long data, long size, int dtype, long[] shape, boolean readOnly, long owner);

  /** Data, size, dtype, shared, read-only, and then the shape. */
  static native long[] tensorGet(long object);

  static native long arrowNew(long schema, long array, long owner);

  static native int arrowExport(long object, long schema, long array);

  /** Errors and publishers are boxed as objects here, so that one kind of reference holds all. */
  static native long errorNew(
      int code, byte[] message, byte[] type, byte[] trace, long cause, long origin);

  /** Code, message, type, trace, a new reference to the cause, and the origin. */
  static native long[] errorGet(long error);

  static native long publisherOnPort(
      byte[] name, long source, byte[] call, int size, long[] objects, int objectCount);

  /** The result is a publisher, or else the negated address of an error. */
  static native long publisherNative(
      byte[] library, byte[] symbol, int[] kinds, long[] values, byte[][] data);

  static native long publisherHop(long publisher, long items, long bytes);

  static native long publisherLimit(long publisher, long count);

  static native long publisherAdopt(long raw);

  static native long publisherExport(long publisher);

  /** A writer and its publisher. */
  static native long[] pipeNew(byte[] name);

  static native long readerOpen(long publisher);

  /** How many items were taken, or a negated status. */
  static native int readerTake(long reader, long[] items, long timeout);

  static native void readerForget(long reader);

  static native long readerError(long reader);

  static native void readerRequest(long reader, long count);

  static native void readerCancel(long reader);

  static native void readerWatch(long reader, long port, long token);

  static native void readerClose(long reader);

  static native int writerWait(long writer, long timeout);

  /** How many items were claimed, or a negated status. */
  static native long writerClaim(long writer, long timeout);

  /** Pushes or writes an item: {@code value} is a scalar's bits, or the address of its data. */
  static native int writerPut(long writer, boolean claimed, int kind, long value, int size);

  static native int writerPutArray(
      long writer,
      boolean claimed,
      int kind,
      byte[] data,
      int size,
      long[] objects,
      int objectCount);

  static native int writerFinish(long writer, long error, boolean abort);

  static native void writerWatch(long writer, long port, long token);

  static native void writerWatchCancel(long writer, long port, long token);

  static native void writerClose(long writer);

  static native long portNew();

  /** Kind, token, writer, whether there is a call, and the call as an item. */
  static native int portTake(long port, long[] event, long timeout);

  static native int portWaitStalled(long port, long patience);

  /** The structures of flow_streams, as they lie in memory. */
  static native byte[] streams();

  static native boolean waitIdle(long timeout);

  static native void cancelAll();

  static native boolean hasPython();

  /** Starts Python, or joins it if {@code library} is null. The result is null or the failure. */
  static native byte[] startPython(byte[] library, int[] executable, boolean utf8Mode);
}
