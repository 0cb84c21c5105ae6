"""Reading beans and writing rows: with libflow, with JPype, and in plain Java."""

import measure

DATABASE = "jdbc:h2:mem:written"
TABLE = "create table t (id bigint, symbol varchar, price float, quantity bigint, open boolean)"
INSERT = "insert into t values (?, ?, ?, ?, ?)"
CHECK = "select count(*) n, bit_xor_agg(id) total from t"


def with_jpype():
    import jpype

    jpype.startJVM(classpath=measure.CLASSPATH, convertStrings=True)
    return jpype.JClass


def select():
    from libflow import jvm

    names = ["id", "symbol", "price", "quantity", "open"]
    return measure.per_item(
        lambda count: measure.add_up_field(jvm.publisher("bench.Orders#beans", count, select=names))
    )


def getters():
    def read(count):
        for order in beans(count):
            yield {
                "id": int(order.getId()),
                "symbol": order.getSymbol(),
                "price": float(order.getPrice()),
                "quantity": int(order.getQuantity()),
                "open": order.isOpen(),
            }

    beans = with_jpype()("bench.Orders").beans
    return measure.per_item(lambda count: measure.add_up_field(read(count)))


def rows(count):
    return ((n, "LIBF", n * 0.25, n & 1023, n & 1 == 0) for n in range(count))


def execute_many():
    from libflow import jdbc

    def run(count):
        db.execute("truncate table t")
        db.execute_many(INSERT, rows(count))
        (found,) = db.query(CHECK)
        return found.values()

    db = jdbc.connect(DATABASE)
    db.execute(TABLE)
    return measure.per_item(run)


def through_jpype(find, insert):
    def run(count):
        statement.execute("truncate table t")
        insert(connection, INSERT, count)
        with statement.executeQuery(CHECK) as found:
            found.next()
            return found.getLong(1), found.getLong(2)

    connection = find("java.sql.DriverManager").getConnection(DATABASE)
    statement = connection.createStatement()
    statement.execute(TABLE)
    return measure.per_item(run)


def add_batch():
    def insert(connection, sql, count):
        connection.setAutoCommit(False)
        with connection.prepareStatement(sql) as statement:
            for n, symbol, price, quantity, is_open in rows(count):
                statement.setLong(1, n)
                statement.setString(2, symbol)
                statement.setDouble(3, price)
                statement.setLong(4, quantity)
                statement.setBoolean(5, is_open)
                statement.addBatch()
                if n % 1000 == 999 or n == count - 1:
                    statement.executeBatch()
                    connection.commit()

    return through_jpype(with_jpype(), insert)


def plain_java():
    find = with_jpype()
    return through_jpype(find, find("bench.Orders").insert)
