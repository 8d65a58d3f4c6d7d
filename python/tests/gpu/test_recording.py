"""A real transformer, recorded at small batches."""

import importlib.util
import sys

import pytest

TRANSFORMER = """\
import sys, torch
layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda()
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(10):
    optimizer.zero_grad()
    model(torch.randn(int(sys.argv[1]), 128, 512, device="cuda")).square().mean().backward()
    optimizer.step()
print(torch.cuda.max_memory_allocated())
"""


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="torch is not installed")
def test_eight_times_the_largest_batch_is_predicted(project):
    command = [sys.executable, "-m", "vramledger"]
    project.write("train.py", TRANSFORMER)
    program = ["--", sys.executable, "train.py", "{batch}"]
    project.run(0, *command, "record", "--name", "it", "--param", "batch=2,3,5,8", *program)
    project.run(3, *command, "run", "--set", "batch=64", "--json", "result.json")
    assert project.result["findings"] == []
    peak = int(project.run(0, sys.executable, "train.py", 64).split()[-1])
    assert project.result["gauges"]["pooled"]["peak"] == pytest.approx(peak, rel=0.05)
