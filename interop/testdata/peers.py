"""Reads and writes tables with other tools, for the Go tests beside this folder.

It answers one JSON request a line, so that all the tests share one Spark session.
"""

import decimal
import functools
import glob
import hashlib
import json
import math
import os
import re
import struct
import sys
import tempfile
import traceback
import uuid

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import writers

SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def spark():
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "2g",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # for a short life
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.codegen.wholeStage": "false",  # Compiling each query takes longer than running it.
        "spark.sql.warehouse.dir": SCRATCH.name,
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def is_list(t):
    return isinstance(t, (pa.ListType, pa.MapType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType))


def type_name(t):
    """The Sheaf type that docs/other-tools.md gives for an Arrow type, or None."""
    if pa.types.is_dictionary(t):
        return type_name(t.value_type)
    if pa.types.is_struct(t):
        return f"struct<{', '.join(f'{f.name}: {type_name(f.type)}' for f in t)}>"
    if pa.types.is_map(t):
        return f"map<{type_name(t.key_type)}, {type_name(t.item_type)}>"
    if pa.types.is_fixed_size_list(t):
        return f"tensor<{type_name(t.value_type)}, {t.list_size}>"
    if is_list(t):
        return f"list<{type_name(t.value_type)}>"
    if pa.types.is_decimal(t):
        return f"decimal({t.precision},{t.scale})" if 0 <= t.scale <= t.precision <= 38 else "string"
    if pa.types.is_timestamp(t):
        return "timestamp_utc" if t.tz else "timestamp"
    names = {
        "bool": "bool",
        "int8": "int8",
        "int16 uint8": "int16",
        "int32 uint16": "int32",
        "int64 uint32 duration": "int64",
        "uint64": "decimal(20,0)",
        "halffloat float": "float32",
        "double": "float64",
        "string large_string string_view null time32 time64": "string",
        "extension<arrow.json> extension<arrow.uuid>": "string",
        "binary large_binary binary_view fixed_size_binary": "binary",
        "date32 date64": "date",
    }
    return next((name for kinds, name in names.items() if str(t).split("[")[0] in kinds.split()), None)


def cell(v):
    """A value as the function of that name in peers_test.go spells it."""
    match v:
        case None:
            return None
        case bool():
            return str(v).lower()
        case float():
            return "NaN" if math.isnan(v) else struct.pack(">d", v).hex()
        case decimal.Decimal():
            return f"{v:f}"
        case str() if len(v.encode()) > 1000:
            return hashlib.sha256(v.encode()).hexdigest()
        case bytes():
            return (hashlib.sha256(v).digest() if len(v) > 1000 else v).hex()
        case int() | str() | uuid.UUID():
            return str(v)
    raise TypeError(type(v))


def values(array):
    """The cells of an array. Dates are days and timestamps microseconds since 1970."""
    t = array.type
    if pa.types.is_dictionary(t):
        entries = values(array.dictionary)
        return [None if i is None else entries[i] for i in array.indices.to_pylist()]
    if pa.types.is_struct(t):
        fields = zip(*map(values, array.flatten()), strict=True)
        return [list(cells) if row.is_valid else None for row, cells in zip(array, fields, strict=True)]
    if is_list(t):
        return [values(row.values) if row.is_valid else None for row in array]
    if pa.types.is_time(t):
        return [v and re.sub(r"\.0+$", "", v) for v in array.cast(pa.string()).to_pylist()]
    if pa.types.is_timestamp(t):
        array = array.cast(pa.timestamp("us", t.tz)).cast(pa.int64())
    elif pa.types.is_date(t):
        array = array.cast(pa.date32()).cast(pa.int32())
    elif pa.types.is_duration(t):
        array = array.cast(pa.int64())
    elif pa.types.is_float16(t):
        array = array.cast(pa.float32())
    return [cell(v) for v in array.to_pylist()]


def describe(table):
    """The columns of a table. One that Sheaf does not hold has no type."""
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = type_name(column.type)
        cells = [v for chunk in column.chunks for v in values(chunk)] if kind else []
        columns.append({"name": name, "type": kind or "", "cells": cells})
    return columns


def read_arrow_file(path):
    with open(path, "rb") as f:
        is_file = f.read(6) == b"ARROW1"
    return (pa.ipc.open_file if is_file else pa.ipc.open_stream)(path).read_all()


def read(tool, path, format="parquet"):
    """Reads a folder as a user of the tool would. pyarrow also reads one file."""
    pattern = f"{path}/*.{format}"
    match tool, format:
        case "pyarrow", "parquet":
            table = pq.read_table(path)
        case "pyarrow", "arrow":
            table = (
                ds.dataset(path, format="ipc").to_table() if os.path.isdir(path) else read_arrow_file(path)
            )
        case "pandas", "parquet":
            table = pa.Table.from_pandas(pd.read_parquet(path), preserve_index=False)
        case "pandas with Arrow types", "parquet":
            pd.read_parquet(path)  # NumPy's types cannot tell null from NaN, but must load too.
            table = pa.Table.from_pandas(pd.read_parquet(path, dtype_backend="pyarrow"), preserve_index=False)
        case "pandas" | "pandas with Arrow types", "arrow":
            frames = [pd.read_feather(f, dtype_backend="pyarrow") for f in sorted(glob.glob(pattern))]
            table = pa.Table.from_pandas(pd.concat(frames), preserve_index=False)
        case "polars", _:
            table = (pl.read_parquet if format == "parquet" else pl.read_ipc)(pattern).to_arrow()
        case "duckdb", "parquet":
            table = duckdb.read_parquet(pattern).to_arrow_table()
        case "spark", "parquet":
            table = spark().read.parquet(path).toArrow()
    return describe(table)


def select(tool, path, conditions):
    """For each SQL condition, the count and the sum of the ids of the rows that meet it."""
    source = f"parquet.`{path}`" if tool == "spark" else f"'{path}/*.parquet'"
    if tool == "spark":
        spark().sql(f"create or replace temporary view t as select * from {source}")
        union = " union all ".join(f"select {i} as i, id from t where {c}" for i, c in enumerate(conditions))
        query = f"select i, count(*), sum(id) from ({union}) group by i"
        found = {i: [count, total] for i, count, total in spark().sql(query).collect()}
        return [found.get(i, [0, 0]) for i in range(len(conditions))]
    query = "select count(*), coalesce(sum(id), 0) from {} where {}"
    return [duckdb.sql(query.format(source, c)).fetchone() for c in conditions]


def spark_filter(path, condition, out):
    spark().read.parquet(path).where(condition).repartition(3).write.parquet(out)


def read_stream_in_pandas(path, columns):
    frame = pa.ipc.open_stream(path).read_pandas()[columns]
    return describe(pa.Table.from_pandas(frame, preserve_index=False))


def evaluate(code):
    """Runs a line of Python that opens a dataset, and reads all of what it gives."""
    names = {"pandas": pd, "polars": pl, "duckdb": duckdb, "pyarrow": pa, "glob": glob}
    if code.startswith("datasets."):
        os.environ.update(HF_HUB_OFFLINE="1", HF_HOME=SCRATCH.name)
        import datasets

        return describe(eval(code, names | {"datasets": datasets}).data.table)
    result = eval(code, names | ({"spark": spark()} if "spark" in code else {}))
    if isinstance(result, pd.DataFrame):
        result = pa.Table.from_pandas(result, preserve_index=False)
    if isinstance(result, pl.LazyFrame):
        result = result.collect()
    for method in ["toArrow", "to_arrow_table", "to_arrow"]:
        if hasattr(result, method):
            return describe(getattr(result, method)())
    return describe(result)


def write(tool, folder):
    """Writes files in a tool's many ways. Returns their paths, and the table that each holds."""
    cases = writers.with_spark(spark(), folder) if tool == "spark" else writers.ALL[tool](folder)
    return [{"path": path, "columns": describe(table)} for path, table in cases]


def serve():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Java prints to standard output.
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = {"result": globals()[request["call"]](*request["args"])}
        except Exception:
            reply = {"error": traceback.format_exc()[-4000:]}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve()
