"""Write the C source of libflow._ffi: emit_ffi.py OUTPUT HEADER..."""

import re
import sys
from pathlib import Path

from cffi import FFI

output, *headers = map(Path, sys.argv[1:])
ffi = FFI()
for header in headers:
    text = re.sub(r"(?s)#ifdef __cplusplus.*?#endif", "", header.read_text())
    ffi.cdef(re.sub(r"(?m)^#.*", "", text))
ffi.set_source("libflow._ffi", "".join(f"#include <{header.name}>\n" for header in headers))
ffi.emit_c_code(str(output))
