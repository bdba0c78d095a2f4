"""Writes tables in the many ways that other tools do, for peers.py.

Each function yields the path of a file or folder, and the table that it holds.
"""

import datetime as dt
import decimal
import itertools
import random
import uuid

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 1500
decimal.getcontext().prec = 80


def make(makers, lists):
    """A table with a column for each type, a list of each type in lists, and nulls in all."""
    rng = random.Random(1)

    def maybe(value):
        return None if rng.random() < 0.1 else value

    columns = {"id": pa.array(range(ROWS), pa.int64())}
    for name, (kind, draw) in makers.items():
        columns[name] = pa.array([maybe(draw(rng)) for _ in range(ROWS)], kind)
        if name in lists:
            lengths = (rng.choice([0, 1, 2, 5, 400 if i % 250 == 7 else 3]) for i in range(ROWS))
            rows = [maybe([maybe(draw(rng)) for _ in range(n)]) for n in lengths]
            columns[f"list_{name}"] = pa.array(rows, pa.list_(kind))
    return pa.table(columns)


def integers(low, high):
    return lambda rng: rng.choice([low, high, rng.randint(low, high), rng.randint(0, 9)])


def decimals(precision, scale):
    most = 10**precision - 1
    return lambda rng: decimal.Decimal(integers(-most, most)(rng)).scaleb(-scale)


def floats(rng):
    return rng.choice([float("nan"), float("inf"), -0.0, 6e-8, rng.uniform(-1e4, 1e4), rng.random()])


def words(rng):
    return " ".join(rng.choices(["rye", "épeautre", "小麦", "wholemeal"], k=rng.randrange(6)))


def moments(rng):
    return dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=rng.randint(-2 * 10**15, 4 * 10**15))


COMMON = {
    "bool": (pa.bool_(), lambda rng: rng.random() < 0.3),
    **{
        f"int{n}": (pa.type_for_alias(f"int{n}"), integers(-(2 ** (n - 1)), 2 ** (n - 1) - 1))
        for n in (8, 16, 32, 64)
    },
    "float32": (pa.float32(), floats),
    "float64": (pa.float64(), floats),
    "string": (pa.string(), words),
    "binary": (pa.binary(), lambda rng: rng.randbytes(rng.randrange(20))),
    "date": (pa.date32(), lambda rng: moments(rng).date()),
    "local": (pa.timestamp("us"), moments),
    "utc": (pa.timestamp("us", "UTC"), moments),
    **{f"decimal{p}": (pa.decimal128(p, 3), decimals(p, 3)) for p in (7, 18, 22, 38)},
}
MORE = COMMON | {
    **{f"uint{n}": (pa.type_for_alias(f"uint{n}"), integers(0, 2**n - 1)) for n in (8, 16, 32, 64)},
    "millis": (pa.timestamp("ms"), integers(-(10**12), 10**12)),
    "nanos": (pa.timestamp("ns"), moments),
    "time": (pa.time64("ns"), integers(0, 86400 * 10**9 - 1)),
}
ARROW = MORE | {
    "zoned": (pa.timestamp("s", "Asia/Tokyo"), integers(-(10**9), 10**9)),
    "time32": (pa.time32("ms"), integers(0, 86400 * 10**3 - 1)),
    "date64": (pa.date64(), lambda rng: moments(rng).date()),
    "duration": (pa.duration("us"), integers(-(10**12), 10**12)),
    "half": (pa.float16(), floats),
    "large": (pa.large_string(), words),
    "view": (pa.string_view(), words),
    "fixed": (pa.binary(3), lambda rng: rng.randbytes(3)),
    "decimal9": (pa.decimal32(9, 9), decimals(9, 9)),
    "decimal70": (pa.decimal256(70, 20), decimals(70, 20)),
    "category": (pa.dictionary(pa.int16(), pa.string()), words),
    "null": (pa.null(), lambda rng: None),
    "triple": (pa.list_(pa.float32(), 3), lambda rng: [floats(rng) for _ in range(3)]),
    "long": (pa.large_list(pa.int16()), lambda rng: list(range(rng.randrange(4)))),
    "struct": (pa.struct([("a", pa.int32()), ("b", pa.string())]), lambda rng: {"a": 1, "b": words(rng)}),
    "map": (pa.map_(pa.string(), pa.int8()), lambda rng: [(words(rng), 1)]),
    "nested": (pa.list_(pa.list_(pa.int8())), lambda rng: [[1], []]),
    "last": (pa.int32(), integers(0, 99)),
}
LISTS = {"bool", "int32", "uint64", "float32", "string", "decimal22", "nanos", "view", "category", "null"}


def parquet_with_pyarrow(folder):
    table = make(ARROW, LISTS).drop_columns("triple")  # pyarrow cannot read back its nulls.
    small = {"data_page_size": 600, "write_batch_size": 50, "row_group_size": 700}
    codecs = ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]
    ways = [
        {},
        {"version": "1.0", "coerce_timestamps": "us", "use_compliant_nested_type": False},
        {"store_decimal_as_integer": True, "dictionary_pagesize_limit": 400, **small},
        {"use_deprecated_int96_timestamps": True},
    ]
    for i, (codec, version) in enumerate(itertools.product(codecs, ["1.0", "2.0"])):
        more = {
            "write_page_index": i % 4 < 2,
            "use_dictionary": i % 3 == 0,
            "write_page_checksum": i % 5 == 0,
        }
        ways.append({"compression": codec, "data_page_version": version, **small, **more})
    numbers = ["id", "int8", "int32", "int64", "uint32", "uint64", "nanos", "list_int32.list.element"]
    texts = ["string", "binary", "list_string.list.element"]
    for encodings in [
        dict.fromkeys(numbers, "DELTA_BINARY_PACKED") | dict.fromkeys(texts, "DELTA_LENGTH_BYTE_ARRAY"),
        dict.fromkeys([*texts, "fixed", "decimal22"], "DELTA_BYTE_ARRAY") | {"bool": "RLE"},
        dict.fromkeys([*numbers, "float32", "float64", "half", "fixed", "decimal38"], "BYTE_STREAM_SPLIT"),
    ]:
        ways.append({"use_dictionary": False, "column_encoding": encodings, **small})
    for i, options in enumerate(ways):
        path = f"{folder}/{i}.parquet"
        pq.write_table(table, path, **options)
        changes_types = "version" in options or "use_deprecated_int96_timestamps" in options
        yield path, pq.read_table(path) if changes_types else table


def arrow_with_pyarrow(folder):
    table = make(ARROW | {"views": (pa.list_view(pa.int8()), lambda rng: [1] * rng.randrange(3))}, LISTS)
    for codec, new in itertools.product([None, "lz4", "zstd"], [pa.ipc.new_file, pa.ipc.new_stream]):
        path = f"{folder}/{codec}-{new.__name__}.arrow"
        with new(path, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
            writer.write_table(table, max_chunksize=333)
        yield path, table

    growing = [pa.table({"c": pa.array(list(text)).dictionary_encode()}) for text in ["aba", "abcc", "abcda"]]
    for deltas, new in [(True, pa.ipc.new_file), (True, pa.ipc.new_stream), (False, pa.ipc.new_stream)]:
        path = f"{folder}/{deltas}-{new.__name__}.arrow"
        with new(
            path, growing[0].schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=deltas)
        ) as writer:
            for part in growing:
                writer.write_table(part)
        yield path, pa.concat_tables(growing)


def with_pandas(folder):
    frame = make(MORE, LISTS).drop_columns("time").to_pandas()
    frame["category"] = frame["string"].astype("category")
    table = pa.Table.from_pandas(frame)
    frame.to_parquet(f"{folder}/frame.parquet")
    yield f"{folder}/frame.parquet", pq.read_table(f"{folder}/frame.parquet")
    frame.to_feather(f"{folder}/frame.feather")
    yield f"{folder}/frame.feather", table


def with_polars(folder):
    frame = pl.from_arrow(make(MORE, LISTS)).with_columns(category=pl.col("string").cast(pl.Categorical))
    frame.write_parquet(f"{folder}/default.parquet")
    frame.write_parquet(f"{folder}/small.parquet", compression="lz4", row_group_size=700, data_page_size=500)
    frame.write_ipc(f"{folder}/default.arrow")
    frame.write_ipc(f"{folder}/zstd.arrow", compression="zstd")
    frame.write_ipc(f"{folder}/old.arrow", compression="lz4", compat_level=pl.CompatLevel.oldest())
    frame.write_ipc_stream(f"{folder}/stream.arrows")
    for name in [
        "default.parquet",
        "small.parquet",
        "default.arrow",
        "zstd.arrow",
        "old.arrow",
        "stream.arrows",
    ]:
        yield f"{folder}/{name}", frame.to_arrow()


def with_duckdb(folder):
    ids = pa.array(
        [uuid.UUID(int=i * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128).bytes for i in range(ROWS)], pa.uuid()
    )
    table = make(MORE | {"time": (pa.time64("us"), integers(0, 86399 * 10**6))}, LISTS).append_column(
        "uuid", ids
    )
    connection = duckdb.connect()
    connection.register("t", table)
    for version in ["v1", "v2"]:
        connection.sql(f"copy t to '{folder}/{version}.parquet' (parquet_version {version})")
        yield f"{folder}/{version}.parquet", table


def with_spark(spark, folder):
    table = make(COMMON, LISTS)
    pq.write_table(table, f"{folder}/source.parquet")
    frame = spark.read.parquet(f"{folder}/source.parquet").coalesce(1)
    small = {"parquet.page.size": "600", "parquet.page.row.count.limit": "200"}
    ways = [
        ({}, {}),
        ({"spark.sql.parquet.writeLegacyFormat": "true"}, {"compression": "lz4", **small}),
        (
            {},
            {
                "compression": "zstd",
                "parquet.writer.version": "v2",
                "parquet.enable.dictionary": "false",
                **small,
            },
        ),
    ]
    for i, (settings, options) in enumerate(ways):
        for key, value in settings.items():
            spark.conf.set(key, value)
        frame.write.options(**options).parquet(f"{folder}/{i}")
        for key in settings:
            spark.conf.unset(key)
        yield f"{folder}/{i}", table

    keyed = pa.table(
        {
            "id": [0, 1, 2, 3],
            "year": [1999, 2024, 2024, None],
            "day": [dt.date(1999, 12, 31), dt.date(2024, 2, 29), dt.date(2024, 3, 1), None],
            "place": ["a/b=c: 100%", "São Paulo", "007", "x+y"],
        }
    )
    spark.createDataFrame(keyed).write.partitionBy("year", "day", "place").parquet(f"{folder}/keyed.parquet")
    yield f"{folder}/keyed.parquet", keyed


ALL = {
    "pyarrow-parquet": parquet_with_pyarrow,
    "pyarrow-ipc": arrow_with_pyarrow,
    "pandas": with_pandas,
    "polars": with_polars,
    "duckdb": with_duckdb,
}
