import os

import support

os.environ.setdefault("LIBFLOW_PREFIX", str(support.BUILD / "prefix"))
os.environ.setdefault("LIBFLOW_EXAMPLES", str(support.C_EXAMPLES))
os.environ.setdefault("LIBFLOW_JAR", str(support.JAR))
