package bench;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.LongStream;

/** Beans to read, and rows as plain Java writes them. */
public final class Orders {
  private Orders() {}

  /** Five properties. */
  public static final class Order {
    private final long id;

    Order(long id) {
      this.id = id;
    }

    public long getId() {
      return id;
    }

    public String getSymbol() {
      return "LIBF";
    }

    public double getPrice() {
      return id * 0.25;
    }

    public long getQuantity() {
      return id & 1023;
    }

    public boolean isOpen() {
      return (id & 1) == 0;
    }
  }

  public static Iterable<Order> beans(long count) {
    return () -> LongStream.range(0, count).mapToObj(Order::new).iterator();
  }

  public static void insert(Connection connection, String sql, long count) throws SQLException {
    connection.setAutoCommit(false);
    try (var statement = connection.prepareStatement(sql)) {
      for (long id = 0; id < count; id++) {
        statement.setLong(1, id);
        statement.setString(2, "LIBF");
        statement.setDouble(3, id * 0.25);
        statement.setLong(4, id & 1023);
        statement.setBoolean(5, (id & 1) == 0);
        statement.addBatch();
        if (id % 1000 == 999 || id == count - 1) {
          statement.executeBatch();
          connection.commit();
        }
      }
    }
  }
}
