"""Programs for test_profile.py. The first argument names one."""

import functools
import gc
import json
import os
import sys
import tempfile

import torch
from torch import nn

kept = []


def local_bytes(tensors):
    parts = [getattr(each, "_local_tensor", each) for each in tensors if torch.is_tensor(each)]
    blocks = {
        p.untyped_storage().data_ptr(): p.untyped_storage().nbytes() for p in parts if p.is_cuda
    }
    return [sum(blocks.values()), len(blocks)]


def write_truth(model, optimizer):
    """For each role, its bytes and its count of blocks."""
    truth = {
        "parameters": local_bytes(model.parameters()),
        "gradients": local_bytes(each.grad for each in model.parameters()),
        "optimizer": local_bytes(v for state in optimizer.state.values() for v in state.values()),
        "peak": torch.cuda.max_memory_allocated(),
    }
    with open("truth.json", "w") as file:
        json.dump(truth, file)


def train(wrap=lambda model: model, rows=2):
    layer = nn.TransformerEncoderLayer(512, 8, batch_first=True)
    model = wrap(nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda())
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(12):
        optimizer.zero_grad()
        model(torch.randn(rows, 64, 512, device="cuda")).square().mean().backward()
        optimizer.step()
    write_truth(model, optimizer)


def adam():
    train()


def large_batches():
    train(rows=128)


def compiled():
    train(functools.partial(torch.compile, fullgraph=True, backend="aot_eager"))


def on_one_rank(wrap):
    store = torch.distributed.FileStore(os.path.join(tempfile.mkdtemp(), "store"), 1)
    torch.distributed.init_process_group("nccl", store=store, rank=0, world_size=1)
    train(wrap)
    torch.distributed.destroy_process_group()


def fsdp():
    from torch.distributed.fsdp import FullyShardedDataParallel

    on_one_rank(FullyShardedDataParallel)


def fully_shard():
    from torch.distributed import fsdp

    def shard(model):
        for layer in model.layers:
            fsdp.fully_shard(layer)
        return fsdp.fully_shard(model)

    on_one_rank(shard)


def trainer():
    import transformers

    class Truth(transformers.TrainerCallback):
        def on_optimizer_step(self, *_, model, optimizer, **__):
            write_truth(model, optimizer)

    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=4, vocab_size=8192))
    rows = [{"input_ids": each, "labels": each} for each in torch.randint(8192, (96, 256))]
    settings = transformers.TrainingArguments(
        "out", num_train_epochs=1, save_strategy="no", report_to=[]
    )
    transformers.Trainer(model, settings, train_dataset=rows, callbacks=[Truth()]).train()


def convolution():
    torch.backends.cudnn.benchmark = True
    model = nn.Conv2d(256, 256, 7).cuda()
    with torch.no_grad():
        model(torch.randn(16, 256, 64, 64, device="cuda"))


def evaluate(keep):
    model = nn.Sequential(nn.Linear(512, 512), nn.Tanh(), nn.Linear(512, 512)).cuda()
    for _ in range(40):
        keep(model(torch.randn(256, 512, device="cuda")))


def graph():
    evaluate(lambda out: kept.append(out.sum()))


def view():
    with torch.no_grad():
        evaluate(lambda out: kept.append(out[0]))


def cycles():
    gc.disable()
    x, weights = torch.randn(256, 512, device="cuda"), torch.randn(512, 512, device="cuda")
    for _ in range(40):
        cycle = [x @ weights]
        cycle.append(cycle)
        del cycle


def cupy_rows():
    import cupy

    for _ in range(40):
        kept.append(cupy.ones((256, 512), cupy.float32)[1])


def jax_arrays():
    import jax

    for step in range(40):
        kept.append(jax.numpy.full(1024, step).block_until_ready())


def numba_arrays():
    from numba import cuda

    for _ in range(40):
        kept.append(cuda.device_array(1024))


globals()[sys.argv[1]]()
