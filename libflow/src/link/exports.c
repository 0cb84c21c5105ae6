/* An object that is sent by reference stays here as an export, until the peer has released its
 * proxy. */
#include "link/internal.h"

struct export {
    struct table_entry entry;
    flow_object *object;
    uint64_t call_id; /* of the stream whose call it was sent with; or else 0 */
};

int64_t exports_add(struct link *link, flow_object *object) {
    struct export *export = malloc(sizeof *export);
    if (export)
        *export = (struct export){{++link->last_export}, object};
    if (link_require_memory(link, export && table_add(&link->exports, &export->entry)))
        flow_object_retain(object);
    else
        free(export);
    return (int64_t)link->last_export;
}

static void free_export(struct export *export) {
    flow_object_release(export->object);
    free(export);
}

flow_object *exports_find(struct link *link, uint64_t id) {
    const struct export *export = table_find(&link->exports, id);
    return export ? export->object : NULL;
}

void exports_set_call(struct link *link, uint64_t id, uint64_t call_id) {
    struct export *export = table_find(&link->exports, id);
    if (export)
        export->call_id = call_id;
}

uint64_t exports_call_of(struct link *link, uint64_t id) {
    const struct export *export = table_find(&link->exports, id);
    return export ? export->call_id : 0;
}

bool exports_release(struct link *link, uint64_t id) {
    struct export *export = table_remove(&link->exports, id);
    if (!export)
        return false;
    free_export(export);
    return true;
}

void exports_close(struct link *link) {
    for (struct table_entry *entry = table_clear(&link->exports), *next; entry; entry = next) {
        next = entry->next;
        free_export((struct export *)entry);
    }
}
