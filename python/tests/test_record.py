"""Recording a training loop, whose peak moves from the optimizer to the forward pass."""

import json
import sys

TRAINING = """\
import os, sys, torch
batch = int(sys.argv[1])
assert os.environ["PYTORCH_CUDA_ALLOC_CONF"] == os.environ.get("OWN", "expandable_segments:True")
weights = torch.empty(8 << 20)
for step in range(12):
    hidden = [torch.empty(batch << 12) for _ in range(int(os.environ.get("LAYERS", 64)))]
    del hidden
    update = torch.empty(8 << 20)
    del update
    torch.optim.step()
"""


def test_the_batch_that_fits_comes_from_small_ones(stand_in):
    def vramledger(code, *words, **variables):
        return stand_in.run(code, sys.executable, "-m", "vramledger", *words, **variables)

    stand_in.write("train.py", TRAINING)
    program = ["--", sys.executable, "train.py", "{batch}"]
    vramledger(0, "record", "--name", "it", "--param", "batch=4,8,16", *program)
    case = json.loads((stand_in.folder / "cases/it.json").read_text())
    assert {"name": "weights", "source": "train.py:4"}.items() <= case["setup"][-1].items()

    vramledger(3, "run", "--device", "model", "--set", "batch=1024", "--json", "result.json")
    assert stand_in.result["gauges"]["pooled"]["peak"] == (8 << 20) + 64 * (1024 << 12)
    answer = vramledger(0, "fit", "cases/it.json", "--param", "batch", "--memory", "80GB")
    assert "10% more than its live blocks" in answer
    assert 0.97 < int(answer.split()[-1]) * (64 << 12) * 1.1 / 80e9 < 0.98

    vramledger(0, "update")
    own = "max_split_size_mb:512"
    vramledger(0, "run", OWN=own, PYTORCH_CUDA_ALLOC_CONF=own)
    assert "train.py:6" in vramledger(1, "run", LAYERS=96)
