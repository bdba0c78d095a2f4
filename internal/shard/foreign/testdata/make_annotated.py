"""Writes the files here whose values depend on their metadata, and what their writers read back.

Run it in this folder, with pandas, pyarrow and pyspark.
"""

import glob
import json
import os
import shutil
import tempfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

expected: dict[str, dict[str, list[str]]] = {}


def save(name: str, table: pa.Table, columns: dict[str, list[str]]) -> None:
    """Write a table in both formats."""
    pq.write_table(table, f"{name}.parquet", write_statistics=False)
    with pa.ipc.new_file(f"{name}.arrow", table.schema) as writer:
        writer.write_table(table)
    expected[f"{name}.parquet"] = expected[f"{name}.arrow"] = columns


units = ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "B", "D", "h", "15min", "s", "ms", "us", "ns"]
times = ["2024-02-29 13:14:15.123456789", None, "1969-11-03 01:02:03.004005006"]
frame = pd.DataFrame({unit: pd.PeriodIndex(times, freq=unit) for unit in units})
frame.index = pd.RangeIndex(7, -5, -4, name="id")
save("periods", pa.Table.from_pandas(frame), {k: list(map(str, v)) for k, v in frame.reset_index().items()})

pq.write_table(pa.table({"n": [7] * 50_000}), "large-pages.parquet", use_dictionary=False, compression="gzip")

kind = pa.fixed_shape_tensor(pa.int32(), [2, 3, 4], permutation=[2, 0, 1])
cubes = np.arange(48, dtype=np.int32).reshape(2, 2, 3, 4)
tensors = pa.ExtensionArray.from_storage(kind, pa.array(cubes.reshape(2, 24).tolist(), kind.storage_type))
logical = cubes.transpose(0, 3, 1, 2)  # By the specification: pyarrow 25 repeats and drops elements here.
flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, -3], pa.int8()))
lists = pa.ListArray.from_arrays([0, 2, 2], flags)
save(
    "extensions",
    pa.table({"tensor": tensors, "flag": flags, "flags": lists}),
    {
        "tensor": [str(t.tolist()).replace(",", "") for t in logical],
        "flag": [str(v).lower() for v in flags.to_pylist()],
        "flags": [str(v).lower().replace(",", "") for v in lists.to_pylist()],
    },
)

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    .getOrCreate()
)


def from_spark(name: str, query: str, settings: dict[str, str]) -> None:
    """Write a query's rows as one file, and record them in UTC as Spark reads them back."""
    for key, value in settings.items():
        spark.conf.set("spark.sql." + key, value)
    with tempfile.TemporaryDirectory() as folder:
        spark.sql(query).coalesce(1).write.mode("overwrite").parquet(folder)
        shutil.copy(glob.glob(folder + "/*.parquet")[0], name)
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    back = spark.read.parquet(name)
    texts = back.selectExpr(*(f"cast({c} as string) {c}" for c in back.columns)).collect()
    expected[name] = {c: [row[c] for row in texts] for c in back.columns}


days = ["0001-01-01", "0100-02-28", "0100-03-01", "0999-12-31", "1500-03-01", "1582-10-04", "1582-10-15"]
rows = ",".join(f"('{day}')" for day in [*days, "1850-06-01", "2024-02-29"])
query = f"""select date(d) day, timestamp(d) midnight, timestamp(d || ' 23:59:59.999') late,
    cast(d as timestamp_ntz) wall from values {rows} t(d)"""
legacy = {"parquet.datetimeRebaseModeInWrite": "LEGACY", "parquet.int96RebaseModeInWrite": "LEGACY"}
for name, zone, stored in [
    ("int96", "UTC", "INT96"),
    ("micros", "Etc/UTC", "TIMESTAMP_MICROS"),
    ("offset", "-08:00", "TIMESTAMP_MILLIS"),
    ("gmt", "GMT-08:00", "TIMESTAMP_MICROS"),
    ("berlin", "Europe/Berlin", "INT96"),
]:
    settings = {"session.timeZone": zone, "parquet.outputTimestampType": stored}
    from_spark(f"legacy-{name}.parquet", query, legacy | settings)
from_spark("legacy-dates-only.parquet", query, {"parquet.int96RebaseModeInWrite": "CORRECTED"})

query = "select repeat(char(97 + id), 150000) || id text from range(5)"
from_spark("hadoop-lz4.parquet", query, {"parquet.compression.codec": "lz4"})
del expected["hadoop-lz4.parquet"]

with open("annotated.json", "w") as file:
    file.write("{\n" + ",\n".join(f'"{k}": {json.dumps(v)}' for k, v in expected.items()) + "\n}\n")
