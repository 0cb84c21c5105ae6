/**
 * Streams that cross between the JVM, Python and native code with their demand, cancellation and
 * errors. Start at {@link org.libflow.Python} or {@link org.libflow.Native}.
 */
package org.libflow;
