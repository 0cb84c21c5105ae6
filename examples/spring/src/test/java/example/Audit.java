package example;

import java.util.stream.Collectors;
import org.libflow.Streams;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.blockhound.BlockHound;

/** Runs the application under BlockHound, with two more routes for its tests. */
@RestController
public class Audit {
  public static void main(String[] arguments) {
    BlockHound.install(
        hound ->
            hound.blockingMethodCallback(
                method -> new Error("blocked in " + method).printStackTrace()));
    Application.main(arguments);
  }

  /** Shows that BlockHound is watching. */
  @GetMapping("/sleep")
  String sleep() throws InterruptedException {
    Thread.sleep(1);
    return "slept";
  }

  @GetMapping("/streams")
  String streams() {
    return Streams.list().stream()
        .map(stream -> stream.waitingFor() + "\n")
        .collect(Collectors.joining());
  }
}
