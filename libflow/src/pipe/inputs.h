/* What passes between a stage's pipe and the pipes that it reads. */
#ifndef FLOW_INPUTS_H
#define FLOW_INPUTS_H

#include "pipe/pipe.h"

/* Every input passes its window on to the stage. */
enum input_kind {
    INPUT_PLAIN,
    /* Gives one item at a time, and none while the stage's pipe is full. For a stage that has
     * claimed its items, and so cannot refuse them however large they are. */
    INPUT_THROTTLED,
    INPUT_FOLLOWED /* see flow_writer_follow */
};

/* For the owner of `input`. Only the first call for an input counts. */
void inputs_add(struct pipe *stage, struct pipe *input, enum input_kind kind);

/* Lets a stage that reads it count as cleaned up before it has. Call it before inputs_add. */
void inputs_never_await(struct pipe *input);

/* Sets the pipe's own window, in which 0 leaves a limit to its inputs or the default. */
void inputs_set_window(struct pipe *pipe, flow_window window);

/* Narrows it, as an input with this window would have. */
void inputs_narrow_window(struct pipe *pipe, flow_window window);

/* Gives its stage a step without demand, if this input has ended and drained. */
void inputs_note_progress(struct pipe *input);

/* Wakes the throttled inputs, as the stage has room again. */
void inputs_wake(struct pipe *stage);

/* Whether its source must stop, counting a cancel that a later stage has yet to pass on. */
bool inputs_must_stop(struct pipe *pipe);

/* Cancels the followed inputs of a pipe that has stopped. */
void inputs_note_stopped(struct pipe *pipe);

/* `end` is WRITER_OPEN or READER_OPEN. */
void inputs_note_closed(struct pipe *pipe, int end);

#endif
