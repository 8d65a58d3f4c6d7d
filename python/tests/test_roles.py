"""PyTorch's roles and modules, in `vramledger profile`."""

import os
import sys

import pytest

KIB = 1024
PYTHONS = os.environ.get("VRAMLEDGER_PYTHONS", sys.executable).split()
MODEL = """\
import torch

class Layer(torch.nn.Module):
    def forward(self, saved):
        saved.append(torch.matmul(256 << 10))

class Net(torch.nn.Module):
    def forward(self, saved):
        for layer in self._modules["layers"]._modules.values():
            layer(saved)

def make():
    layers = {str(index): Layer(weight=torch.empty(64 << 10)) for index in range(3)}
    return Net({"layers": torch.nn.Module(layers)})

def train(model, scratch):
    weights = [each._parameters["weight"] for each in model._modules["layers"]._modules.values()]
    optimizer = torch.optim.Optimizer(weights, scratch)
    for step in range(12):
        saved = []
        model(saved)
        for weight in weights:
            passing = torch.autograd.backward(32 << 10)
            weight.grad = torch.autograd.backward(weight.numel())
            saved.pop()
            del passing
        optimizer.step()
        for weight in weights:
            weight.grad = None
"""
TRAIN = """\
import sys, torch, trainer
data = torch.empty(16 << 10)
trainer.train(trainer.make(), int(sys.argv[1]))
"""


def roles_in(result):
    return {each["role"]: each["bytes"] // KIB for each in result["explanation"]["roles"]}


@pytest.mark.parametrize("python", PYTHONS)
def test_roles_and_modules_add_up_to_the_peak(stand_in, python):
    stand_in.write("trainer.py", MODEL)
    stand_in.write("train.py", TRAIN)
    screen = stand_in.profile(0, python, "train.py", 512)
    explained = stand_in.result["explanation"]
    # The first gradient comes from the same call stack as the block beside it.
    assert roles_in(stand_in.result) == {
        "workspaces": 32 * KIB,
        "activations": 3 * 256 + 32,
        "optimizer": 6 * 64,
        "parameters": 3 * 64,
        "gradients": 64,
        "other": 16,
    }
    assert sum(each["bytes"] for each in explained["roles"]) == explained["peak"]
    assert explained["peak"] == stand_in.result["gauges"]["pooled"]["peak"]
    assert explained["moment"] == "in the backward pass of step 2"
    assert "gradients 64 KiB (192 KiB at most)" in screen
    modules = {each["name"]: each["roles"] for each in explained["modules"]}
    assert modules["layers.1"] == {
        "parameters": 64 * KIB,
        "optimizer": 128 * KIB,
        "activations": 256 * KIB,
    }
    assert "modules layers.* " in screen
    assert "kept by" not in screen


def test_one_call_into_a_package_is_split_into_its_lines(stand_in):
    stand_in.write("site-packages/trainer/__init__.py", MODEL)
    stand_in.write("train.py", TRAIN)
    stand_in.variables["PYTHONPATH"] += ":site-packages"
    screen = stand_in.profile(0, sys.executable, "train.py", 4 << 20)
    assert stand_in.result["explanation"]["moment"] == "in the optimizer of step 1"
    assert roles_in(stand_in.result)["gradients"] == 3 * 64
    assert "4 MiB  11%  temporaries  trainer/__init__.py:27   optimizer.step()" in screen


def test_a_first_step_that_runs_out_of_memory_has_roles(stand_in):
    stand_in.write("trainer.py", MODEL)
    stand_in.write("train.py", TRAIN)
    screen = stand_in.profile(1, sys.executable, "train.py", 100 << 30)
    assert "a request for 100 GiB at trainer.py:27 has failed   optimizer.step()" in screen
    found = {each["role"]: each.get("most") for each in stand_in.result["explanation"]["roles"]}
    assert (found["gradients"], found["optimizer"]) == (192 * KIB, 384 * KIB)


def test_many_layers_are_no_pile_and_no_steps(stand_in):
    stand_in.write("trainer.py", MODEL.replace("range(3)", "range(30)"))
    stand_in.write("train.py", TRAIN)
    assert "piles" not in stand_in.profile(0, sys.executable, "train.py", 512)
    stand_in.write(
        "trainer.py", MODEL.replace("range(3)", "range(30)").replace("256 << 10", "300_000_000")
    )
    screen = stand_in.profile(1, sys.executable, "train.py", 512)
    assert stand_in.result["explanation"]["moment"] == "in the forward pass"
    assert "piles" not in screen


GROWS = """\
import sys, torch
def grow(x):
    for _ in range(20):
        torch.empty(512)
    return torch.empty(2 * x.numel())
class Wider(torch.nn.Module):
    def forward(self, x): return grow(x)
x, layer = torch.empty(1 << 20), Wider() if "module" in sys.argv else grow
for _ in range(4):
    x = layer(x)
"""


def test_a_layers_input_is_not_taken_for_the_old_copy_of_its_output(stand_in):
    stand_in.write("train.py", GROWS)
    hint = "allocates a new array of 16 MiB while the old one of 8 MiB"
    assert hint in stand_in.profile(0, sys.executable, "train.py")
    assert "new array" not in stand_in.profile(0, sys.executable, "train.py", "module")
