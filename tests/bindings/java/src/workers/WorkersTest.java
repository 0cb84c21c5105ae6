package workers;

import static common.Processes.pids;
import static common.Recorder.itemsOf;
import static common.Waiting.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import common.Fixtures;
import common.Recorder;
import common.StreamTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.libflow.Python;
import org.libflow.PythonException;
import org.libflow.PythonObject;
import org.libflow.Streams;
import org.libflow.WorkerInfo;
import org.libflow.WorkerLostException;

class WorkersTest extends StreamTest {
  @Test
  void thisJvmLoadsNoPython() throws IOException {
    assertEquals(pids(PYTHON), List.of(PYTHON.call("os:getpid")));
    if (Fixtures.IS_LINUX) {
      assertFalse(Files.readString(Path.of("/proc/self/maps")).contains("libpython"));
    }
  }

  @Test
  void aKilledWorkerFailsOnlyItsOwnAndComesBackWithItsLoads() {
    try (Python python = Python.builder().workers(2).onEvent(event -> {}).start()) {
      PythonObject loaded = python.load("builtins:str", "#{}");
      Recorder<Long> doomed = Recorder.of(python.publisher(Long.class, "sources:pids"), 1);
      Recorder<Long> spared = Recorder.of(python.publisher(Long.class, "sources:pids"), 1);
      long pid = doomed.awaitItems(1).get(0);
      assertEquals(pids(python), Streams.list().stream().map(Streams.Info::worker).toList());
      ProcessHandle.of(pid).orElseThrow().destroyForcibly();

      assertError(
          WorkerLostException.class,
          "worker " + pid + " was killed by signal 9",
          doomed.awaitError());
      spared.request(99);
      assertNotEquals(pid, spared.awaitItems(100).get(99));
      spared.cancel();
      until(() -> python.workers().get(0).state() == WorkerInfo.State.READY);
      assertEquals(List.of(1L, 0L), python.workers().stream().map(WorkerInfo::restarts).toList());
      assertEquals(
          Collections.nCopies(99, "#a"),
          itemsOf(loaded.map(String.class, "format", Collections.nCopies(99, "a"))));
    }
  }

  @Test
  void aFailedMapNamesItsItem() {
    List<Object> items = new ArrayList<>(Collections.nCopies(40, "1"));
    items.add(1);
    Recorder<Long> results = Recorder.of(PYTHON.map(Long.class, "typed:parse", items), 99);
    PythonException error = (PythonException) results.awaitError();
    assertEquals(40, error.index().orElseThrow());
    assertMentions("item 40: TypeError: argument 'text': expected str", error.toString());
    assertEquals(40, results.items().size());
  }

  @Test
  void aCrashIsAnException() {
    try (Python python = Python.builder().workers(1).onEvent(event -> {}).start()) {
      // This test's own standard error must stay empty.
      python.call(
          "builtins:exec", "import os; os.dup2(os.open(os.devnull, os.O_WRONLY), 2)", Map.of());
      assertError(
          WorkerLostException.class,
          "SIGSEGV",
          assertThrows(Exception.class, () -> python.call("sources:crash")));
      assertEquals(1L, python.call("builtins:abs", -1));
    }
  }

  @Test
  void anObjectOfOnePoolPassesThroughAnother() {
    try (Python other = Python.builder().workers(1).start()) {
      Object back = other.call("sources:same", counter.object);
      assertEquals(true, PYTHON.call("operator:is_", counter.object, back));
      assertEquals(
          List.of(0L),
          itemsOf(other.publisher(Long.class, "itertools:islice", counter.numbers(), 1)));
    }
  }

  @Test
  void badSettingsAreExplained() {
    assertThrows(IllegalArgumentException.class, () -> Python.builder().workers(-1));
    assertThrows(IllegalArgumentException.class, () -> PYTHON.shutdown(Duration.ofSeconds(-1)));
    Python.Builder missing = Python.builder().executable(Path.of("/nowhere/python")).workers(1);
    assertError(
        WorkerLostException.class,
        "/nowhere/python: No such file",
        assertThrows(Exception.class, missing::start));
  }
}
