"""Programs whose memory differs from seed to seed, or lies in a pool: noisy_workloads.py KIND.

SEED draws other data, and DEFECT=1 plants the fault of each.
"""

import os
import random
import sys

import torch
from torch import nn

HAS_DEFECT = bool(os.environ.get("DEFECT"))
SEED = int(os.environ.get("SEED", 0))


def batch_of(size):
    return size * 9 // 8 if HAS_DEFECT else size


def gan():
    """The generator steps on every third batch."""

    def stages(layer, widths):
        pairs = zip(widths, widths[1:], strict=False)
        return [
            part
            for given, made in pairs
            for part in (layer(given, made, 4, 2, 1), nn.BatchNorm2d(made), nn.LeakyReLU(0.2))
        ]

    generator = nn.Sequential(*stages(nn.ConvTranspose2d, [128, 256, 128, 64, 32, 3])).cuda()
    critic = nn.Sequential(*stages(nn.Conv2d, [3, 32, 64, 128, 256]), nn.Conv2d(256, 1, 4)).cuda()
    of_generator = torch.optim.Adam(generator.parameters(), 2e-4)
    of_critic = torch.optim.Adam(critic.parameters(), 2e-4)
    for step in range(60):
        real = torch.randn(batch_of(64), 3, 64, 64, device="cuda")
        fake = generator(torch.randn(len(real), 128, 2, 2, device="cuda"))
        of_critic.zero_grad()
        (critic(fake.detach()).mean() - critic(real).mean()).backward()
        of_critic.step()
        if step % 3 == 0:
            of_generator.zero_grad()
            (-critic(fake).mean()).backward()
            of_generator.step()


def trainer():
    """Each batch is padded to its longest text, and texts are cut at 192 tokens."""
    import transformers

    def texts(count):
        lengths = [min(192, int(random.lognormvariate(4.2, 0.45)) + 4) for _ in range(count)]
        return [{"ids": torch.randint(1, 2000, (each,)), "label": each % 2} for each in lengths]

    def padded(rows):
        ids = nn.utils.rnn.pad_sequence([row["ids"] for row in rows], batch_first=True)
        labels = torch.tensor([row["label"] for row in rows])
        return {"input_ids": ids, "attention_mask": (ids > 0).long(), "labels": labels}

    config = transformers.BertConfig(
        vocab_size=2000,
        hidden_size=256,
        num_hidden_layers=4,
        num_attention_heads=4,
        intermediate_size=1024,
    )
    arguments = transformers.TrainingArguments(
        per_device_train_batch_size=batch_of(16),
        per_device_eval_batch_size=batch_of(16),
        max_steps=60,
        eval_strategy="steps",
        eval_steps=20,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        remove_unused_columns=False,
        seed=SEED,
    )
    transformers.Trainer(
        transformers.BertForSequenceClassification(config),
        arguments,
        data_collator=padded,
        train_dataset=texts(1200),
        eval_dataset=texts(160),
        compute_metrics=lambda made: {
            "right": (made.predictions.argmax(1) == made.label_ids).mean()
        },
    ).train()


def graph_batches():
    from torch_geometric.data import Data
    from torch_geometric.loader import DataLoader
    from torch_geometric.nn import GCNConv, global_mean_pool

    def graph():
        nodes = random.randint(20, 600)
        edges = torch.randint(nodes, (2, nodes * random.randint(2, 10)))
        return Data(x=torch.randn(nodes, 32), edge_index=edges, y=torch.randn(1, 1))

    layers = nn.ModuleList([GCNConv(32, 256), GCNConv(256, 256), GCNConv(256, 1)]).cuda()
    optimizer = torch.optim.Adam(layers.parameters())
    for batch in DataLoader([graph() for _ in range(960)], batch_size=16, shuffle=True):
        batch = batch.cuda()
        hidden = batch.x
        for layer in layers:
            hidden = layer(hidden.relu(), batch.edge_index)
        optimizer.zero_grad()
        (global_mean_pool(hidden, batch.batch) - batch.y).square().mean().backward()
        optimizer.step()


def side_stream():
    side, total = torch.cuda.Stream(), torch.zeros(8 << 20, device="cuda")
    for _ in range(20):
        for _ in range(24):
            part = torch.ones_like(total)
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                torch.cuda._sleep(2_000_000)
                total += part
            if HAS_DEFECT:
                part.record_stream(side)
            else:
                torch.cuda.current_stream().wait_stream(side)
        torch.cuda.synchronize()


def captured_graphs():
    pool = None if HAS_DEFECT else torch.cuda.graph_pool_handle()
    field, graphs = torch.ones(16 << 20, device="cuda"), []
    field.sin().sum()
    for _ in range(6):
        graphs.append(torch.cuda.CUDAGraph())
        with torch.cuda.graph(graphs[-1], pool=pool):
            field.copy_(field.sin().cos())
    for graph in graphs * 10:
        graph.replay()
    torch.cuda.synchronize()


if __name__ == "__main__":
    random.seed(SEED)
    torch.manual_seed(SEED)
    globals()[sys.argv[1]]()
