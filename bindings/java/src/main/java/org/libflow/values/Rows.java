package org.libflow.values;

import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;

/** The rows of a result set, as maps of values that outlive the cursor. */
public final class Rows implements Iterator<Object> {
  /** Crosses as a map, without the cost of building one. */
  record Row(String[] labels, Object[] values) {}

  private final ResultSet results;
  private final String[] labels;

  /** Null where the driver's own choice is right. Its java.sql times depend on the JVM's zone. */
  private final Class<?>[] types;

  public Rows(ResultSet results) throws SQLException {
    this.results = results;
    ResultSetMetaData columns = results.getMetaData();
    labels = new String[columns.getColumnCount()];
    types = new Class<?>[labels.length];
    for (int i = 0; i < labels.length; i++) {
      labels[i] = columns.getColumnLabel(i + 1);
      types[i] = timeType(columns.getColumnType(i + 1), columns.getColumnTypeName(i + 1));
    }
    renameDuplicates(labels);
  }

  /** A second ID becomes ID_2, or the next such name that no other column has. */
  private static void renameDuplicates(String[] labels) {
    Set<String> taken = new HashSet<>(List.of(labels));
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < labels.length; i++) {
      if (!seen.add(labels[i])) {
        int number = 2;
        while (!taken.add(labels[i] + "_" + number)) {
          number++;
        }
        labels[i] += "_" + number;
      }
    }
  }

  private static Class<?> timeType(int type, String name) {
    boolean zoned = name != null && name.endsWith("tz"); // PostgreSQL's driver tells only so
    return switch (type) {
      case java.sql.Types.DATE -> LocalDate.class;
      case java.sql.Types.TIME -> zoned ? OffsetTime.class : LocalTime.class;
      case java.sql.Types.TIME_WITH_TIMEZONE -> OffsetTime.class;
      case java.sql.Types.TIMESTAMP -> zoned ? OffsetDateTime.class : LocalDateTime.class;
      case java.sql.Types.TIMESTAMP_WITH_TIMEZONE -> OffsetDateTime.class;
      default -> null;
    };
  }

  /** Moves the cursor, so call it once for each row. */
  @Override
  public boolean hasNext() {
    try {
      return results.next();
    } catch (SQLException failure) {
      throw Errors.rethrow(failure);
    }
  }

  @Override
  public Object next() {
    Object[] values = new Object[labels.length];
    try {
      for (int i = 0; i < labels.length; i++) {
        values[i] = column(i);
      }
    } catch (SQLException failure) {
      throw Errors.rethrow(failure);
    }
    return new Row(labels, values);
  }

  private Object column(int i) throws SQLException {
    if (types[i] != null) {
      return results.getObject(i + 1, types[i]);
    }
    Object value = results.getObject(i + 1);
    return value == null
            || value instanceof Number
            || value instanceof String
            || value instanceof Boolean
        ? value
        : detach(value);
  }

  private static Object detach(Object value) throws SQLException {
    Object content = value;
    if (value instanceof Blob blob) {
      content = blob.getBytes(1, checkedLength(blob.length()));
      blob.free();
    } else if (value instanceof Clob clob) {
      content = clob.getSubString(1, checkedLength(clob.length()));
      clob.free();
    } else if (value instanceof SQLXML xml) {
      content = xml.getString();
      xml.free();
    } else if (value instanceof Array array) {
      content = elementsOf(array);
      array.free();
    } else if (value instanceof ResultSet nested) {
      content = rowsOf(nested);
    }
    return content;
  }

  private static int checkedLength(long length) throws SQLException {
    if (length > Cbor.MAX_SIZE) {
      throw new SQLException("a large object is over 2 GiB; select it in parts");
    }
    return (int) length;
  }

  private static List<Object> rowsOf(ResultSet nested) throws SQLException {
    List<Object> rows = new ArrayList<>();
    try (nested) {
      new Rows(nested).forEachRemaining(rows::add);
    }
    return rows;
  }

  private static List<Object> elementsOf(Array array) throws SQLException {
    List<Object> elements = new ArrayList<>();
    try (ResultSet results = array.getResultSet()) {
      for (Rows rows = new Rows(results); rows.hasNext(); ) {
        elements.add(rows.column(1)); // the first column is the index
      }
    }
    return elements;
  }
}
