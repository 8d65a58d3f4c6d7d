"""The watcher on the library of a real CUDA build of PyTorch, which loads without a GPU."""

import os
import re
from pathlib import Path

import pytest

# It reports through the library's own slots, as the allocator does.
REPORT = """\
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
base = ctypes.c_uint64.from_address(library._handle).value
driver = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
def slot(offset, *parameters):
    address = ctypes.c_uint64.from_address(base + int(offset, 16)).value
    return ctypes.CFUNCTYPE(None, *parameters, ctypes.c_int16)(address)
word, first_gpu = ctypes.c_int64, 1
slot(sys.argv[2], word, word, word, word)(4096, 512, 512, 512, first_gpu)
slot(sys.argv[3], word, word, word)(1 << 30, 512, 512, first_gpu)
"""


@pytest.mark.skipif("VRAMLEDGER_LIBTORCH" not in os.environ, reason="ci/python installs it")
def test_the_allocator_reports_through_the_slots_that_we_take(stand_in):
    prefix = Path(os.environ["VRAMLEDGER_LIBTORCH"])
    library = prefix / "lib" / "libc10_cuda.so"
    relocations = stand_in.run(0, "sh", "-c", 'readelf -rWC "$0" | grep ToProfiler', library)
    offsets = [
        re.search(rf"^(\w+) .* c10::{name}\(", relocations, re.MULTILINE)[1]
        for name in ("reportMemoryUsageToProfiler", "reportOutOfMemoryToProfiler")
    ]
    stand_in.write("report.py", REPORT)
    stand_in.variables["LD_LIBRARY_PATH"] = stand_in.variables["LD_LIBRARY_PATH"].split(":")[0]
    stand_in.exec(0, prefix / "bin" / "python", "report.py", library, *offsets, flags=["--update"])
    assert stand_in.result["gauges"]["pooled"]["peak"] == 512
    assert stand_in.result["out_of_memory"]["bytes"] == 1 << 30
