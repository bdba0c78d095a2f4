"""Draws docs/preview.png: landscapes and scanpaths that are all generated here, as sheaf previews them.

It needs sheaf and chromium on PATH, and the tools of scripts/install-tools.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

HEIGHT, WIDTH, SHORE = 600, 800, 380
RANDOM = np.random.default_rng(11)
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
Array = NDArray[np.float64]
# The sky at its top and at the horizon, and the nearest hills.
MOODS = [
    ((52, 110, 190), (205, 226, 240), (30, 62, 40)),
    ((58, 66, 128), (255, 186, 120), (38, 30, 48)),
    ((96, 140, 185), (238, 226, 205), (58, 66, 44)),
]


def noise(height: int, width: int, roughness: float = 0.55) -> Array:
    """Return fractal noise of about unit spread, whose largest features make a grid of that size."""
    layers = (RANDOM.normal(size=(height << i, width << i)).astype("f4") * roughness**i for i in range(7))
    return np.sum(
        [Image.fromarray(a).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC) for a in layers], axis=0
    )


def mix(below: Array, above: Array | tuple[int, ...], share: Array) -> Array:
    return np.asarray(below + (np.asarray(above) - below) * share.clip(0, 1)[..., None])


def landscape(mood: int) -> Array:
    sky, haze, land = (np.array(colour, float) for colour in MOODS[mood])
    image = mix(sky, haze, (ROWS / SHORE) ** 1.4)
    image = mix(image, (255, 250, 244), (noise(7, 3) - 0.3) * 0.5 * (1 - ROWS / SHORE))
    for depth, base, rise in (0.35, 235, 50), (0.6, 290, 30), (0.95, 350, 14):
        relief = noise(5, 8, 0.6)
        light = ndimage.sobel(relief, axis=1) * 55 * depth**0.5 + relief * 5
        colour = haze * 0.8 + sky * 0.1 + (land - haze * 0.8) * depth + light[..., None]
        image = mix(image, colour, ROWS - base + rise * noise(1, 4, 0.5)[0])
    mirrored = (2 * SHORE - ROWS + noise(60, 5) * (ROWS - SHORE) / 25).clip(0, SHORE - 1).astype(int)
    return mix(image, image[mirrored, COLUMNS] * 0.72 + sky * 0.12, ROWS - SHORE + 0.0)


def scene(mood: int) -> tuple[Image.Image, list[tuple[int, int]]]:
    """Return a picture with a boat and a balloon, and where those are."""
    image = Image.fromarray(landscape(mood).clip(0, 255).astype("u1")).resize((2 * WIDTH, 2 * HEIGHT))
    draw, side = ImageDraw.Draw(image), int(RANDOM.choice([-1, 1]))
    x, y = 800 + side * int(RANDOM.integers(330, 560)), int(RANDOM.integers(900, 1040))
    draw.polygon([(x - 80, y), (x + 90, y - 6), (x + 55, y + 28), (x - 60, y + 28)], (120, 36, 30))
    draw.polygon([(x - 4, y - 215), (x - 4, y - 14), (x - 78, y - 14)], (244, 240, 230))
    draw.polygon([(x + 3, y - 190), (x + 80, y - 14), (x + 3, y - 20)], (214, 212, 208))
    u, v = 800 - side * int(RANDOM.integers(300, 560)), int(RANDOM.integers(170, 300))
    draw.polygon([(u - 52, v + 48), (u + 52, v + 48), (u + 12, v + 100), (u - 12, v + 100)], (170, 44, 40))
    for i, half in enumerate((70, 52, 30, 10)):
        draw.ellipse((u - half, v - 76, u + half, v + 76), (246, 204, 80) if i % 2 else (200, 52, 44))
    draw.rectangle((u - 9, v + 110, u + 9, v + 126), (84, 56, 34))
    return image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS), [(x // 2, y // 2 - 30), (u // 2, v // 2)]


def main(folder: Path) -> None:
    (folder / "stimuli").mkdir()
    table = ["image,subject,x,y,duration"]
    for n in range(24):
        image, sights = scene(n // 8)
        image.save(folder / f"stimuli/lake-{n:02}.jpg", quality=int(RANDOM.integers(80, 95)))
        for subject in range(3):
            for place in [(400, 300), *RANDOM.permutation([*sights, (400, 300), sights[subject % 2]])]:
                x, y = (place + RANDOM.normal(0, 22, 2)).clip(0, HEIGHT + np.array([199, -1]))
                table.append(f"lake-{n:02},{subject},{x:.1f},{y:.1f},{RANDOM.gamma(5, 0.05):.3f}")
    (folder / "fixations.csv").write_text("\n".join(table))
    picture = Path(__file__).resolve().parents[1] / "docs/preview.png"
    for command in [
        "sheaf convert images stimuli --fixations fixations.csv --centerbias fit --bandwidth 0.1 -o saliency",
        "sheaf preview saliency --rows 3 -o page.html",
    ]:
        subprocess.run(command.split(), cwd=folder, check=True)
    flags = [
        "--headless",
        "--hide-scrollbars",
        "--window-size=1100,868",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={folder}", f"--screenshot={picture}"]
    subprocess.run(["chromium", *flags, (folder / "page.html").as_uri()], check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
