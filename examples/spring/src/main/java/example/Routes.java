package example;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.libflow.PythonException;
import org.libflow.WorkerLostException;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** No route waits for Python. WebFlux cancels a stream or a future when its client leaves. */
@RestController
public class Routes {
  private final Generator generator;
  private final Embedder embedder;

  Routes(Generator generator, Embedder embedder) {
    this.generator = generator;
    this.embedder = embedder;
  }

  @GetMapping(path = "/tokens", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
  Flow.Publisher<Generator.Token> tokens(
      @RequestParam("prompt") String prompt,
      @RequestParam(name = "limit", defaultValue = "20") int limit) {
    return generator.generate(prompt, limit);
  }

  @GetMapping("/embedding")
  CompletableFuture<float[]> embedding(@RequestParam("text") String text) {
    return embedder.embed(text).orTimeout(30, TimeUnit.SECONDS);
  }

  @ExceptionHandler(RejectedExecutionException.class)
  ProblemDetail overloaded() {
    return ProblemDetail.forStatus(HttpStatus.TOO_MANY_REQUESTS);
  }

  @ExceptionHandler({WorkerLostException.class, TimeoutException.class})
  ProblemDetail unavailable() {
    return ProblemDetail.forStatus(HttpStatus.SERVICE_UNAVAILABLE);
  }

  @ExceptionHandler
  ProblemDetail refused(PythonException error) {
    if (!error.typeName().equals("ValueError")) {
      throw error;
    }
    return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, error.getMessage());
  }
}
