package org.libflow.streams;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Iterator;
import org.libflow.values.Errors;

/** The bytes of an input stream, as they come. Call {@code hasNext} once for each chunk. */
final class Chunks implements Iterator<Object>, AutoCloseable {
  private final InputStream input;
  private final byte[] buffer = new byte[1 << 16];
  private int size;

  Chunks(InputStream input) {
    this.input = input;
  }

  @Override
  public boolean hasNext() {
    try {
      return (size = input.read(buffer)) >= 0;
    } catch (IOException failure) {
      throw Errors.rethrow(failure);
    }
  }

  @Override
  public Object next() {
    return Arrays.copyOf(buffer, size);
  }

  @Override
  public void close() throws IOException {
    input.close();
  }
}
