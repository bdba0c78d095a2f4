"""Compares image datasets with what SciPy, Pillow and pandas make of the sources.

Usage: images.py SHEAF SCRATCH CHECK ARG...
"""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter, zoom
from scipy.special import logsumexp

SHEAF, SCRATCH, CHECK, *ARGS = sys.argv[1:]
os.chdir(SCRATCH)


def sheaf(*args):
    return subprocess.run([SHEAF, *map(str, args)], check=True, stdout=subprocess.PIPE).stdout


def convert(source, *flags):
    sheaf("convert", "images", source, "-o", "out", "--overwrite", *flags)


def convert_saliency(folder, *flags):
    convert(folder / "stimuli", "--fixations", folder / "fixations.csv", *flags)


def sample(view, *flags):
    """Yields the items of an epoch, and checks that each batch has one shape."""
    command = [SHEAF, "sample", "out", "--as", view, "--emit", "arrow", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for batch in pa.ipc.open_stream(process.stdout):
            frame = batch.to_pandas()
            assert len(frame[["height", "width"]].drop_duplicates()) == 1
            yield from frame.to_dict("records")
    assert process.returncode == 0


def load(folder):
    shapes = {path.name: Image.open(path).size[::-1] for path in (folder / "stimuli").iterdir()}
    return shapes, pd.read_csv(folder / "fixations.csv", float_precision="round_trip")


def stored_maps():
    maps = pd.read_parquet("out/_centerbias").set_index("id")["map"]
    assert maps.index.is_unique and not maps.duplicated().any()
    rows = pd.read_parquet("out", columns=["name", "height", "width", "centerbias"]).itertuples()
    return {r.name: np.frombuffer(maps[r.centerbias], "<f4").reshape(r.height, r.width) for r in rows}


def resized(template, shape):
    return zoom(template.astype("float64"), np.divide(shape, template.shape), order=0, mode="nearest")


def fitted(table, shapes, shape, bandwidth=0.0217, eps=2e-13):
    own = np.array([shapes[name] for name in table.image])
    counts = np.zeros(shape)
    np.add.at(counts, tuple((table[["y", "x"]].to_numpy() / own * shape).astype(int).T), 1)
    return np.log((1 - eps) * gaussian_filter(counts, np.multiply(bandwidth, shape)) + eps / counts.size)


def centerbias(folder):
    folder = Path(folder)
    shapes, table = load(folder)
    rng = np.random.default_rng(0)
    template = rng.normal(size=(1024, 1024))  # Neighbours differ, so one wrong index shows.
    np.save("template.npy", template)
    os.mkdir("maps")
    own = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    for name, values in own.items():
        np.save(f"maps/{Path(name).stem}.npy", values - logsumexp(values))
    fits = {shape: fitted(table, shapes, shape) for shape in set(shapes.values())}
    wide = {shape: fitted(table, shapes, shape, 0.05, 0.01) for shape in fits}
    sources = {
        "uniform": lambda name: np.zeros(shapes[name]),
        "template.npy": lambda name: resized(template, shapes[name]),
        "maps": own.get,
        "fit": lambda name: fits[shapes[name]],
        "fit --bandwidth 0.05 --eps 0.01": lambda name: wide[shapes[name]],
        "fit-loo": lambda name: fitted(table[table.image != name], shapes, shapes[name]),
    }
    for source, expected in sources.items():
        convert_saliency(folder, "--centerbias", *source.split())
        maps, worst = stored_maps(), 0
        assert maps.keys() == shapes.keys()
        for name, got in maps.items():
            want = expected(name)
            worst = max(worst, np.abs(got - (want - logsumexp(want))).max())
        print(f"{source}: differs from SciPy by at most {worst:.1e}")
        assert worst < 1e-4
        for item in sample("images", "--columns", "name,height,width,centerbias"):
            assert np.array_equal(item["centerbias"], maps[item["name"]].ravel())


def sizes():
    """The centerbias on the sizes of MIT1003, and on some that are barely images."""
    os.makedirs("source/stimuli")
    rng, rows = np.random.default_rng(1), []
    for height, width in [(405, 1024), (683, 1024), (1024, 685), (768, 1024), (1, 7), (5, 1), (2, 2)]:
        name = f"{height}x{width}.png"
        Image.new("L", (width, height)).save("source/stimuli/" + name)
        rows += [(name, x, y) for x, y in rng.beta(3, 3, (30, 2)) * (width, height)]
        rows += [(name, 0, 0), (name, width - 0.01, height - 0.01)]
    pd.DataFrame(rows, columns=["image", "x", "y"]).to_csv("source/fixations.csv", index=False)
    centerbias("source")


def npy():
    os.mkdir("images")
    Image.new("RGB", (7, 5)).save("images/a.png")
    values = np.random.default_rng(2).normal(size=(5, 7)).astype("float16")
    want = values - logsumexp(values.astype("float64"))
    for dtype in ["<f2", "<f4", "<f8", ">f4", ">f8"]:
        for order, version in [("C", 1), ("F", 1), ("C", 2), ("F", 3)]:
            with open("map.npy", "wb") as file:
                np.lib.format.write_array(file, values.astype(dtype, order=order), version=(version, 0))
            convert("images", "--centerbias", "map.npy")
            assert np.abs(stored_maps()["a.png"] - want).max() < 1e-6, (dtype, order, version)
    np.save("map.npy", np.array([{}], dtype=object))
    command = [SHEAF, "convert", "images", "images", "-o", "refused", "--centerbias", "map.npy"]
    assert b"pickled" in subprocess.run(command, capture_output=True).stderr


def views(folder):
    folder = Path(folder)
    shapes, table = load(folder)
    table = table.sort_values(["image", "subject", "index"])
    table.sample(frac=1, random_state=0).to_csv("shuffled.csv", index=False)
    convert(folder / "stimuli", "--fixations", "shuffled.csv")
    totals = table.image.value_counts()

    for average, mask in [("fixation", "dense"), ("image", "sparse")]:
        items = list(sample("images", "--average", average, "--mask", mask, "--batch-size", "3"))
        assert sorted(item["name"] for item in items) == sorted(shapes)
        for item in items:
            own = table[table.image == item["name"]]
            x, y = own.x.astype(int), own.y.astype(int)
            assert list(item["x"]) == list(x) and list(item["y"]) == list(y)
            assert item["weight"] == (len(own) if average == "fixation" else 1)
            want = np.zeros(shapes[item["name"]], int)
            np.add.at(want, (y, x), 1)
            if mask == "dense":
                assert np.array_equal(item["mask"], want.ravel())
            else:
                assert np.array_equal((item["mask_y"], item["mask_x"]), want.nonzero())
                assert np.array_equal(item["mask_count"], want[want.nonzero()])

    def key(name, x, y, x_hist, y_hist, weight):
        return name, int(x), int(y), np.nan_to_num([*x_hist, *y_hist], nan=-9).tobytes(), weight

    columns = "name,x,y,x_hist,y_hist,weight"
    for history, flags in [
        ([-1, -2], []),
        ([-3, -1], ["--history", "-3,-1", "--average", "image"]),
        ([-2], ["--history", "-2", "--require-history"]),
    ]:
        paths = table.groupby(["image", "subject"])
        x_hist, y_hist = (np.stack([paths[axis].shift(-back) for back in history], 1) for axis in "xy")
        want = Counter(
            key(row.image, row.x, row.y, xs, ys, 1 / totals[row.image] if "image" in flags else 1)
            for row, xs, ys in zip(table.itertuples(), x_hist, y_hist, strict=True)
            if "--require-history" not in flags or not np.isnan(xs).any()
        )
        items = sample("fixations", "--columns", columns + ",height,width", *flags)
        assert Counter(key(*(item[c] for c in columns.split(","))) for item in items) == want
        print(f"{want.total()} fixations agree under {flags}")


def export(folder):
    folder = Path(folder)
    convert_saliency(folder, "--centerbias", "fit")
    sheaf("export", "out", "-o", "back", "--centerbias")
    _, table = load(folder)
    for name, want in stored_maps().items():
        assert Path("back", name).read_bytes() == (folder / "stimuli" / name).read_bytes()
        assert np.array_equal(np.load(f"back/centerbias/{Path(name).stem}.npy"), want)
    back = pd.read_csv("back/fixations.csv", float_precision="round_trip")
    pd.testing.assert_frame_equal(back, table, check_exact=True)


def dataset_bytes(folder):
    folder = Path(folder)
    convert_saliency(folder, "--centerbias", "fit")
    shapes, _ = load(folder)

    def size(path):
        return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())

    images, maps = size(folder / "stimuli"), sum(4 * h * w for h, w in set(shapes.values()))
    parts = images + maps + (folder / "fixations.csv").stat().st_size
    print(f"{size(Path('out'))} bytes: {size(Path('out')) / parts:.3f} of the images, one map and the table")
    assert size(Path("out")) <= parts + 0.05 * images


def pixels(build, folder):
    for flags in [[], ["--orient"], ["--orient", "--pixels"]]:
        convert(folder, *flags)
        worst, count = 0, 0
        for item in sample("images"):
            count += 1
            image = Image.open(Path(folder, item["name"]))
            kind = image.format
            if flags:
                image = ImageOps.exif_transpose(image)
            if image.mode == "I;16":
                image = Image.fromarray((np.asarray(image) >> 8).astype("uint8"))
            want = np.asarray(image.convert("RGB")).transpose(2, 0, 1)
            got = np.frombuffer(item["pixels"], "uint8").reshape(3, item["height"], item["width"])
            assert got.shape == want.shape, item["name"]
            difference = np.abs(got.astype("int16") - want).mean()
            assert difference <= (2.5 if kind == "JPEG" and build == "default" else 0), (
                item["name"],
                difference,
            )
            worst = max(worst, difference)
        assert count == sum(p.suffix in Image.registered_extensions() for p in Path(folder).rglob("*"))
        print(f"{count} images under {flags}: the greatest mean difference from Pillow is {worst:.3f}")


def manual(root):
    """Runs the Python of the manual, and checks what it makes."""
    os.symlink(Path(root, "testdata"), "testdata")
    folder = Path("testdata/saliency")
    convert_saliency(folder, "--centerbias", folder / "template.npy")
    os.rename("out", "saliency")
    sys.path.append(str(Path(root, "cmd/python")))
    os.environ["PATH"] = os.path.dirname(SHEAF) + os.pathsep + os.environ["PATH"]
    made = {}
    for block in re.findall(r"```python\n(.*?)```", Path(root, "docs/images.md").read_text(), re.DOTALL):
        exec(block, made)
    assert np.array_equal(made["image"], Image.open(folder / "stimuli/balloon.jpg"))
    want = resized(np.load(folder / "template.npy"), made["image"].shape[:2])
    assert np.abs(made["centerbias"] - (want - logsumexp(want))).max() < 1e-4
    columns = ["--columns", "name,subject,x,y"]
    from_files, from_table = (sheaf("cat", name, *columns).splitlines() for name in ("from-hdf5", "saliency"))
    assert sorted(from_files) == sorted(from_table)


checks = {f.__name__: f for f in [centerbias, sizes, npy, views, export, dataset_bytes, pixels, manual]}
checks[CHECK](*ARGS)
