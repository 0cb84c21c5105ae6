package org.libflow.calls;

import java.io.File;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.libflow.values.Coercion;
import org.libflow.values.Refusal;
import org.libflow.values.Types;
import org.libflow.values.Wrappers;
import org.libflow.values.Wrappers.CorePublisher;

/** Chooses among methods of one name by how well the arguments fit. */
final class Overloads {
  /** A method, with the arguments converted for it. A lower cost is a closer fit. */
  record Match(Executable method, Object[] arguments, int cost) {}

  /** Where a Python number would rather go. */
  private static final List<Class<?>> NUMBERS =
      List.of(
          long.class,
          Long.class,
          int.class,
          Integer.class,
          short.class,
          Short.class,
          byte.class,
          Byte.class,
          BigInteger.class,
          double.class,
          Double.class,
          float.class,
          Float.class,
          BigDecimal.class);

  private static final int SUPERTYPE = 20;
  private static final int CONVERSION = 40;
  private static final int SPREAD = 10_000;

  private Overloads() {}

  static Match choose(String name, List<Executable> candidates, List<?> arguments) {
    List<Match> best = new ArrayList<>();
    StringJoiner reasons = new StringJoiner("");
    for (Executable candidate : candidates) {
      try {
        keepBest(best, match(candidate, arguments));
      } catch (IllegalArgumentException mismatch) {
        reasons.add("\n  " + signature(candidate) + ": " + mismatch.getMessage());
      }
    }
    if (best.isEmpty()) {
      throw new IllegalArgumentException(
          name + " does not take " + describe(arguments) + ". The candidates are:" + reasons);
    }
    return mostSpecific(name, best, arguments);
  }

  private static void keepBest(List<Match> best, Match match) {
    if (!best.isEmpty() && match.cost < best.get(0).cost) {
      best.clear();
    }
    if (best.isEmpty() || match.cost == best.get(0).cost) {
      best.add(match);
    }
  }

  private static Match mostSpecific(String name, List<Match> tied, List<?> arguments) {
    StringJoiner signatures = new StringJoiner("\n  ", "\n  ", "");
    for (Match match : tied) {
      boolean beatsAll = true;
      for (Match other : tied) {
        beatsAll &= isAsSpecific(match.method, other.method);
      }
      if (beatsAll) {
        return match;
      }
      signatures.add(signature(match.method));
    }
    throw new IllegalArgumentException(
        name
            + " is ambiguous for "
            + describe(arguments)
            + "; pass a JavaObject of the type you mean, or add a method with its own name."
            + " The candidates are:"
            + signatures);
  }

  private static boolean isAsSpecific(Executable method, Executable other) {
    Class<?>[] ours = method.getParameterTypes();
    Class<?>[] theirs = other.getParameterTypes();
    for (int i = 0; i < Math.min(ours.length, theirs.length); i++) {
      if (!theirs[i].isAssignableFrom(ours[i])) {
        return false;
      }
    }
    return ours.length >= theirs.length;
  }

  private static Match match(Executable method, List<?> arguments) {
    int count = method.getParameterCount();
    if (!method.isVarArgs() || arguments.size() < count - 1) {
      return convert(method, arguments, false);
    }
    if (arguments.size() == count && arguments.get(count - 1) instanceof List<?>) {
      try {
        return convert(method, arguments, false);
      } catch (IllegalArgumentException notTheArray) {
        // The list may still be the array's one element.
      }
    }
    List<Object> gathered = new ArrayList<>(arguments.subList(0, count - 1));
    gathered.add(new ArrayList<>(arguments.subList(count - 1, arguments.size())));
    return convert(method, gathered, true);
  }

  private static Match convert(Executable method, List<?> arguments, boolean spread) {
    Class<?>[] erased = method.getParameterTypes();
    Type[] generic = method.getGenericParameterTypes();
    Type[] types = generic.length == erased.length ? generic : erased;
    if (types.length != arguments.size()) {
      throw new IllegalArgumentException("wrong number of arguments");
    }
    Object[] converted = new Object[types.length];
    int cost = spread ? SPREAD : 0;
    for (int i = 0; i < types.length; i++) {
      try {
        converted[i] = Coercion.to(arguments.get(i), types[i]);
      } catch (Refusal refusal) {
        throw refusal.in("argument " + i);
      }
      cost += cost(arguments.get(i), erased[i]);
    }
    return new Match(method, converted, cost);
  }

  private static int cost(Object argument, Class<?> type) {
    if (argument instanceof Number && NUMBERS.contains(type)) {
      return NUMBERS.indexOf(type);
    } else if (argument == null) {
      return 0;
    } else if (Types.boxed(type) == argument.getClass()) {
      return type.isPrimitive() ? 0 : 1;
    } else if (argument instanceof List<?> list && type.isArray()) {
      return CONVERSION + (list.isEmpty() ? 0 : cost(list.get(0), type.getComponentType()));
    } else if (Wrappers.installed.unwrap(argument) instanceof CorePublisher
        && type != Object.class) {
      return type.isInstance(argument) ? 0 : 1;
    }
    // Of a Path and a File, the newer wins.
    return type.isInstance(argument) ? SUPERTYPE : type == File.class ? CONVERSION + 1 : CONVERSION;
  }

  private static String describe(List<?> arguments) {
    StringJoiner types = new StringJoiner(", ", "(", ")");
    for (Object argument : arguments) {
      types.add(Coercion.describe(argument));
    }
    return types.toString();
  }

  private static String signature(Executable method) {
    String name = method instanceof Method ? method.getName() : "new";
    StringJoiner types = new StringJoiner(", ", name + "(", ")");
    for (Class<?> type : method.getParameterTypes()) {
      types.add(type.getSimpleName());
    }
    return types.toString();
  }
}
