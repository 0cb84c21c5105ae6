"""Per-item JPype with its default settings, under which a `String` arrives in a wrapper."""

import jpype
import measure

jpype.startJVM(classpath=measure.CLASSPATH)


def texts():
    from contenders import per_item

    return per_item.texts()
