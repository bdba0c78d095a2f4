"""Writes a dataset's rows as Hugging Face stores media: uncompressed and PLAIN, in row groups of 100.

media.py DATASET FOLDER
"""

import os
import sys

import pyarrow.parquet as pq

dataset, folder = sys.argv[1:]
os.mkdir(folder)
path = os.path.join(folder, "part-0.parquet")
pq.write_table(pq.read_table(dataset), path, row_group_size=100, compression="none", use_dictionary=False)
print("{}")
