package org.libflow;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.Arrays;
import java.util.List;

/** Fills in a generic record's type variables, so that a {@code Box<Integer>} holds no Long. */
final class Generics {
  private record Parameterized(Type getRawType, Type[] getActualTypeArguments, Type getOwnerType)
      implements ParameterizedType {}

  private record ArrayOf(Type getGenericComponentType) implements GenericArrayType {}

  private Generics() {}

  /** The type of a field, as it is in {@code owner}. */
  static Type resolve(Type field, Type owner) {
    if (field instanceof Class<?> || owner instanceof Class<?>) {
      return field;
    } else if (field instanceof TypeVariable<?> variable) {
      int index = List.of(Coercion.erase(owner).getTypeParameters()).indexOf(variable);
      Type actual = index < 0 ? field : Coercion.argumentOf(owner, index);
      return Coercion.erase(actual) == Object.class ? field : actual;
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
