package example;

import java.util.concurrent.CompletableFuture;

/** Python's {@code embed(texts)}, as one of the callers whose texts make a batch. */
public interface Embedder {
  CompletableFuture<float[]> embed(String text);
}
