"""Nested data through the command, held to the tools that publish it. python_test.go runs this."""

import base64
import glob
import gzip
import hashlib
import json
import math
import os
import random
import subprocess
import tempfile
import unittest
import warnings

import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import sheaf

REAL = os.environ.get("SHEAF_REAL_DATA")
needs_real_data = unittest.skipUnless(REAL, "SHEAF_REAL_DATA is not set")


def run(*args):
    done = subprocess.run(["sheaf", *map(str, args)], capture_output=True, check=False)
    if done.returncode:
        raise AssertionError(done.stderr.decode())
    return done.stdout


def cat(path, *flags):
    return pa.ipc.open_stream(run("cat", path, "--emit", "arrow", *flags)).read_all()


def expected(folder):
    with open(f"{REAL}/{folder}/expected.json") as file:
        return json.load(file)


def plain(value, drop_nulls=False):
    """Return a value in the form in which the tools agree: a map is a list of pairs."""
    if isinstance(value, dict):
        if list(value) == ["key", "value"]:
            return plain(list(value.values()))
        return {k: plain(v, drop_nulls) for k, v in value.items() if not (drop_nulls and v is None)}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(v, drop_nulls) for v in value]
    return "NaN" if isinstance(value, float) and math.isnan(value) else value


def random_type(rng, depth, tensors):
    kind = rng.randrange(5 if tensors else 4) if depth else -1
    inner = lambda: random_type(rng, rng.randrange(depth), tensors)  # noqa: E731
    if kind in (0, 1):
        return pa.struct(
            [(name, inner()) for name in rng.sample(["a", "B", "x y", "list"], rng.randint(1, 3))]
        )
    if kind == 2:
        return pa.list_(inner())
    if kind == 3:
        return pa.map_(pa.string(), inner())
    if kind == 4:
        return pa.list_(inner(), rng.randint(1, 3))
    return rng.choice([pa.bool_(), pa.int16(), pa.int64(), pa.float64(), pa.string(), pa.binary()])


def random_value(rng, kind, nulls):
    # pyarrow cannot read a null fixed-size list from Parquet, its own files included.
    if rng.random() < nulls and "fixed_size_list" not in str(kind):
        return None
    inner = lambda kind: random_value(rng, kind, nulls)  # noqa: E731
    if pa.types.is_struct(kind):
        return {field.name: inner(field.type) for field in kind}
    if pa.types.is_map(kind):
        return [(f"k{i}", inner(kind.item_type)) for i in range(rng.randrange(3))]
    if pa.types.is_fixed_size_list(kind):
        return [inner(kind.value_type) for _ in range(kind.list_size)]
    if pa.types.is_list(kind):
        return [inner(kind.value_type) for _ in range(rng.randrange(4))]
    n = rng.randrange(rng.choice([3, 30000]))
    return {"bool": n % 2 == 0, "double": n / 7, "string": f"é{n}", "binary": b"\xff%d" % n}.get(str(kind), n)


def random_table(seed, rows, tensors=True):
    rng = random.Random(seed)
    kinds = [random_type(rng, rng.randint(1, 4), tensors) for _ in range(4)]
    nulls = rng.choice([0, 0.2])
    columns = {
        f"c{i}": pa.array([random_value(rng, k, nulls) for _ in range(rows)], k) for i, k in enumerate(kinds)
    }
    return pa.table({"id": range(rows), **columns})


class Case(unittest.TestCase):
    def path(self, name):
        return os.path.join(self.enterContext(tempfile.TemporaryDirectory()), name)

    def convert(self, *args):
        out = self.path("out")
        run("convert", *args, "-o", out)
        return out

    def same(self, got, want, what=None):
        self.assertEqual(len(got), len(want), what)
        for i, (a, b) in enumerate(zip(got, want, strict=True)):
            self.assertEqual(plain(a), plain(b), (what, i))


class RandomSchemas(Case):
    def test_both_ways_through_pyarrow(self):
        for seed in range(24):
            table, source = random_table(seed, 400), self.path("in")
            if seed % 4 == 3:
                with pa.ipc.new_file(
                    source, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
                ) as out:
                    out.write_table(table, max_chunksize=150)
            else:  # Small pages make rows run on from one into the next.
                options = {"compression": ["none", "snappy"][seed % 2], "use_dictionary": seed % 3 == 0}
                version = "2.0" if seed % 4 == 2 else "1.0"
                pq.write_table(
                    table,
                    source,
                    data_page_size=200,
                    write_batch_size=7,
                    data_page_version=version,
                    **options,
                )
            want = table.to_pylist()
            self.same(cat(source).to_pylist(), want, seed)
            form, profile = ["parquet", "arrow"][seed // 3 % 2], ["balanced", "fast", "compact"][seed % 3]
            out = self.convert("parquet", source, "--format", form, "--profile", profile)
            back = pyarrow.dataset.dataset(out, format=form).to_table()
            self.same(back.to_pylist(), want, seed)
            self.assertEqual(cat(self.convert("parquet", out)).schema.types, table.schema.types, seed)
            for place in (source, out):
                rows = random.Random(seed).choices(range(400), k=50)
                self.same(sheaf.Dataset(place).__getitems__(rows), [want[i] for i in rows], seed)

    def test_other_tools_read_the_shards(self):
        self.enterContext(warnings.catch_warnings(action="ignore"))  # PySpark leaves sockets open.
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
        }
        spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        self.addCleanup(spark.stop)
        for seed in range(6):
            table, source = random_table(100 + seed, 300, tensors=seed % 2 == 0), self.path("in.parquet")
            pq.write_table(table, source)
            out = self.convert("parquet", source, "--profile", ["balanced", "fast", "compact"][seed % 3])
            want = table.to_pylist()
            frame = pd.read_parquet(out, dtype_backend="pyarrow")
            self.same(pa.Table.from_pandas(frame).to_pylist(), want, "pandas")
            self.same(pl.read_parquet(f"{out}/*.parquet").to_arrow().to_pylist(), want, "polars")
            self.same(duckdb.sql(f"from '{out}/*.parquet'").to_arrow_table().to_pylist(), want, "duckdb")
            self.same(spark.read.parquet(out).orderBy("id").toArrow().to_pylist(), want, "spark")


class Tensors(Case):
    def test_a_batch_is_one_block(self):
        values = np.arange(5 * 6, dtype=np.float32).reshape(5, 2, 3)
        flat = pa.FixedSizeListArray.from_arrays(values.ravel(), 6)
        source = self.path("in.parquet")
        pq.write_table(
            pa.table({"flat": flat, "grid": pa.FixedShapeTensorArray.from_numpy_ndarray(values)}), source
        )
        out = self.convert("parquet", self.convert("parquet", source), "--profile", "fast")
        (batch,) = sheaf.Loader(out, batch_size=5)
        np.testing.assert_array_equal(batch["grid"], values[batch["_row"]])
        np.testing.assert_array_equal(batch["flat"], values.reshape(5, 6)[batch["_row"]])
        np.testing.assert_array_equal(pq.read_table(out)["grid"].chunk(0).to_numpy_ndarray(), values)

    def test_pandas_opens_null_tensors(self):
        source = self.path("in.jsonl")
        for rows in ([[1, 2], None], [None, [1, 2]]):
            with open(source, "w") as file:
                file.writelines(json.dumps({"v": row}) + "\n" for row in rows)
            out = self.convert("jsonl", source, "--types", "v=tensor<float32, 2>", "--shard-size", 1)
            self.same(pd.read_parquet(out)["v"], rows)
            self.assertEqual(cat(self.convert("parquet", out)).schema.types, [pa.list_(pa.float32(), 2)])


@needs_real_data
class RealFiles(Case):
    def test_parquet(self):
        names = ["nested_*", "null_list", "nullable.impala", "old_list_structure", "repeated_no_annotation"]
        files = [f for name in names for f in glob.glob(f"{REAL}/parquet/{name}.parquet")]
        for file in files + glob.glob(f"{REAL}/parquet-nested/*.parquet"):
            if "nested_structs.rust" in file:  # Its timestamps are past what Python holds.
                continue
            want = pq.read_table(file).to_pylist()
            self.same(cat(file).to_pylist(), want, file)
            self.same(pq.read_table(self.convert("parquet", file)).to_pylist(), want, file)

    def test_json(self):
        for name in expected("jsonl"):
            with (gzip.open if name.endswith(".gz") else open)(f"{REAL}/jsonl/{name}", "rt") as file:
                want = json.load(file) if name.endswith(".json") else [json.loads(line) for line in file]
            back = run("export", self.convert("jsonl", f"{REAL}/jsonl/{name}"), "-o", "-")
            self.same(plain([json.loads(line) for line in back.splitlines()], True), plain(want, True), name)

    def test_webdataset(self):
        for name, samples in expected("webdataset").items():
            fields = {field for sample in samples for field in sample["fields"]}
            raw = ",".join(f"{field}=binary" for field in fields)
            rows = cat(self.convert("tar", f"{REAL}/webdataset/{name}", "--types", raw)).to_pylist()
            self.assertEqual([row.pop("key") for row in rows], [sample["key"] for sample in samples])
            got = [
                {k: hashlib.sha256(v).hexdigest() for k, v in row.items() if v is not None} for row in rows
            ]
            self.same(
                got, [{k: v["sha256"] for k, v in sample["fields"].items()} for sample in samples], name
            )
            parse = {"cls": int, "json": json.loads, "txt": bytes.decode}
            for typed, row in zip(
                cat(self.convert("tar", f"{REAL}/webdataset/{name}")).to_pylist(), rows, strict=True
            ):
                want = {k: parse.get(k, bytes)(v) for k, v in row.items() if v is not None}
                self.assertEqual(plain({**typed, "key": None}, True), plain(want, True))

    def test_hugging_face(self):
        cache = self.path("cache")
        for name in [
            "arrays",
            "chat",
            "configs/paragraphs",
            "configs/words",
            "digits",
            "photos",
            "saved-photos",
        ]:
            name, _, config = name.partition("/")
            folder = f"{REAL}/huggingface/{name}"
            if name.startswith("saved"):
                splits = datasets.load_from_disk(folder)
            else:
                splits = datasets.load_dataset(folder, config or None, cache_dir=cache)
            for split, want in splits.items():
                subset = ["--subset", f"{config}/{split}".lstrip("/")]
                out = self.convert("parquet", folder, *subset)
                for got in (cat(folder, *subset), cat(out)):
                    self.same(got.to_pylist(), want.data.to_pylist(), name)
                back = datasets.load_dataset("parquet", data_files=f"{out}/*.parquet", cache_dir=cache)[
                    "train"
                ]
                self.same(back.data.to_pylist(), want.data.to_pylist(), name)
                if name != "arrays":
                    self.assertEqual(back.features, want.features)
                if name == "photos":
                    names = json.loads(run("info", out, "--json"))["class_names"]
                    self.assertEqual(names, {"label": want.features["label"].names})
                    first = json.loads(run("get", out, 0, "--columns", "image.bytes"))["image.bytes"]
                    self.assertEqual(base64.b64decode(first), want.data["image"][0]["bytes"].as_py())

    def test_hugging_face_arrays_keep_their_shape(self):
        want = datasets.load_from_disk(f"{REAL}/huggingface/saved-arrays")
        out = self.convert("parquet", f"{REAL}/huggingface/saved-arrays")
        (batch,) = sheaf.Loader(out, batch_size=len(want), no_shuffle=True)
        arrays = {k: v for k, v in want.features.items() if isinstance(v, datasets.Array2D) and v.shape[0]}
        self.assertTrue(arrays)
        for name, feature in arrays.items():
            self.assertEqual(batch[name].shape, (len(want), *feature.shape))
            self.same(batch[name], want.data[name].to_pylist())


if __name__ == "__main__":
    unittest.main()
