package shop;

import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.Row;
import io.r2dbc.spi.RowMetadata;
import java.util.LinkedHashMap;
import java.util.Map;
import reactor.core.publisher.Flux;

/** An R2DBC row is valid only inside {@code map}, so a little Java copies it there. */
public final class Query {
  private Query() {}

  /** The connection closes on completion, error and cancel. */
  public static Flux<Map<String, Object>> rows(String url, String sql) {
    return Flux.usingWhen(
        ConnectionFactories.get(url).create(),
        connection ->
            Flux.from(connection.createStatement(sql).execute())
                .concatMap(result -> result.map(Query::copy)),
        Connection::close);
  }

  private static Map<String, Object> copy(Row row, RowMetadata metadata) {
    Map<String, Object> copy = new LinkedHashMap<>();
    var columns = metadata.getColumnMetadatas();
    for (int index = 0; index < columns.size(); index++) {
      String name = columns.get(index).getName();
      String key = name;
      for (int suffix = 2; copy.containsKey(key); suffix++) {
        key = name + "_" + suffix;
      }
      copy.put(key, row.get(index));
    }
    return copy;
  }
}
