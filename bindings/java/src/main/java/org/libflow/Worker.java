package org.libflow;

import org.libflow.core.Core;

/** The main class of a JVM that is a worker. Hosts of every release start it by this name. */
final class Worker {
  private Worker() {}

  /** An argument is the folder of the native libraries, which saves unpacking them. */
  public static void main(String[] arguments) {
    Service.startAsGuest(arguments.length > 0 ? arguments[0] : null);
    int status = Core.workerServe(Core.objectLookup(Core.utf8("jvm")));
    if (status != Core.OK) {
      throw new IllegalStateException("only libflow can start this class; its status is " + status);
    }
    System.exit(0);
  }
}
