/* What pipes know of each other: which are live, and which are the inputs of a stage. */
#ifndef FLOW_STREAMS_H
#define FLOW_STREAMS_H

#include "pipe/pipe.h"

void streams_add(struct pipe *pipe);

/* Cancels its inputs, and stops waiting for an end that has nothing to clean up. */
void streams_note_stopped(struct pipe *pipe);

/* Gives its stage the spare step, if this input has ended and drained. */
void streams_note_input_progress(struct pipe *pipe);

/* `end` is WRITER_BUSY or READER_BUSY. */
void streams_note_closed(struct pipe *pipe, int end);

#endif
