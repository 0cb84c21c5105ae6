/** Reactive Streams between the JVM, Python and native code. */
module org.libflow {
  requires java.sql;

  exports org.libflow;

  uses org.libflow.ArrowBatch.Adapter;
}
