#include "launcher.h"

#include <signal.h>
#include <stddef.h>

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

enum { FAULT_COUNT = sizeof faults / sizeof faults[0] };

static struct sigaction saved[FAULT_COUNT];

void launcher_save_fault_handlers(void) {
    for (int i = 0; i < FAULT_COUNT; i++)
        sigaction(faults[i], NULL, &saved[i]);
}

void launcher_restore_fault_handlers(void) {
    for (int i = 0; i < FAULT_COUNT; i++)
        sigaction(faults[i], &saved[i], NULL);
}
