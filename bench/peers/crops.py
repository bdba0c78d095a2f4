"""Random crops from a PyTorch DataLoader with Pillow and torchvision. Each command prints JSON.

crops.py prepare FOLDER PHOTO...    cut JPEGs of about 500 by 375 pixels from the photographs
crops.py load FOLDER                time an epoch of uint8 batches, after one that starts the workers
"""

import json
import os
import random
import sys
import time
from pathlib import Path

import torchvision
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms


def prepare(folder: Path, photos: list[str]) -> dict[str, object]:
    (folder / "all").mkdir(parents=True)
    images, r = [Image.open(path).convert("RGB") for path in photos], random.Random(1)
    for i in range(2048):
        image, width, height = r.choice(images), r.randrange(470, 530), r.randrange(350, 400)
        left, top = r.randrange(image.width - width), r.randrange(image.height - height)
        image.crop((left, top, left + width, top + height)).save(folder / "all" / f"{i}.jpg", quality=90)
    return {}


def load(folder: Path) -> dict[str, object]:
    steps = [transforms.Resize(224), transforms.RandomCrop(224), transforms.RandomHorizontalFlip()]
    images = torchvision.datasets.ImageFolder(folder, transforms.Compose([*steps, transforms.PILToTensor()]))
    loader = DataLoader(images, 64, shuffle=True, num_workers=os.cpu_count(), persistent_workers=True)
    for _ in range(2):
        start = time.perf_counter()
        count = sum(len(pixels) for pixels, _ in loader)
    return {"seconds": (time.perf_counter() - start) / count}


if __name__ == "__main__":
    path = Path(sys.argv[2])
    print(json.dumps(prepare(path, sys.argv[3:]) if sys.argv[1] == "prepare" else load(path)))
