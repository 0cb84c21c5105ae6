package org.libflow;

import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Converts a decoded value to the type of a parameter, a field, or a stream's items. */
final class Coercion {
  private static final Map<Class<?>, Class<?>> BOXES =
      Map.of(
          long.class, Long.class,
          int.class, Integer.class,
          short.class, Short.class,
          byte.class, Byte.class,
          double.class, Double.class,
          float.class, Float.class,
          boolean.class, Boolean.class,
          char.class, Character.class);

  private Coercion() {}

  static Class<?> boxed(Class<?> type) {
    return type.isPrimitive() ? BOXES.getOrDefault(type, type) : type;
  }

  static Class<?> erase(Type type) {
    if (type instanceof Class<?> plain) {
      return plain;
    } else if (type instanceof ParameterizedType generic) {
      return (Class<?>) generic.getRawType();
    } else if (type instanceof GenericArrayType array) {
      return erase(array.getGenericComponentType()).arrayType();
    } else if (type instanceof WildcardType wildcard) {
      return erase(wildcard.getUpperBounds()[0]);
    }
    return erase(((TypeVariable<?>) type).getBounds()[0]);
  }

  static Type argumentOf(Type type, int index) {
    if (type instanceof WildcardType wildcard) {
      return argumentOf(wildcard.getUpperBounds()[0], index);
    }
    return type instanceof ParameterizedType generic
            && index < generic.getActualTypeArguments().length
        ? generic.getActualTypeArguments()[index]
        : Object.class;
  }

  static Type elementOf(Type array) {
    return array instanceof GenericArrayType generic
        ? generic.getGenericComponentType()
        : erase(array).getComponentType();
  }

  static Object at(Object key, Object value, Type type) {
    try {
      return to(value, type);
    } catch (Refusal refusal) {
      throw refusal.at(key);
    }
  }

  static Object to(Object value, Type type) {
    if (type == Object.class || (value != null && value.getClass() == type)) {
      return value;
    }
    Class<?> declared = erase(type);
    if (declared == Optional.class && !(value instanceof Optional<?>)) {
      return Optional.ofNullable(to(value, argumentOf(type, 0)));
    }
    Class<?> target = boxed(declared);
    Object converted = value == null ? null : convert(value, type, target);
    if (converted == null && (value != null || declared.isPrimitive())) {
      throw new Refusal(
          "expected "
              + declared.getSimpleName()
              + ", but got "
              + describe(value)
              + remedy(value, target));
    }
    return converted;
  }

  private static String remedy(Object value, Class<?> target) {
    if (Publishers.isPublisherType(target)) {
      return "; wrap it in libflow.publisher";
    }
    boolean isUsersClass = target.getClassLoader() != null && !target.isEnum();
    return value instanceof Map<?, ?> && isUsersClass ? "; only a record can be made of a Map" : "";
  }

  static String describe(Object value) {
    if (value == null) {
      return "null";
    }
    Class<?> type = value.getClass();
    return value instanceof List<?> || value instanceof Map<?, ?> || value instanceof Source<?>
        ? (value instanceof List<?> ? "List" : value instanceof Map<?, ?> ? "Map" : "Publisher")
        : value instanceof PythonObject || value instanceof Tensor
            ? value.toString()
            : type.getSimpleName();
  }

  /** Null if there is no such conversion. */
  private static Object convert(Object value, Type type, Class<?> target) {
    if (value instanceof Source<?> source) {
      return Publishers.as(source.withType(argumentOf(type, 0)), target);
    } else if (value.getClass() == ArrayList.class) {
      return fromList((List<?>) value, type, target);
    } else if (value.getClass() == LinkedHashMap.class) {
      return fromMap((Map<?, ?>) value, type, target);
    } else if (target.isInstance(value)) {
      return value;
    } else if (value instanceof Long whole) {
      return fromLong(whole, target);
    } else if (value instanceof Double real && target == Float.class) {
      return inRange(
          real, real.floatValue(), Float.isFinite(real.floatValue()) || !Double.isFinite(real));
    } else if (value instanceof BigInteger big) {
      return target == BigDecimal.class ? new BigDecimal(big) : outOfRange(big, target);
    } else if (value instanceof String text) {
      return fromText(text, target);
    } else if (value instanceof PythonObject object && namesFile(target)) {
      return object.isPath() ? fromText((String) object.call("__fspath__"), target) : null;
    } else if (value instanceof Instant instant && target == OffsetDateTime.class) {
      return instant.atOffset(ZoneOffset.UTC);
    } else if (value instanceof Instant instant && target == ZonedDateTime.class) {
      return instant.atZone(ZoneOffset.UTC);
    } else if (value instanceof byte[] bytes && target == ByteBuffer.class) {
      return ByteBuffer.wrap(bytes);
    } else if (value instanceof Tensor tensor && Tensors.fits(tensor, target)) {
      tensor.replaced = true;
      return tensor.toArray(target);
    }
    return null;
  }

  private static Object outOfRange(Number value, Class<?> target) {
    if (Number.class.isAssignableFrom(target)) {
      throw new Refusal(Refusal.brief(value) + " does not fit in " + target.getSimpleName());
    }
    return null;
  }

  private static Object inRange(Number value, Number narrowed, boolean fits) {
    return fits ? narrowed : outOfRange(value, narrowed.getClass());
  }

  private static Object fromLong(Long whole, Class<?> target) {
    long value = whole;
    if (target == Integer.class) {
      return inRange(whole, (int) value, (int) value == value);
    } else if (target == Short.class) {
      return inRange(whole, (short) value, (short) value == value);
    } else if (target == Byte.class) {
      return inRange(whole, (byte) value, (byte) value == value);
    } else if (target == Double.class) {
      return inRange(
          whole, (double) value, (long) (double) value == value && value != Long.MAX_VALUE);
    } else if (target == Float.class) {
      return inRange(
          whole, (float) value, (long) (float) value == value && value != Long.MAX_VALUE);
    } else if (target == BigInteger.class) {
      return BigInteger.valueOf(value);
    }
    return target == BigDecimal.class ? BigDecimal.valueOf(value) : null;
  }

  private static boolean namesFile(Class<?> target) {
    return target == Path.class || target == File.class;
  }

  private static Object fromText(String text, Class<?> target) {
    if (namesFile(target)) {
      return target == File.class ? new File(text) : Path.of(text);
    } else if (!target.isEnum()) {
      return target == Character.class && text.length() == 1 ? (Object) text.charAt(0) : null;
    }
    for (Object constant : target.getEnumConstants()) {
      if (((Enum<?>) constant).name().equals(text)) {
        return constant;
      }
    }
    throw new Refusal(
        "%s is not a %s; use one of %s"
            .formatted(
                Refusal.brief(text),
                target.getSimpleName(),
                Arrays.toString(target.getEnumConstants())));
  }

  private static Object fromList(List<?> list, Type type, Class<?> target) {
    if (target.isArray()) {
      Object array = Array.newInstance(target.getComponentType(), list.size());
      for (int i = 0; i < list.size(); i++) {
        Array.set(array, i, at(i, list.get(i), elementOf(type)));
      }
      return array;
    }
    if (target != Set.class && !target.isInstance(list)) {
      return null;
    }
    Type element = argumentOf(type, 0);
    if (target != Set.class && erase(element) == Object.class) {
      return list;
    }
    List<Object> converted = new ArrayList<>(list.size());
    for (Object each : list) {
      converted.add(at(converted.size(), each, element));
    }
    return target == Set.class ? toSet(converted) : converted;
  }

  private static Set<Object> toSet(List<Object> elements) {
    Set<Object> set = new LinkedHashSet<>();
    Collisions collisions = new Collisions(elements.isEmpty() ? null : elements.get(0));
    for (Object each : elements) {
      collisions.admit(each);
      if (!set.add(each)) {
        throw new Refusal("a Set would lose this duplicate; ask for a List").at(set.size());
      }
    }
    return set;
  }

  private static Object fromMap(Map<?, ?> map, Type type, Class<?> target) {
    if (!target.isInstance(map)) {
      return target.isRecord() ? Records.fromMap(map, type) : null;
    }
    Type keys = argumentOf(type, 0);
    Type values = argumentOf(type, 1);
    if (erase(keys) == Object.class && erase(values) == Object.class) {
      return map;
    }
    Map<Object, Object> converted = new LinkedHashMap<>();
    map.forEach((key, value) -> converted.put(at(key, key, keys), at(key, value, values)));
    if (converted.size() < map.size()) {
      throw new Refusal("two keys collide as " + erase(keys).getSimpleName());
    }
    return converted;
  }
}
