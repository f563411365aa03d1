"""Python runs this in every process that a test starts. Most of them spend their short lives importing."""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)
