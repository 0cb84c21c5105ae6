package example;

import java.nio.file.Path;
import org.libflow.Python;
import org.libflow.PythonObject;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Loads a Python model once, for every request to share. */
@SpringBootApplication
public class Application {
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments);
  }

  /** {@code call} waits for Python, so it belongs here and never on a Netty thread. */
  @Bean
  PythonObject model(
      @Value("${model.directory}") String directory, @Value("${model.loader}") String loader) {
    return (PythonObject) Python.builder().path(Path.of(directory)).start().call(loader);
  }
}
