#include "trace/trace.h"

#include "os/os.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool trace_enabled;
static int64_t loaded_at;

__attribute__((constructor)) static void read_setting(void) {
    const char *setting = getenv("LIBFLOW_TRACE");
    trace_enabled = setting && strcmp(setting, "1") == 0;
    loaded_at = os_now();
}

void trace_line(uint64_t subject, const char *format, ...) {
    char signal[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(signal, sizeof signal, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "libflow %11.6f #%" PRIu64 " %s\n",
                  (double)(os_now() - loaded_at) / SECOND, subject, signal);
}
