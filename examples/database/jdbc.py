"""A JDBC query as a DataFrame, with no Java code. In this folder:

mvn -q dependency:copy-dependencies
CLASSPATH='target/dependency/*' python jdbc.py
"""

from pathlib import Path

import pandas

from libflow import jvm

connection = jvm.call("java.sql.DriverManager#getConnection", "jdbc:h2:mem:shop")
try:
    statement = connection.call("createStatement")
    statement.call("execute", Path(__file__).with_name("orders.sql").read_text())

    # Each iteration runs the query, gives its rows as dicts, and closes the result set.
    orders = statement.publisher("executeQuery", "SELECT * FROM orders ORDER BY id")
    print(pandas.DataFrame(list(orders)))
finally:
    connection.call("close")
