"""Writes the files in this folder: one small table of many types, in several forms."""

import pathlib
import sys

import pyarrow as pa
import pyarrow.parquet as pq

here = pathlib.Path(__file__).parent
sys.path.append(str(here.parents[2] / "interop" / "testdata"))
import writers  # noqa: E402

writers.ROWS = 6
names = "bool uint64 float64 string decimal22 nanos time half view decimal70 category null struct long last"
table = writers.make({name: writers.ARROW[name] for name in names.split()}, {"bool", "category"})

bare = {"store_schema": False, "write_statistics": False}
pq.write_table(table, here / "kinds.parquet", compression="none", **bare)
pq.write_table(
    table,
    here / "kinds-delta.parquet",
    compression="brotli",
    data_page_version="2.0",
    write_page_index=True,
    use_deprecated_int96_timestamps=True,
    use_dictionary=False,
    column_encoding={"id": "DELTA_BINARY_PACKED", "string": "DELTA_BYTE_ARRAY", "half": "BYTE_STREAM_SPLIT"},
    **bare,
)
with pa.ipc.new_file(here / "kinds.arrow", table.schema) as writer:
    writer.write_table(table)
with pa.ipc.new_stream(
    here / "kinds.arrows", table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
) as writer:
    writer.write_table(table)

# A type that Sheaf does not hold.
either = pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])])
table = pa.table({"id": pa.array([4, 5], pa.int32()), "either": either})
with pa.ipc.new_file("union.arrow", table.schema) as writer:
    writer.write_table(table)
