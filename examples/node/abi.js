// The part of flow.h that this example uses. Handles are plain pointers.
import koffi from "koffi";

export const Status = { OK: 0, TIMEOUT: 1, END: 3, FAILED: 5 };
export const Kind = { INT: 2, FLOAT: 3, TEXT: 4, BYTES: 5 };
export const READ_AHEAD = 0;

export const Item = koffi.struct("flow_item", {
  kind: "int",
  object_count: "uint32_t",
  integer: "int64_t",
  real: "double",
  data: "void *",
  size: "size_t",
  objects: "void *",
});
// Only ever read through libflow's pointer, so the leading members are enough.
export const ErrorInfo = koffi.struct({ code: "int", message: "str" });
koffi.struct("flow_window", { items: "int64_t", bytes: "int64_t" });
koffi.struct("flow_event", {
  kind: "int",
  token: "uint64_t",
  writer: "void *",
  call: "void *",
  error: "void *",
});

// By its SONAME, so that a copy which the process has loaded already is reused.
const library = koffi.load("libflow.so.1");

const functions = [
  "const char *flow_status_text(int)",
  "void *flow_error_new(int, const char *)",
  "void *flow_error_get(void *)",
  "void flow_publisher_release(void *)",
  "int flow_reader_open(void *, const flow_window *, int, _Out_ void **)",
  "int flow_reader_take(void *, void *, size_t, _Out_ size_t *, int64_t)",
  "void *flow_reader_error(void *)",
  "void flow_reader_watch(void *, void *, uint64_t)",
  "void flow_reader_cancel(void *)",
  "void flow_reader_close(void *)",
  "int flow_pipe_new(const char *, _Out_ void **, _Out_ void **)",
  "int flow_writer_wait(void *, int64_t)",
  "int flow_writer_write(void *, const flow_item *)",
  "int flow_writer_finish(void *, void *)",
  "void flow_writer_watch(void *, void *, uint64_t)",
  "void flow_writer_watch_cancel(void *, void *, uint64_t)",
  "void flow_writer_close(void *)",
  "void *flow_port_new()",
  "int flow_port_take(void *, _Out_ flow_event *, int64_t)",
  "int flow_port_fd(void *)",
  "void *flow_range(int64_t, int64_t)",
  "void *flow_take(void *, int64_t)",
  "size_t flow_streams(void *, size_t, size_t)",
].map((prototype) => library.func(prototype));

export const c = Object.fromEntries(functions.map((f) => [f.info.name, f]));
