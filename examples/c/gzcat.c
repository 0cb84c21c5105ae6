/* Decompresses standard input to standard output, in bounded memory. */
#include "gunzip.h"

#include <stdio.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

/* The result is what went wrong, or NULL. */
static const char *copy_to_stdout(flow_reader *reader) {
    flow_item item;
    size_t count;
    flow_status status;
    while ((status = flow_reader_take(reader, &item, 1, &count, FLOW_FOREVER)) == FLOW_OK) {
        if (fwrite(item.data, 1, item.size, stdout) != item.size || fflush(stdout) != 0)
            return "cannot write the output";
    }
    return status == FLOW_FAILED ? flow_error_get(flow_reader_error(reader))->message : NULL;
}

int main(void) {
    flow_publisher *plain = gunzip(flow_read_fd(STDIN_FILENO, READ_SIZE));
    flow_reader *reader;
    flow_status status = flow_reader_open(plain, NULL, FLOW_READ_AHEAD, &reader);
    flow_publisher_release(plain);

    const char *problem = status == FLOW_OK ? copy_to_stdout(reader) : flow_status_text(status);
    if (problem)
        (void)fprintf(stderr, "%s\n", problem);
    flow_reader_close(reader);
    flow_wait_idle(FLOW_FOREVER); /* the sources clean up on their own threads */
    return problem != NULL;
}
