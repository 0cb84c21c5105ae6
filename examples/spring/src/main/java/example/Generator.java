package example;

import java.util.concurrent.Flow;

/** Python's {@code generate(prompt, max_tokens)}. */
public interface Generator {
  /** As JSON, since a client would strip the space that a bare event starts with. */
  record Token(String text) {}

  Flow.Publisher<Token> generate(String prompt, int maxTokens);
}
