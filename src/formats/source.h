/* Bytes from a file or from memory, fetched as they are asked for. Memory grows only with what the file really holds,
 * so a damaged length cannot cause a huge allocation. */
#pragma once

#include <stdio.h>

#include "formats/buffer.h"

typedef struct Source {
  FILE *file;
  Buffer fetched;
} Source;

/* On failure there is nothing to close. Messages leave out the path. */
saltus_status source_open(Source *source, const char *path, saltus_error *error);
saltus_status source_open_memory(Source *source, const void *bytes, size_t size, saltus_error *error);

/* Reads on until source->fetched holds `size` bytes or the file ends. Set fetched.size to 0 to drop them. */
saltus_status source_fetch(Source *source, size_t size, saltus_error *error);

/* The next line of text, without a byte-order mark or its end (LF, CR LF or CR), or an empty one if the file has ended.
 * A line that does not fit in `size` bytes, or holds a zero byte, is an error. */
saltus_status source_read_line(Source *source, char *line, size_t size, saltus_error *error);

/* False after a read error, which the next read then reports. */
bool source_at_end(Source *source);

void source_close(Source *source);

/* A whole file, if its first bytes pass `recognise`, and otherwise just those: a large file of another kind is not
 * read. NULL passes any. Errors name the file. The caller releases `contents` in any case. */
saltus_status source_load(const char *path, bool (*recognise)(const uint8_t *bytes, size_t size), Buffer *contents,
                          saltus_error *error);
