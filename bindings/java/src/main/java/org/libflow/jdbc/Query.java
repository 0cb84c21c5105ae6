package org.libflow.jdbc;

import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.libflow.values.Errors;
import org.libflow.values.Refusal;

/** A statement's rows. The connection's lock guards it, until it has let the connection go. */
final class Query extends Work implements SharedConnection.Cursor {
  private final String sql;
  private final List<?> parameters;
  private final int fetchSize;

  private boolean hasBegun;
  private boolean isInTransaction;
  private PreparedStatement statement;
  private Rows rows;

  /** What follows once it has let the connection go: these rows, and then this error. */
  private Spool spool;

  private Exception failure;
  private volatile boolean isDetached;

  Query(SharedConnection shared, String sql, List<?> parameters, int fetchSize) {
    super(shared);
    this.sql = sql;
    this.parameters = parameters;
    this.fetchSize = fetchSize;
  }

  @Override
  Object step() throws SQLException {
    Object row = null;
    if (!isDetached) {
      lock();
      try {
        row = isDetached ? null : fetch();
      } finally {
        shared.lock.unlock();
      }
    }
    if (row == null && spool != null) {
      row = spool.read();
    }
    if (row == null && failure != null) {
      throw Errors.rethrow(failure);
    }
    return row;
  }

  /** Null once it has let the connection go. */
  private Object fetch() {
    try {
      if (!hasBegun) {
        begin();
      }
      Object row = nextRow();
      if (row != null) {
        return row;
      }
      detach(null);
    } catch (SQLException | RuntimeException thrown) {
      detach(thrown);
    }
    return null;
  }

  private void begin() throws SQLException {
    shared.clearFor(this);
    hasBegun = true;
    shared.cursor = this;
    if (shared.dialect.streamsOnlyInTransaction()) {
      shared.begin(false);
      isInTransaction = true;
    }
    statement = shared.connection.prepareStatement(sql);
    shared.setRunning(this, statement);
    statement.setFetchSize(shared.dialect.fetchSize(fetchSize));
    new Parameters(statement, shared.dialect).bind(parameters);
    rows = statement.execute() ? new Rows(statement.getResultSet(), true) : null;
  }

  /** Closing may read the remaining rows, so a cancel can still reach that. */
  private void detach(Exception cause) {
    failure = cause;
    try {
      if (statement != null) {
        statement.close();
      }
    } catch (SQLException thrown) {
      failure = failure == null ? thrown : failure;
    }
    if (hasBegun) {
      shared.setRunning(null, null);
      shared.cursor = null;
    }
    endTransaction();
    isDetached = true;
  }

  private void endTransaction() {
    try {
      if (failure != null) {
        shared.noteFailure();
      }
      if (isInTransaction && failure != null) {
        shared.rollBackAfter(failure);
      } else if (isInTransaction) {
        shared.commit();
      }
    } catch (SQLException thrown) {
      failure = thrown;
    }
  }

  @Override
  public void setAside() {
    try {
      for (Object row; (row = nextRow()) != null; ) {
        spool = spool == null ? new Spool() : spool;
        spool.write(row);
      }
      detach(null);
    } catch (Refusal refusal) {
      detach(refusal.in("a row"));
    } catch (IOException full) {
      detach(
          new SQLException(
              "another statement needed the connection, and this query's rows could not be put in a"
                  + " temporary file; use a second connection",
              full));
    } catch (Exception thrown) { // an iterator throws its SQLException undeclared
      detach(thrown);
    }
  }

  private Object nextRow() {
    return rows != null && !isCancelled && rows.hasNext() ? rows.next() : null;
  }

  @Override
  public void abandon() {
    detach(new SQLException("the connection was closed before this query's last row"));
  }

  @Override
  void cleanUp() throws SQLException {
    if (hasBegun && !isDetached) {
      shared.lock.lock();
      try {
        if (!isDetached) {
          detach(null);
        }
      } finally {
        shared.lock.unlock();
      }
    }
    if (spool != null) {
      spool.close();
    }
  }
}
