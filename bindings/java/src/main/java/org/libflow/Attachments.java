package org.libflow;

/**
 * The objects of an item that is being decoded. Each is adopted once, however often it is named.
 */
final class Attachments {
  static final Attachments NONE = new Attachments(0, 0);

  private final long table;
  private final Object[] adopted;

  Attachments(long table, int count) {
    this.table = table;
    this.adopted = new Object[count];
  }

  boolean has(long index) {
    return index >= 0 && index < adopted.length;
  }

  Object get(int index) {
    if (adopted[index] == null) {
      adopted[index] = adopt(Core.objectAt(table, index));
    }
    return adopted[index];
  }

  /** Gives back the memory that no subscriber will see, and so cannot close. */
  void closeUndelivered(boolean itemArrives) {
    for (Object each : adopted) {
      if (each instanceof Tensor tensor && (tensor.replaced || !itemArrives)) {
        tensor.close();
      } else if (each instanceof ArrowBatch batch && !itemArrives) {
        batch.close();
      }
    }
  }

  private static Object adopt(long object) {
    Object ours = Port.reclaim(object);
    if (ours != null) {
      return ours;
    }
    String type = Core.string(Core.objectType(object));
    return switch (type) {
      case "flow:tensor" -> Tensors.fromCore(object);
      case "flow:arrow" -> new ArrowBatch(Core.objectRetain(object));
      case "flow:publisher" -> new Source<>(Core.objectRetain(object), Object.class);
      default -> new PythonObject(Core.objectRetain(object), type);
    };
  }
}
