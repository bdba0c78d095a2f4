"""Trains a small network that says where people look, on top of a centerbias.

python examples/saliency.py testdata/saliency/stimuli testdata/saliency/fixations.csv work
"""

import math
import sys
from pathlib import Path

import torch
from torch import nn

import sheaf

EPOCHS = 20


def main(stimuli: str, fixations: str, work: str) -> None:
    images = Path(work, "images")
    sheaf.convert("images", stimuli, images, fixations=fixations, centerbias="fit-loo")

    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 16, 5, padding=2), nn.ReLU(), nn.Conv2d(16, 1, 5, padding=2))
    optimizer = torch.optim.Adam(network.parameters(), lr=0.003)
    # The images of a batch have one size. The mask counts the fixations on each pixel.
    loader = sheaf.Loader(
        images, as_="images", columns=["pixels", "centerbias", "mask"], mask="dense", batch_size=4, seed=7
    )

    for epoch in range(EPOCHS):
        loader.set_epoch(epoch)
        bits = count = 0.0
        for batch in torch.utils.data.DataLoader(loader, batch_size=None):
            centerbias, mask = batch["centerbias"].flatten(1), batch["mask"].flatten(1)
            log_density = (network(batch["pixels"] / 255).flatten(1) + centerbias).log_softmax(1)
            loss = -(log_density * mask).sum() / math.log(2)
            optimizer.zero_grad()
            (loss / mask.sum().clamp(min=1)).backward()
            optimizer.step()
            bits, count = bits + loss.item(), count + mask.sum().item()
        print(f"epoch {epoch} loss {bits / count:.3f} bits a fixation")


if __name__ == "__main__":
    main(*sys.argv[1:])
