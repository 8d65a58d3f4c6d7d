import functools
import subprocess
import sys

import pytest


@functools.cache
def listed_gpus():
    command = [sys.executable, "-m", "vramledger", "devices"]
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def on_gpu(project):
    if listed_gpus().startswith("no GPU"):
        pytest.skip(listed_gpus())
    # The tests share the card and the cores.
    project.variables |= {
        "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.03",
        "OMP_NUM_THREADS": "1",
        "TORCHINDUCTOR_COMPILE_THREADS": "2",
        "NCCL_SOCKET_IFNAME": "lo",
        "NCCL_IB_DISABLE": "1",
        "NCCL_RAS_ENABLE": "0",
    }
