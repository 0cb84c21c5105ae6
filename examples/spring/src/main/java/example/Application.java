package example;

import org.libflow.Python;
import org.libflow.PythonObject;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Loads the Python models once in each worker, for every request to share. */
@SpringBootApplication
public class Application {
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments);
  }

  /** Spring closes it once the last response is out, so libflow's own exit hook must wait. */
  @Bean
  Python python(@Value("${model.workers}") int workers) {
    return Python.builder()
        .resources("python")
        .workers(workers)
        .forwardLogging()
        .stopAtExit(false)
        .start();
  }

  @Bean(destroyMethod = "")
  PythonObject models(Python python, @Value("${model.loader}") String loader) {
    return python.load(loader);
  }

  @Bean
  Generator generator(
      PythonObject models,
      @Value("${model.generate.running}") int running,
      @Value("${model.generate.waiting}") int waiting) {
    return models.limit(running, waiting).as(Generator.class);
  }

  /** Enough may run at once to fill a batch in each worker. */
  @Bean
  Embedder embedder(PythonObject models) {
    return models.limit(64, 1000).as(Embedder.class);
  }
}
