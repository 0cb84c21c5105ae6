/** Reactive Streams between the JVM, Python and native code, in one process. */
module org.libflow {
  requires java.sql;

  exports org.libflow;

  uses org.libflow.ArrowBatch.Adapter;
}
