package org.libflow.calls;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import org.libflow.runtime.ClassLoaders;

/** Finds and uses the public members that another runtime names. */
final class Members {
  private static final String CONSTRUCTOR = "new";

  private Members() {}

  static boolean namesConstructor(String target) {
    return target.endsWith("#" + CONSTRUCTOR);
  }

  static Object callStatic(String target, List<?> arguments) throws Throwable {
    Class<?> type = classOf(target);
    String name = memberOf(target);
    List<Executable> candidates =
        name.equals(CONSTRUCTOR) ? List.of(type.getConstructors()) : methods(type, name, true);
    return invoke(type, name, candidates, null, arguments);
  }

  static Object call(Object receiver, String name, List<?> arguments) throws Throwable {
    Class<?> type = receiver.getClass();
    return invoke(type, name, methods(type, name, false), receiver, arguments);
  }

  static Object get(String target) throws ReflectiveOperationException {
    Class<?> type = classOf(target);
    TreeSet<String> names = new TreeSet<>();
    for (Field field : type.getFields()) {
      if (Modifier.isStatic(field.getModifiers())) {
        if (field.getName().equals(memberOf(target))) {
          return field.get(null);
        }
        names.add(field.getName());
      }
    }
    throw new NoSuchFieldException(target + " is not a public static field; there are " + names);
  }

  private static String memberOf(String target) {
    return target.substring(target.indexOf('#') + 1);
  }

  private static Class<?> classOf(String target) throws ClassNotFoundException {
    if (target.indexOf('#') < 1 || target.endsWith("#")) {
      throw new IllegalArgumentException("'" + target + "' must have the form pkg.Class#member");
    }
    String name = target.substring(0, target.indexOf('#'));
    try {
      Class<?> type = Class.forName(name, true, ClassLoaders.application());
      if (!isAccessible(type)) {
        throw new IllegalArgumentException(name + " must be public, in an exported package");
      }
      return type;
    } catch (ClassNotFoundException missing) {
      throw new ClassNotFoundException(
          name
              + " is not on the class path; give its jar or folder to jvm.start or CLASSPATH, check"
              + " its package, and write Outer$Inner if it is nested");
    }
  }

  private static boolean isAccessible(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
        && type.getModule().isExported(type.getPackageName());
  }

  /** An object's class is often private, so its methods are reached through public supertypes. */
  private static void addAccessibleTypes(Class<?> type, List<Class<?>> types) {
    if (type == null || types.contains(type)) {
      return;
    }
    if (isAccessible(type)) {
      types.add(type);
      return;
    }
    addAccessibleTypes(type.getSuperclass(), types);
    for (Class<?> each : type.getInterfaces()) {
      addAccessibleTypes(each, types);
    }
  }

  /** All of them, if {@code name} is null. */
  private static List<Executable> methods(Class<?> type, String name, boolean wantStatic) {
    List<Class<?>> types = new ArrayList<>();
    addAccessibleTypes(type, types);
    List<Executable> methods = new ArrayList<>();
    for (Class<?> each : types) {
      for (Method method : each.getMethods()) {
        if ((name == null || method.getName().equals(name))
            && Modifier.isStatic(method.getModifiers()) == wantStatic
            && !hasSignatureOf(methods, method)) {
          methods.add(method);
        }
      }
    }
    return methods;
  }

  private static boolean hasSignatureOf(List<Executable> methods, Method method) {
    for (Executable known : methods) {
      if (known.getName().equals(method.getName())
          && Arrays.equals(known.getParameterTypes(), method.getParameterTypes())) {
        return true;
      }
    }
    return false;
  }

  private static Object invoke(
      Class<?> type, String name, List<Executable> candidates, Object receiver, List<?> arguments)
      throws Throwable {
    String target = type.getName() + "#" + name;
    if (candidates.isEmpty()) {
      TreeSet<String> names = new TreeSet<>();
      for (Executable method : methods(type, null, receiver == null)) {
        names.add(method.getName());
      }
      String kind = receiver == null ? "static method or constructor" : "method";
      throw new NoSuchMethodException(target + " is not a public " + kind + "; there are " + names);
    }
    Overloads.Match match = Overloads.choose(target, candidates, arguments);
    try {
      return match.method() instanceof Constructor<?> constructor
          ? constructor.newInstance(match.arguments())
          : ((Method) match.method()).invoke(receiver, match.arguments());
    } catch (InvocationTargetException thrown) {
      throw thrown.getCause();
    }
  }
}
