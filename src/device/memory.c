/* Buffers, pinned host memory, and the copies and fills between them. */
#include <inttypes.h>
#include <string.h>

#include "device/reuse.h"

typedef struct Pinned {
  Object object;
  void *memory;
  size_t bytes;
  bool is_mirror;
} Pinned;

static size_t whole_words(size_t bytes) {
  return (bytes + 3) / 4 * 4;
}

/* Whole words and at least a float4, so that a fill can reach every byte and a handle is never NULL. */
static size_t padded(size_t bytes) {
  return bytes > 16 ? whole_words(bytes) : 16;
}

static saltus_status check_size(const saltus_device *device, size_t bytes, saltus_error *error) {
  if (bytes <= device->limits.max_buffer_bytes) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_MEMORY, "%zu bytes are needed in one piece, but %s allows only %" PRIu64 ".", bytes,
              device->info.label, device->limits.max_buffer_bytes);
}

static void end_with_slab(void *context, void *handle) {
  (void)context, (void)handle;
}

/* Sets the object's handle to zeros that nothing has used yet, if they take a small part of what is left. */
static bool cut_from(Slab *slab, size_t bytes, Object *object) {
  enum { ALIGNMENT = 512 };
  const size_t whole = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  pthread_mutex_lock(&object->device->lock);
  const bool fits = whole <= slab->left / 4;
  if (fits) {
    object->handle = slab->next;
    object->destroy_handle = end_with_slab;
    slab->next += whole;
    slab->left -= whole;
  }
  pthread_mutex_unlock(&object->device->lock);
  return fits;
}

static saltus_status allocate_zeroed(Object *object, size_t bytes, saltus_error *error) {
  saltus_device *device = object->device;
  if (cut_from(&device->buffer_slab, bytes, object)) return SALTUS_OK;
  const Backend *backend = device->backend;
  void *service = device->service->object.handle, **handle = &object->handle;
  object->allocated_bytes = bytes;
  if (!reuse_take(object)) {
    TRY(CREATE_WITH_ROOM(object, error, backend->buffer_create, device->context, bytes, handle));
    if (backend->creates_zeros) return SALTUS_OK;
  }
  TRY(backend->fill(device->context, service, &(Fill){.to.buffer = *handle, .bytes = bytes}, error));
  return backend->stream_finish(device->context, service, NULL, error);
}

static saltus_status allocate_pinned(Object *object, size_t bytes, void **start, saltus_error *error) {
  const saltus_device *device = object->device;
  object->allocated_bytes = bytes;
  if (reuse_take(object)) {
    *start = object->handle;
  } else {
    TRY(CREATE_WITH_ROOM(object, error, device->backend->pinned_create, device->context, bytes, &object->handle,
                         start));
  }
  memset(*start, 0, bytes);
  return SALTUS_OK;
}

saltus_status saltus_buffer_create(saltus_device *device, size_t bytes, saltus_buffer **buffer, saltus_error *error) {
  *buffer = NULL;
  TRY(check_size(device, bytes, error));
  saltus_buffer *self = object_create(device, OBJECT_OTHER, sizeof *self, device->backend->buffer_destroy, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  const saltus_status status = allocate_zeroed(&self->object, padded(bytes), error);
  if (status == SALTUS_OK) {
    object_count_bytes(&self->object, self->bytes = bytes);
  } else {
    error_prefix(error, "Cannot add %zu bytes to the %" PRIu64 " in use on %s. ", bytes,
                 saltus_device_bytes_in_use(device), device->info.label);
  }
  *buffer = object_keep(self, status);
  return status;
}

void saltus_buffer_destroy(saltus_buffer *buffer) {
  if (buffer) object_destroy(buffer->mirror);
  object_destroy(buffer);
}

size_t saltus_buffer_size(const saltus_buffer *buffer) {
  return buffer ? buffer->bytes : 0;
}

void *buffer_handle(const saltus_buffer *buffer) {
  return buffer->object.handle;
}

static void give_memory(saltus_buffer *to, const saltus_buffer *from) {
  to->object.handle = from->object.handle;
  to->object.destroy_handle = from->object.destroy_handle;
  to->object.device_bytes = from->object.device_bytes;
  to->object.allocated_bytes = from->object.allocated_bytes;
  to->mirror = from->mirror;
}

/* The new memory has some to spare. It is made as a buffer of its own, which then ends with the old. */
saltus_status buffer_resize(saltus_buffer *buffer, size_t bytes, saltus_error *error) {
  if (bytes > buffer->object.device_bytes) {
    saltus_buffer *larger = NULL;
    TRY(saltus_buffer_create(buffer->object.device, bytes + bytes / 8, &larger, error));
    const saltus_buffer old = *buffer;
    give_memory(buffer, larger);
    give_memory(larger, &old);
    saltus_buffer_destroy(larger);
  }
  buffer->bytes = bytes;
  return SALTUS_OK;
}

static saltus_status check_peers(const saltus_device *device, saltus_error *error) {
  if (device->backend->buffer_export) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Processes cannot share the memory of %s.", device->info.label);
}

saltus_status buffer_export(const saltus_buffer *buffer, PeerKey *key, saltus_error *error) {
  const saltus_device *device = buffer->object.device;
  TRY(check_peers(device, error));
  return device->backend->buffer_export(device->context, buffer->object.handle, key, error);
}

saltus_status buffer_import(saltus_device *device, const PeerKey *key, size_t bytes, saltus_buffer **buffer,
                            saltus_error *error) {
  *buffer = NULL;
  TRY(check_peers(device, error));
  saltus_buffer *self = object_create(device, OBJECT_OTHER, sizeof *self, device->backend->import_destroy, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  self->bytes = bytes;
  const saltus_status status = device->backend->buffer_import(device->context, key, &self->object.handle, error);
  *buffer = object_keep(self, status);
  return status;
}

/* `mirrored` may be NULL. */
static saltus_status pin(saltus_device *device, size_t bytes, saltus_buffer *mirrored, void **memory,
                         saltus_error *error) {
  *memory = NULL;
  TRY(check_size(device, bytes, error));
  Pinned *self = object_create(device, OBJECT_PINNED, sizeof *self, device->backend->pinned_destroy, error);
  if (!self) return SALTUS_ERROR_MEMORY;
  void *start = NULL;
  if (mirrored && device->info.backend == SALTUS_BACKEND_HOST) {
    start = mirrored->object.handle;
  } else if (cut_from(&device->pinned_slab, padded(bytes), &self->object)) {
    start = self->object.handle;
  } else {
    const saltus_status status = allocate_pinned(&self->object, padded(bytes), &start, error);
    if (!object_keep(self, status)) return status;
  }
  pthread_mutex_lock(&device->lock);
  *memory = self->memory = start;
  self->bytes = bytes;
  self->is_mirror = mirrored != NULL;
  pthread_mutex_unlock(&device->lock);
  if (mirrored) mirrored->mirror = self;
  return SALTUS_OK;
}

saltus_status saltus_pinned_create(saltus_device *device, size_t bytes, void **memory, saltus_error *error) {
  return pin(device, bytes, NULL, memory, error);
}

/* The pinned one stays out of sight of saltus_is_pinned, and neither counts as in use. */
saltus_status memory_add_slabs(saltus_device *device, saltus_error *error) {
  enum { BUFFER_BYTES = 4 << 20, PINNED_BYTES = 1 << 20 };
  const Backend *backend = device->backend;
  Object *buffer = object_create(device, OBJECT_OTHER, sizeof *buffer, backend->buffer_destroy, error);
  Object *pinned = object_create(device, OBJECT_OTHER, sizeof *pinned, backend->pinned_destroy, error);
  if (!buffer || !pinned) return SALTUS_ERROR_MEMORY;
  void *start = NULL;
  TRY(allocate_zeroed(buffer, BUFFER_BYTES, error));
  TRY(allocate_pinned(pinned, PINNED_BYTES, &start, error));
  device->buffer_slab = (Slab){buffer->handle, BUFFER_BYTES};
  device->pinned_slab = (Slab){start, PINNED_BYTES};
  return SALTUS_OK;
}

saltus_status saltus_buffer_mirror(saltus_buffer *buffer, void **memory, saltus_error *error) {
  *memory = NULL;
  if (!buffer) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The buffer is NULL.");
  if (!buffer->mirror) return pin(buffer->object.device, buffer->object.device_bytes, buffer, memory, error);
  *memory = buffer->mirror->memory;
  return SALTUS_OK;
}

static Pinned *find_pinned(saltus_device *device, const void *memory, size_t bytes) {
  Pinned *found = NULL;
  if (!memory) return NULL;
  pthread_mutex_lock(&device->lock);
  for (Object *object = device->newest; object && !found; object = object->older) {
    if (object->kind != OBJECT_PINNED) continue;
    Pinned *pinned = (Pinned *)object;
    const uintptr_t offset = (uintptr_t)memory - (uintptr_t)pinned->memory;
    if (offset < padded(pinned->bytes) && offset <= pinned->bytes && bytes <= pinned->bytes - offset) found = pinned;
  }
  pthread_mutex_unlock(&device->lock);
  return found;
}

void saltus_pinned_destroy(saltus_device *device, void *memory) {
  Pinned *pinned = find_pinned(device, memory, 0);
  if (pinned && !pinned->is_mirror) object_destroy(pinned);
}

bool saltus_is_pinned(saltus_device *device, const void *memory, size_t bytes) {
  return find_pinned(device, memory, bytes) != NULL;
}

static saltus_status locate(const saltus_stream *stream, const saltus_buffer *buffer, size_t offset, size_t bytes,
                            Place *place, saltus_error *error) {
  TRY(object_check(stream, buffer, "buffer", error));
  const size_t size = saltus_buffer_size(buffer);
  if (offset > size || bytes > size - offset)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "%zu bytes at offset %zu do not fit in a buffer of %zu.", bytes, offset,
                size);
  *place = (Place){.buffer = buffer->object.handle, .offset = offset};
  return SALTUS_OK;
}

enum { TO_DEVICE = 1, AND_WAIT = 2 };

static saltus_status transfer(saltus_stream *stream, const saltus_buffer *buffer, size_t offset, const void *host,
                              size_t bytes, int how, saltus_error *error) {
  Place there;
  TRY(locate(stream, buffer, offset, bytes, &there, error));
  if (how & AND_WAIT) TRY(capture_forbid(stream, "copy synchronously", error));
  if (bytes) {
    if (!host) return FAIL(error, SALTUS_ERROR_ARGUMENT, "The host memory of a copy is NULL.");
    if (!(how & AND_WAIT) && !saltus_is_pinned(stream->object.device, host, bytes))
      return FAIL(error, SALTUS_ERROR_ARGUMENT, "An asynchronous copy needs host memory from saltus_pinned_create.");
    const Place here = {.host = (void *)host};
    const Copy copy = how & TO_DEVICE ? (Copy){there, here, bytes} : (Copy){here, there, bytes};
    TRY(command_submit(stream, &(Command){.kind = COMMAND_COPY, .copy = copy}, error));
  }
  return how & AND_WAIT ? saltus_stream_wait(stream, error) : SALTUS_OK;
}

saltus_status saltus_upload(saltus_stream *stream, saltus_buffer *to, size_t offset, const void *from, size_t bytes,
                            saltus_error *error) {
  return transfer(stream, to, offset, from, bytes, TO_DEVICE | AND_WAIT, error);
}

saltus_status saltus_download(saltus_stream *stream, void *to, const saltus_buffer *from, size_t offset, size_t bytes,
                              saltus_error *error) {
  return transfer(stream, from, offset, to, bytes, AND_WAIT, error);
}

saltus_status saltus_upload_async(saltus_stream *stream, saltus_buffer *to, size_t offset, const void *from,
                                  size_t bytes, saltus_error *error) {
  return transfer(stream, to, offset, from, bytes, TO_DEVICE, error);
}

saltus_status saltus_download_async(saltus_stream *stream, void *to, const saltus_buffer *from, size_t offset,
                                    size_t bytes, saltus_error *error) {
  return transfer(stream, from, offset, to, bytes, 0, error);
}

saltus_status saltus_copy(saltus_stream *stream, saltus_buffer *to, size_t to_offset, const saltus_buffer *from,
                          size_t from_offset, size_t bytes, saltus_error *error) {
  Command command = {.kind = COMMAND_COPY, .copy.bytes = bytes};
  TRY(locate(stream, to, to_offset, bytes, &command.copy.to, error));
  TRY(locate(stream, from, from_offset, bytes, &command.copy.from, error));
  if (to == from && to_offset < from_offset + bytes && from_offset < to_offset + bytes)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "The two ranges of a copy overlap.");
  return bytes ? command_submit(stream, &command, error) : SALTUS_OK;
}

static saltus_status submit_fill(saltus_stream *stream, saltus_buffer *buffer, size_t offset, size_t bytes,
                                 uint32_t word, saltus_error *error) {
  Command command = {.kind = COMMAND_FILL, .fill = {.bytes = whole_words(bytes), .word = word}};
  TRY(locate(stream, buffer, offset, bytes, &command.fill.to, error));
  return bytes ? command_submit(stream, &command, error) : SALTUS_OK;
}

saltus_status saltus_fill(saltus_stream *stream, saltus_buffer *buffer, size_t offset, size_t bytes, uint32_t word,
                          saltus_error *error) {
  if (offset % 4 || bytes % 4)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "A fill's offset and size must be multiples of four.");
  return submit_fill(stream, buffer, offset, bytes, word, error);
}

saltus_status saltus_clear(saltus_stream *stream, saltus_buffer *buffer, saltus_error *error) {
  return submit_fill(stream, buffer, 0, saltus_buffer_size(buffer), 0, error);
}
