/* The back ends' own handles, for libraries that share a device with Saltus. */
#include "device/objects.h"
#include "saltus/saltus.h"

void *saltus_buffer_native(const saltus_buffer *buffer) {
  return buffer_handle(buffer);
}

/* An OpenCL stream starts with its queue. */
void *saltus_stream_native(const saltus_stream *stream) {
  const saltus_backend backend = stream->object.device->info.backend;
  if (backend == SALTUS_BACKEND_HOST) return NULL;
  return backend != SALTUS_BACKEND_OPENCL ? stream_handle(stream) : *(void **)stream_handle(stream);
}
