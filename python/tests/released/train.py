"""The program of a released baseline: two optimizers, batches of varying length, and a leak."""

import os
import random

import torch

MIB = 1 << 20
edits = os.environ.get("EDITS", "")
lengths = [10 + step % 30 for step in range(int(os.environ.get("STEPS", 40)))]
random.Random(os.environ.get("SEED", "0")).shuffle(lengths)
optimizers, kept = [object(), object()], []
for length in lengths:
    hidden = torch.empty(length * MIB * (2 if "larger" in edits else 1))
    del hidden
    kept.append(torch.empty(1024 if "faster" in edits else 512))
    for optimizer in optimizers:
        torch.optim.step(optimizer)
for _ in range(50):
    output = torch.empty(4096)
    kept.append(output if "evaluation" in edits else None)
