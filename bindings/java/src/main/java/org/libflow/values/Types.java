package org.libflow.values;

import java.lang.invoke.MethodType;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.List;

/** Reflection on generic types. */
public final class Types {
  private record Parameterized(Type getRawType, Type[] getActualTypeArguments, Type getOwnerType)
      implements ParameterizedType {}

  private record ArrayOf(Type getGenericComponentType) implements GenericArrayType {}

  private Types() {}

  public static Type listOf(Type element) {
    return new Parameterized(List.class, new Type[] {element}, null);
  }

  public static Class<?> erase(Type type) {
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

  public static Type argumentOf(Type type, int index) {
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

  public static Class<?> boxed(Class<?> type) {
    return type.isPrimitive() ? MethodType.methodType(type).wrap().returnType() : type;
  }

  /**
   * The type of a field as it is in {@code owner}, so that a {@code Box<Integer>} holds no Long.
   */
  static Type resolve(Type field, Type owner) {
    if (field instanceof Class<?> || owner instanceof Class<?>) {
      return field;
    } else if (field instanceof TypeVariable<?> variable) {
      int index = List.of(erase(owner).getTypeParameters()).indexOf(variable);
      Type actual = index < 0 ? field : argumentOf(owner, index);
      return erase(actual) == Object.class ? field : actual;
    } else if (field instanceof WildcardType wildcard) {
      return resolve(wildcard.getUpperBounds()[0], owner);
    } else if (field instanceof GenericArrayType array) {
      return new ArrayOf(resolve(array.getGenericComponentType(), owner));
    }
    ParameterizedType generic = (ParameterizedType) field;
    Type[] arguments = generic.getActualTypeArguments().clone();
    Arrays.setAll(arguments, i -> resolve(arguments[i], owner));
    return new Parameterized(generic.getRawType(), arguments, generic.getOwnerType());
  }
}
