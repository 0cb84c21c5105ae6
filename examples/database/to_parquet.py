"""Copies a PostgreSQL table of any size to Parquet, in little memory.

python to_parquet.py 'jdbc:postgresql://localhost/shop?user=me' orders.parquet
"""

import sys

import pyarrow
import pyarrow.parquet

from libflow import jdbc, jvm

SCHEMA = pyarrow.schema(
    {
        "id": pyarrow.int64(),
        "customer": pyarrow.string(),
        "total": pyarrow.decimal128(10, 2),
        "placed": pyarrow.timestamp("us", "UTC"),
    }
)

url, path = sys.argv[1:]
jvm.start(maven=["org.postgresql:postgresql:42.7.15"], options=["-Xmx128m"])
with jdbc.connect(url) as db, pyarrow.parquet.ParquetWriter(path, SCHEMA) as file:
    for rows in db.query("SELECT id, customer, total, placed FROM orders").batch(20_000):
        file.write(pyarrow.RecordBatch.from_pylist(rows, SCHEMA))
