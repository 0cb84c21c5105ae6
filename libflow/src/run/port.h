#ifndef FLOW_PORT_H
#define FLOW_PORT_H

#include "base.h"

/* An event's place in a port. It lives in whatever it is about, so posting allocates nothing. */
struct note {
    struct note *next;
    flow_event event;
    /* Called once the port no longer needs the note: it was taken, or the port is shut. */
    void (*done)(struct note *note, bool taken);
};

/* The note must not be in a port. The caller keeps the port alive meanwhile. */
void port_post(flow_port *port, struct note *note);

/* Whether events wait that no thread is on its way to take. */
bool port_has_backlog(const flow_port *port);

/* Whether the port was made before this process forked off. */
bool port_is_inherited(const flow_port *port);

flow_port *port_retain(flow_port *port);
void port_release(flow_port *port);

#endif
