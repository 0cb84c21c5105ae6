/** Arrow Java's batches and readers as libflow items and streams, with no copy. */
package org.libflow.arrow;
