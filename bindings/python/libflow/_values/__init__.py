"""Items, errors and objects, to and from the core's."""
