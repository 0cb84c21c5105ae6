"""Drivers that cannot run here, as H2 behind a wrapper that acts as their source says."""

import contextlib
from datetime import UTC, date, datetime, time, timedelta, timezone

import pyarrow
import pytest
from databases import column, on, plain, values_of

from libflow import jdbc

ADD = "insert into t values (?)"
SKIPPED = datetime(2026, 3, 8, 2, 30, 0, 123456)
ZONED = SKIPPED.replace(tzinfo=timezone(timedelta(hours=2)))

pytestmark = on("h2")


@pytest.fixture
def imitate(jvm, database):
    def connect(product, connect=jdbc.connect):
        java = jvm.call("drivers.Imitation#connect", product, database.url)
        return stack.enter_context(connect(stack.enter_context(jvm.closing(java))))

    with contextlib.ExitStack() as stack:
        yield connect


@pytest.mark.parametrize(
    ("product", "kind", "value", "back"),
    [
        ("Minimal", "timestamp(6)", SKIPPED, None),
        ("Minimal", "timestamp(6) with time zone", ZONED, ZONED.astimezone(UTC)),
        ("Minimal", "time", time(2, 30), None),
        ("Minimal", "clob", "é", None),
        ("Minimal", "int array", [1, None], None),
        ("Apache Hive", "timestamp(6)", SKIPPED, None),
        ("Apache Hive", "date", date(1582, 10, 10), None),
        ("Snowflake", "timestamp(6)", SKIPPED, None),
        ("Snowflake", "timestamp(6) with time zone", ZONED, ZONED.astimezone(UTC)),
        ("Oracle", "timestamp(6) with time zone", ZONED, None),
        ("Oracle", "interval day to second(6)", -timedelta(1, 3723, 5), None),
        ("Oracle", "interval year to month", "1-2", timedelta(425)),
    ],
    ids=str,
)
def test_a_value_comes_back(db, imitate, product, kind, value, back):
    db.execute(f"create table t (n int, v {kind})")
    other = imitate(product)
    assert other.insert("t", [{"n": 0, "v": None}, {"n": 1, "v": value}]) == 2
    query = other.query("select v from t order by n")
    assert plain(column(query)) == plain([None, back or value])
    assert pyarrow.table(query).column(0).to_pylist() == [None, back or value]


@pytest.mark.parametrize("product", ["Apache Hive", "Trino"])
def test_writes_need_no_transaction(imitate, committed, product):
    db, connection = imitate(product), imitate(product, jdbc.dbapi.connect)
    assert db.execute_many(ADD, [(1,), (2,)]) == 2
    assert connection.cursor().executemany(ADD, [(3,)]).rowcount == 1
    with pytest.raises(jdbc.IntegrityError) as caught:
        db.execute_many(ADD, [(4,), (1,)])
    assert (caught.value.rows_written, committed()) == (None, [1, 2, 3, 4])


def test_a_cancel_that_fails_in_the_driver_stops_neither_a_rollback_nor_a_close(imitate, committed):
    db, many = imitate("Brittle"), "select * from system_range(1, 100000)"
    with pytest.raises(ZeroDivisionError), db.transaction():
        db.execute(ADD, 1)
        next(reader := db.query(many).reader())
        raise ZeroDivisionError
    assert (column(db.query("select * from t")), committed()) == ([], [])
    reader.close()
    with db.query(many).reader() as reader:
        next(reader)
        db.close()


def test_a_database_with_no_transactions_refuses_one(imitate):
    with pytest.raises(jdbc.NotSupportedError, match="has no transactions"):
        imitate("Apache Hive").transaction().__enter__()


@pytest.mark.parametrize("product", ["Microsoft SQL Server", "Oracle", "Minimal"])
def test_savepoints_that_cannot_be_released_still_nest(imitate, committed, product):
    db = imitate(product)
    with db.transaction():
        with db.transaction():
            db.execute_many(ADD, [(1,)])
        with pytest.raises(jdbc.IntegrityError), db.transaction():
            db.execute_many(ADD, [(2,), (1,)])
        with pytest.raises(jdbc.IntegrityError):
            db.execute(ADD, 1)
    assert committed() == [1]


@pytest.mark.parametrize("product", ["Microsoft SQL Server", "Forgetful"])
def test_the_server_is_asked_whether_an_error_has_ended_the_transaction(
    imitate, committed, product
):
    db = imitate(product)
    with pytest.raises(jdbc.OperationalError, match="aborted"), db.transaction():
        db.execute(ADD, 1)
        with pytest.raises(jdbc.DatabaseError, match="Conversion failed"):
            db.execute(ADD, "one")
        db.execute(ADD, 2)
    db.execute(ADD, 3)
    assert committed() == [3]


def test_words_in_sql_servers_brackets_are_a_name(db, imitate):
    db.execute("set mode MSSQLServer")
    try:
        assert values_of(imitate("Microsoft SQL Server").query("select 1 [; commit]")) == [(1,)]
    finally:
        db.execute("set mode Regular")
