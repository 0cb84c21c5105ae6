package drivers;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Array;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.Arrays;
import java.util.Calendar;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** H2, behind a wrapper that acts as the source of another driver says that it does. */
public final class Imitation {
  private interface Real {
    Object call() throws Throwable;
  }

  private record Call(Object target, String name, Object[] arguments, Real real) {
    boolean has(Class<?> type) {
      return arguments != null && Arrays.stream(arguments).anyMatch(type::isInstance);
    }
  }

  private final String product;
  private final Connection h2;
  private boolean hasRolledBack;

  private Imitation(String product, String url) throws SQLException {
    this.product = product;
    h2 = DriverManager.getConnection(url);
  }

  public static Connection connect(String product, String url) throws SQLException {
    Imitation imitation = new Imitation(product, url);
    return (Connection) imitation.wrap(imitation.h2, Connection.class);
  }

  private Object answer(Call call) throws Throwable {
    if (call.name.equals("getDatabaseProductName")) {
      return product;
    }
    return switch (product) {
      case "Apache Hive" -> hive(call);
      case "Trino" -> trino(call);
      case "Microsoft SQL Server" -> sqlServer(call);
      case "Snowflake" -> snowflake(call);
      case "Oracle" -> oracle(call);
      case "Forgetful" -> rollingBackOnErrors(call);
      case "Brittle" -> failingToCancel(call);
      default -> minimal(call);
    };
  }

  /** It has only what JDBC requires. */
  private Object minimal(Call call) throws Throwable {
    if (Set.of("free", "getParameterMetaData", "releaseSavepoint", "addBatch").contains(call.name)
        || (call.name.equals("getObject") && call.has(Class.class))
        || (call.name.equals("getResultSet") && call.target instanceof Array)) {
      throw new SQLFeatureNotSupportedException(call.name);
    }
    return call.name.equals("supportsBatchUpdates") ? false : call.real.call();
  }

  private Object hive(Call call) throws Throwable {
    if (call.has(Calendar.class) || call.name.matches("isSigned|dataDefinitionCauses.*")) {
      throw new SQLFeatureNotSupportedException("Method not supported");
    } else if (call.name.equals("setObject") && call.has(Temporal.class)) {
      throw new SQLException("Can't infer the SQL type");
    } else if (call.name.matches("supports(Transactions|Savepoints)")) {
      return false;
    }
    return call.name.equals("setAutoCommit") ? null : minimal(call);
  }

  private Object trino(Call call) throws Throwable {
    if (call.name.matches("execute(Batch|Update)") && !h2.getAutoCommit()) {
      throw new SQLException("Catalog only supports writes using autocommit: hive");
    }
    return call.name.equals("supportsSavepoints") ? false : call.real.call();
  }

  private Object sqlServer(Call call) throws Throwable {
    if (call.name.equals("releaseSavepoint")) {
      throw new SQLException("This operation is not supported.");
    } else if (call.name.equals("executeQuery") && call.has(String.class)) {
      String state = hasRolledBack ? "0" : "1";
      call.arguments[0] = ((String) call.arguments[0]).replace("xact_state()", state);
    }
    return rollingBackOnErrors(call);
  }

  /** A conversion error ends the whole transaction, and its SQLSTATE does not say so. */
  private Object rollingBackOnErrors(Call call) throws Throwable {
    if (call.name.equals("releaseSavepoint") && hasRolledBack) {
      throw new SQLException("no such savepoint");
    }
    hasRolledBack &= !call.name.equals("setAutoCommit");
    try {
      return call.real.call();
    } catch (SQLException failure) {
      if (!"22018".equals(failure.getSQLState())) {
        throw failure;
      }
      h2.rollback();
      hasRolledBack = true;
      throw new SQLException("Conversion failed", "S0001", 245);
    }
  }

  /** MySQL's driver does this if the statement is being closed. */
  private Object failingToCancel(Call call) throws Throwable {
    if (call.name.equals("cancel")) {
      throw new NullPointerException("this.session is null");
    }
    return call.real.call();
  }

  private Object snowflake(Call call) throws Throwable {
    if (call.name.equals("getObject") && call.has(Class.class)) {
      throw new SQLException("Type passed to 'getObject' is unsupported");
    }
    return replaced(
        call,
        Map.of(
            "getColumnTypeName TIMESTAMP",
            "TIMESTAMPNTZ",
            "getColumnTypeName TIMESTAMP WITH TIME ZONE",
            "TIMESTAMPLTZ",
            "getColumnType " + Types.TIMESTAMP_WITH_TIMEZONE,
            Types.TIMESTAMP));
  }

  private Object oracle(Call call) throws Throwable {
    if (call.name.equals("releaseSavepoint")) {
      throw new SQLException("Unsupported feature");
    } else if (call.name.equals("getString") && call.real.call() instanceof String text) {
      return text.replaceFirst("INTERVAL '(.*)'.*", "$1").replace(":0", ":");
    } else if (call.name.equals("getObject") && call.real.call() instanceof Duration) {
      throw new SQLException("Invalid column type");
    }
    return replaced(
        call,
        Map.of(
            "getColumnTypeName INTERVAL DAY TO SECOND",
            "INTERVALDS",
            "getColumnTypeName INTERVAL YEAR TO MONTH",
            "INTERVALYM",
            "getColumnType " + Types.OTHER,
            -104,
            "getColumnType " + Types.TIMESTAMP_WITH_TIMEZONE,
            -101));
  }

  private static Object replaced(Call call, Map<String, Object> answers) throws Throwable {
    Object real = call.real.call();
    return answers.getOrDefault(call.name + " " + real, real);
  }

  private Object wrap(Object target, Class<?> type) {
    return Proxy.newProxyInstance(
        Imitation.class.getClassLoader(),
        new Class<?>[] {type},
        (proxy, method, arguments) ->
            answer(
                new Call(
                    target, method.getName(), arguments, () -> invoke(target, method, arguments))));
  }

  private Object invoke(Object target, Method method, Object[] arguments) throws Throwable {
    try {
      Object result = method.invoke(target, arguments);
      for (Class<?> type : List.of(method.getReturnType(), Array.class, Clob.class)) {
        boolean isWrapped =
            type.isInterface() && type != Savepoint.class && type.isInstance(result);
        if (isWrapped && !(target instanceof Statement && type == Connection.class)) {
          return wrap(result, type);
        }
      }
      return result;
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }
}
