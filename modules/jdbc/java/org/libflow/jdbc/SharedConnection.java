package org.libflow.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Decides who may use a connection. It runs one statement at a time, and during a transaction only
 * for the owner. Drivers differ on what a second statement does to an open query: they load all its
 * rows, close it, or cut it short. So that query is set aside first.
 */
final class SharedConnection {
  /** One use of the connection. */
  interface User {
    Caller caller();

    boolean mayRunIn(Block block);

    boolean isCancelled();

    void stopIfCancelled();
  }

  /** A query that has rows left. Both methods run with the lock held. */
  interface Cursor {
    /** It keeps the connection if {@code waiter} is cancelled meanwhile. */
    void setAside(User waiter);

    void abandon(String reason);
  }

  /** How long a step gets to return by itself before each cancel, and how often waiters wake. */
  static final long POLL_MILLIS = 50;

  /** The longest that MariaDB and MySQL allow, a year. */
  private static final String LONGEST_WRITE_TIMEOUT = "31536000";

  final Connection connection;
  final Dialect dialect;
  final Extensions extensions;
  final Transactions transactions;
  final boolean hasBatches;
  final boolean hasMultipleResults;

  private final boolean isBorrowed;
  private final double busySeconds;
  private String outerWriteTimeout;
  private Boolean canSeeWrites;

  private final ReentrantLock lock = new ReentrantLock(true);
  private final Condition ownerChanged = lock.newCondition();
  private final Queue<Block> abandoned = new ConcurrentLinkedQueue<>();
  private volatile boolean isClosed;
  private Block lastOwner; // the lock guards this and the next two
  private boolean isReleased;

  /** The query that has rows left, or null. */
  Cursor cursor;

  private User runningFor; // the monitor guards these two
  private Statement running;

  /** A borrowed connection is left in the mode that it has, and is not closed. */
  SharedConnection(Connection connection, boolean isBorrowed, double busySeconds)
      throws SQLException {
    this.connection = connection;
    this.isBorrowed = isBorrowed;
    this.busySeconds = busySeconds;
    if (!isBorrowed && !connection.getAutoCommit()) {
      connection.setAutoCommit(true);
    }
    dialect = Dialect.of(connection);
    extensions = new Extensions(dialect, connection);
    transactions = new Transactions(connection, dialect, extensions);
    DatabaseMetaData about = connection.getMetaData();
    hasBatches =
        !dialect.has(Quirk.BATCHES_MOVE_TIMES) && Calls.orElse(about::supportsBatchUpdates, false);
    hasMultipleResults = Calls.orElse(about::supportsMultipleResultSets, false);
    if (dialect.has(Quirk.DROPS_SLOW_READERS)) {
      extensions.keepWriteTimeout();
      outerWriteTimeout =
          Calls.orElse(() -> Calls.select(connection, "select @@net_write_timeout"), null);
      setWriteTimeout(LONGEST_WRITE_TIMEOUT);
    }
  }

  /** A server that only speaks MySQL's protocol may lack the setting. */
  private void setWriteTimeout(String seconds) {
    if (outerWriteTimeout != null) {
      Calls.succeeds(connection, "set net_write_timeout = " + Long.parseLong(seconds));
    }
  }

  /** Waits only for the running statement. */
  void lock(User user) {
    while (!tryLock()) {
      user.stopIfCancelled();
    }
  }

  void lock() {
    lock.lock();
  }

  private boolean tryLock() {
    try {
      return lock.tryLock(POLL_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException interrupted) {
      throw Failures.rethrow(interrupted);
    }
  }

  void unlock() {
    wakeWaiters();
    lock.unlock();
  }

  private void wakeWaiters() {
    if (lastOwner != transactions.innermost()) {
      lastOwner = transactions.innermost();
      ownerChanged.signalAll();
    }
  }

  /** Takes the lock once the connection is free for a new statement of {@code user}. */
  void acquire(User user) throws SQLException {
    Wait wait = new Wait(user);
    while (!tryLock()) {
      wait.isOver();
    }
    try {
      for (undoAbandoned(); !wait.isOver(); undoAbandoned()) {
        ownerChanged.await(POLL_MILLIS, TimeUnit.MILLISECONDS);
      }
      if (user.caller().block() != null) {
        user.caller().block().refuseIfRolledBack();
      }
      if (cursor != null) {
        cursor.setAside(user);
      }
      user.stopIfCancelled();
    } catch (Throwable failure) {
      unlock();
      throw Failures.rethrow(failure);
    }
  }

  /** One caller's wait for the transactions of others. */
  private final class Wait {
    private final User user;
    private Long since;

    Wait(User user) {
      this.user = user;
    }

    /** Throws if the caller is to wait no longer. */
    boolean isOver() throws SQLException {
      user.stopIfCancelled();
      Block block = transactions.innermost();
      if (isClosed) {
        throw Failures.closed("this connection is closed");
      } else if (block != null && abandoned.contains(block)) {
        return false; // it is about to be rolled back
      } else if (block == null || user.mayRunIn(block)) {
        return true;
      }
      since = since == null ? System.nanoTime() : since;
      if ((System.nanoTime() - since) / 1e9 < busySeconds) {
        return false;
      }
      String remedy =
          user.caller().owners().contains(block.owner)
              ? "the source of a bulk write must end its own transaction before it yields a row"
              : "use another connection, or give connect a longer busy_timeout";
      throw new SQLTimeoutException(
          "the connection has been in a transaction of %s for over %s s; %s"
              .formatted(block.ownerName, busySeconds, remedy),
          "HYT00");
    }
  }

  /** Has the block rolled back before the connection's next use. */
  void abandon(Block block) {
    abandoned.add(block);
  }

  /** With the lock held. */
  void undoAbandoned() {
    for (Block each; (each = abandoned.peek()) != null; abandoned.remove()) {
      undo(each);
    }
    wakeWaiters();
  }

  private void undo(Block block) {
    block.isRolledBack = !block.isCommitted;
    try {
      if (block.isCommitted) {
        block.remark = "it was committed before the interruption";
      } else if (transactions.isOpen(block)) {
        abandonCursor("its transaction was rolled back");
        transactions.rollBackThrough(block);
      }
    } catch (SQLException failure) {
      block.rollbackFailure = failure;
    }
  }

  void undoAbandonedIfIdle() {
    if (lock.tryLock()) {
      try {
        undoAbandoned();
      } finally {
        unlock();
      }
    }
  }

  private void abandonCursor(String reason) {
    if (cursor != null) {
      cursor.abandon(reason);
    }
  }

  /** Whether PostgreSQL's {@code hasWritten} works. Ask outside a transaction. */
  boolean canSeeWrites() {
    if (canSeeWrites == null) {
      canSeeWrites = Calls.succeeds(connection, "select txid_current_if_assigned()");
    }
    return canSeeWrites;
  }

  boolean hasWritten() throws SQLException {
    return Calls.select(connection, "select txid_current_if_assigned()") != null;
  }

  /** Nulls end it. This waits for a cancel that is under way, which must not hit the next. */
  synchronized void setRunning(User user, Statement statement) {
    runningFor = user;
    running = statement;
  }

  /** Cancels the statement of {@code user}, or of anyone if that is null. */
  synchronized void cancel(User user) {
    try {
      if (running != null && (user == null || user == runningFor)) {
        extensions.cancel(running);
      }
    } catch (SQLException | RuntimeException unsupportedOrOver) {
      // Then the step ends in its own time. A statement that is being closed may throw anything.
    }
  }

  void close() throws SQLException {
    isClosed = true;
    while (!tryLock()) {
      cancel(null);
    }
    Connection toClose = isBorrowed || isReleased ? null : connection;
    try (toClose) {
      if (!isReleased && !connection.isClosed()) {
        abandonCursor("the connection was closed");
        transactions.rollBackAll(); // some drivers would commit
        setWriteTimeout(outerWriteTimeout);
      }
    } finally {
      isReleased = true;
      unlock();
    }
  }
}
