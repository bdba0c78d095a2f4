"""Prints each expression in the arguments with the rows and columns of the table that it opens."""

import os
import sys

import datasets
import duckdb
import pandas
import polars
import pyarrow.dataset
import pyarrow.parquet
from pyspark.sql import DataFrame, SparkSession

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
tools = {module.__name__: module for module in (datasets, duckdb, pandas, polars, pyarrow)} | {"spark": spark}
for line in sys.argv[1:]:
    try:
        table = eval(line, tools)
        shape = (table.count(), len(table.columns)) if isinstance(table, DataFrame) else table.shape
        print(line, *shape)
    except Exception as error:
        print(line, repr(error)[:200])
spark.stop()
