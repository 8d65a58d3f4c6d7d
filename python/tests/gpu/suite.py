"""A user's tests. With DEFECT=1 the first six must fail, and no others."""

import os

import cupy
import jax
import pytest
import torch

HAS_DEFECT = bool(os.environ.get("DEFECT"))
KEPT = []


def test_torch_leak():
    total = torch.ones(100, device="cuda").sum()  # at fault
    KEPT.append(total if HAS_DEFECT else total.item())


def test_torch_peak():
    square = torch.ones(2000 if HAS_DEFECT else 1000, 1000, device="cuda")  # at fault
    assert square.mv(square[0]).sum() > 0


def test_cupy_leak():
    row = cupy.ones(1024, cupy.float32)  # at fault
    KEPT.append(row if HAS_DEFECT else row.get())


def test_jax_leak():
    field = jax.numpy.arange(1000) * 2  # at fault
    KEPT.append(field if HAS_DEFECT else field.tolist())


def test_pile(model):
    model.history = [torch.ones(1000, device="cuda") for _ in range(1 + HAS_DEFECT)]  # at fault


def test_table(table):
    assert table.is_cuda


@pytest.fixture(scope="session")
def table():
    return torch.ones(2000 if HAS_DEFECT else 1000, 1000, device="cuda")  # at fault


@pytest.fixture(scope="module")
def model():
    layers = [torch.nn.Conv1d(64, 64, 3), torch.nn.Flatten(), torch.nn.Linear(64 * 62, 512)]
    return torch.nn.Sequential(*layers).cuda()


@pytest.fixture(scope="module")
def optimizer(model):
    return torch.optim.Adam(model.parameters())


@pytest.mark.parametrize("rows", [8, 100, 700])
def test_training(model, optimizer, rows):
    model(torch.randn(rows, 64, 64, device="cuda")).sum().backward()
    optimizer.step()


def test_another_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        square = torch.ones(512, 512, device="cuda")
        assert (square @ square)[0, 0] == 512


@pytest.mark.parametrize("kind", [torch.nn.LSTM, torch.nn.GRU])
def test_rnn_with_dropout(kind):
    torch.manual_seed(0)
    kind(16, 32, 2, dropout=0.3).cuda()(torch.ones(5, 3, 16, device="cuda"))[0].sum().backward()


@pytest.mark.parametrize("size", [64, 128])
def test_graph(size):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        noise = torch.rand(size, device="cuda")
    graph.replay()
    assert noise.max() < 1


@pytest.mark.parametrize("size", [1000, 1009])
def test_cupy_libraries(size):
    values = cupy.random.rand(size, 64)
    assert cupy.fft.fft(values.T @ values).shape == (64, 64)
    assert cupy.fft.fft(cupy.asarray(values.get()).T).shape == (64, size)


@jax.jit
def jax_norm(values):
    return jax.numpy.linalg.norm(values @ values.T + jax.numpy.eye(256))


@pytest.mark.parametrize("seed", [0, 1])
def test_jax_function(seed):
    assert jax_norm(jax.random.normal(jax.random.key(seed), (256, 256))) > 0
