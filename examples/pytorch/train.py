"""A training loop to watch: vramledger exec --name train -- python3 train.py"""

import argparse

import torch
from torch.cuda import nvtx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep-activations", action="store_true", help="a defect")
    parser.add_argument("--leak-mib", type=int, default=0, help="a defect, at each step")
    options = parser.parse_args()

    torch.manual_seed(0)
    layers = [torch.nn.Linear(512, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 1)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    inputs = torch.randn(2048, 512, device="cuda")
    kept = []
    for _ in range(40):
        with nvtx.range("step"):
            with nvtx.range("forward"):
                hidden = model[:2](inputs)
                loss = (model[2](hidden) - 1).square().mean()
            with nvtx.range("backward"):
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            if options.keep_activations:
                kept.append(hidden)
            kept.append(torch.empty(options.leak_mib << 20, dtype=torch.uint8, device="cuda"))
    print(f"loss {loss.item():.9g}")


if __name__ == "__main__":
    main()
