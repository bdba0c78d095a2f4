"""sheaf.saliency against what pysaliency says of its files, and against histories that we make."""

import gzip
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import pandas as pd
from loader_tests import Case
from PIL import Image

import sheaf.saliency

REAL = Path(os.environ.get("SHEAF_REAL_DATA", os.devnull), "pysaliency")
FIELDS = "n", "subject", "x", "y", "t", "x_hist", "y_hist", "t_hist"


def items(folder, longest=40):
    """Returns the items of a dataset as pysaliency has them, but with whole pixels, in a sorted list."""
    columns = "fixation_subject,x,y,t,x_hist,y_hist,t_hist"
    found = []
    for b in sheaf.Loader(folder, as_="fixations", columns=columns, history=range(-longest, 0), batch_size=4):
        for i, n in enumerate(b["_row"]):
            histories = [b[name][i][~np.isnan(b["x_hist"][i])].tolist() for name in FIELDS[5:]]
            found.append([n, int(b["fixation_subject"][i]), b["x"][i], b["y"][i], b["t"][i], *histories])
    return sorted(found)


def as_items(fixations):
    return sorted([int(f[name]) if name in ("x", "y") else f[name] for name in FIELDS] for f in fixations)


def expected(path):
    (file,) = path.parent.glob(path.stem + ".expected.json*")
    return json.loads(gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes())


class Saliency(Case):
    def converted(self, stimuli, **options):
        out = tempfile.mkdtemp(dir=self.dir)
        sheaf.saliency.convert(stimuli, out, **options)
        return out

    def stimuli(self):
        with h5py.File(self.dir / "stimuli.hdf5", "w") as file:
            file.attrs.update(type="Stimuli", version="1.0", size=2)
            file["0"], file["1"] = np.zeros((9, 9), "u1"), np.ones((9, 12, 3), "u1")
        return self.dir / "stimuli.hdf5"

    def test_histories_survive_any_filter_and_order(self):
        random, fixations = np.random.default_rng(1), []
        for _ in range(60):  # Few values, so that scanpaths start alike and subjects see an image twice.
            n, subject = random.integers(2, size=2).tolist()
            xs, ys, ts = (random.integers(2, size=(3, 6)) + 0.25).tolist()
            for i in np.flatnonzero(random.random(6) < 0.7):
                values = n, subject, xs[i], ys[i], ts[i], xs[:i], ys[:i], ts[:i]
                fixations.append(dict(zip(FIELDS, values, strict=True)))
        fixations += fixations[::-7]
        with h5py.File(self.dir / "fixations.hdf5", "w") as file:
            file.attrs.update(type="Fixations", version="1.2", __attributes__='["subject"]')
            for name in FIELDS:
                pad = name.endswith("_hist")
                file[name] = [f[name] + [np.nan] * (5 - len(f[name])) if pad else f[name] for f in fixations]
        model = mock.Mock(log_density=lambda shape: np.full(shape, -np.log(shape[0] * shape[1])))
        stimuli = mock.MagicMock(to_hdf5=lambda path: shutil.copy(self.stimuli(), path), __len__=lambda _: 2)
        del stimuli.__fspath__
        stimuli.__getitem__.side_effect = [(9, 9), (9, 12)]
        with mock.patch("sheaf.saliency._fixations._CELLS", 64):
            folder = self.converted(stimuli, fixations=self.dir / "fixations.hdf5", centerbias=model)
        self.assertEqual(items(folder), as_items(fixations))
        self.assertEqual(len(pd.read_parquet(Path(folder, "_centerbias"))), 2)

    def test_command(self):
        command = [sys.executable, "-m", "sheaf.saliency", self.stimuli(), "-o", self.dir / "out"]
        subprocess.run([*command, "--folds", "3", "--centerbias=uniform"], check=True, capture_output=True)
        self.assertEqual(pd.read_parquet(self.dir / "out").columns[-2:].tolist(), ["centerbias", "fold"])
        failed = subprocess.run([*command, "--fixations", self.stimuli()], capture_output=True, text=True)
        self.assertIn("holds Stimuli, not Fixations", failed.stderr)

    @unittest.skipUnless(REAL.is_dir(), "needs SHEAF_REAL_DATA")
    def test_published_fixations(self):
        for path in [*REAL.glob("**/fixation*.hdf5"), *REAL.glob("scanpath*.hdf5")]:
            with self.subTest(path.name):
                folder = self.converted(path.with_name("stimuli.hdf5"), fixations=path)
                self.assertEqual(items(folder), as_items(expected(path)["fixations"]))

    @unittest.skipUnless(REAL.is_dir(), "needs SHEAF_REAL_DATA")
    def test_published_stimuli_and_maps(self):
        for stimuli, model in [
            ("stimuli", "centerbias"),
            ("small/stimuli", "small/centerbias"),
            ("small/stimuli", "small/centerbias-typed"),
            ("small/stimuli-in-memory", None),
            ("many/stimuli-in-memory", "many/model"),
        ]:
            path = REAL / f"{stimuli}.hdf5"
            folder = self.converted(path, centerbias=model and REAL / f"{model}.hdf5")
            rows = pd.read_parquet(folder)
            for row, want in zip(rows.itertuples(), expected(path)["stimuli"], strict=True):
                self.assertEqual([row.height, row.width], want["shape"][:2])
                if "sha256" in want:
                    pixels = Image.open(io.BytesIO(row.image)).tobytes()
                    self.assertEqual(hashlib.sha256(pixels).hexdigest(), want["sha256"])
                for name, value in want["attributes"].items():
                    self.assertEqual(getattr(row, name, row.name), value)
            if model:
                maps = pd.read_parquet(Path(folder, "_centerbias")).set_index("id")["map"]
                wanted = expected(REAL / model.removesuffix("-typed"))["maps"]
                for name, want in zip(rows.centerbias, wanted, strict=True):
                    values = np.frombuffer(maps[name], "<f4")
                    got = values[0], values[-1], values.max()
                    np.testing.assert_allclose(got, [want["first"], want["last"], want["max"]], atol=1e-4)


if __name__ == "__main__":
    unittest.main()
