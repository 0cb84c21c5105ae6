package org.libflow.values;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiFunction;

/** Records to and from maps. */
final class Records {
  private record Layout(String[] names, Type[] types, Method[] accessors, Constructor<?> make) {}

  private static final ClassValue<Layout> LAYOUTS =
      new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
          return layOut(type);
        }
      };

  private Records() {}

  private static Layout layOut(Class<?> type) {
    RecordComponent[] parts = type.getRecordComponents();
    int count = parts.length;
    Class<?>[] erased = new Class<?>[count];
    String[] names = new String[count];
    Type[] types = new Type[count];
    Method[] accessors = new Method[count];
    for (int i = 0; i < count; i++) {
      erased[i] = parts[i].getType();
      names[i] = parts[i].getName();
      types[i] = parts[i].getGenericType();
      accessors[i] = opened(parts[i].getAccessor());
    }
    try {
      return new Layout(names, types, accessors, opened(type.getDeclaredConstructor(erased)));
    } catch (NoSuchMethodException impossible) {
      throw new AssertionError("every record has a canonical constructor", impossible);
    }
  }

  private static <T extends AccessibleObject> T opened(T member) {
    member.trySetAccessible();
    return member;
  }

  private static Refusal refusal(Class<?> type, ReflectiveOperationException failure) {
    return new Refusal(
        failure instanceof InvocationTargetException
            ? type.getName() + " threw " + failure.getCause()
            : type.getName() + " is not accessible; open its package to org.libflow");
  }

  static Map<String, Object> fieldsOf(Record record) {
    Layout layout = LAYOUTS.get(record.getClass());
    Map<String, Object> fields = new LinkedHashMap<>();
    try {
      for (int i = 0; i < layout.names.length; i++) {
        fields.put(layout.names[i], layout.accessors[i].invoke(record));
      }
    } catch (ReflectiveOperationException failure) {
      throw refusal(record.getClass(), failure);
    }
    return fields;
  }

  static Object fromMap(Map<?, ?> map, Type generic, BiFunction<Object, Type, Object> convert) {
    Class<?> type = Types.erase(generic);
    Layout layout = LAYOUTS.get(type);
    Object[] values = new Object[layout.names.length];
    for (int i = 0; i < values.length; i++) {
      String name = layout.names[i];
      if (!map.containsKey(name)) {
        throw new Refusal("field '" + name + "' of " + type.getSimpleName() + " is missing");
      }
      try {
        values[i] = convert.apply(map.get(name), Types.resolve(layout.types[i], generic));
      } catch (Refusal refusal) {
        throw refusal.at(name);
      }
    }
    if (map.size() > values.length) {
      Object extra =
          map.keySet().stream()
              .filter(key -> !Arrays.asList(layout.names).contains(key))
              .map(Refusal::brief)
              .findFirst()
              .orElseThrow();
      throw new Refusal(
          type.getSimpleName() + " has no field for " + extra + "; add it, or ask for a Map");
    }
    try {
      return layout.make.newInstance(values);
    } catch (ReflectiveOperationException failure) {
      throw refusal(type, failure);
    }
  }
}
