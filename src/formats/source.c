#include "formats/source.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { CHUNK = 1 << 22, SIGNATURE_SIZE = 64 };

static saltus_status fail_with_errno(const char *action, saltus_error *error) {
  return FAIL(error, SALTUS_ERROR_FILE, "Cannot %s the file: %s.", action, errno_text(errno).text);
}

saltus_status source_open(Source *source, const char *path, saltus_error *error) {
  *source = (Source){.file = fopen(path, "rb")};
  return source->file ? SALTUS_OK : fail_with_errno("open", error);
}

saltus_status source_open_memory(Source *source, const void *bytes, size_t size, saltus_error *error) {
  if (size == 0) return FAIL(error, SALTUS_ERROR_FORMAT, "The file is empty.");
  *source = (Source){.file = fmemopen((void *)bytes, size, "rb")};
  return source->file ? SALTUS_OK : fail_with_errno("open", error);
}

saltus_status source_fetch(Source *source, size_t size, saltus_error *error) {
  Buffer *fetched = &source->fetched;
  while (fetched->size < size && !feof(source->file)) {
    const size_t wanted = size - fetched->size < CHUNK ? size - fetched->size : CHUNK;
    uint8_t *end = buffer_reserve(fetched, wanted);
    TRY(buffer_status(fetched, error));
    fetched->size += fread(end, 1, wanted, source->file);
    if (ferror(source->file)) return fail_with_errno("read", error);
  }
  return SALTUS_OK;
}

saltus_status source_read_line(Source *source, char *line, size_t size, saltus_error *error) {
  size_t length = 0;
  int c = getc_unlocked(source->file);
  for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(source->file)) {
    if (c == 0) return FAIL(error, SALTUS_ERROR_FORMAT, "This is not plain text. Save the file as ASCII or UTF-8.");
    if (length + 1 == size) return FAIL(error, SALTUS_ERROR_FORMAT, "The line is longer than %zu bytes.", length);
    line[length++] = (char)c;
  }
  line[length] = 0;
  /* Files that were joined have one at the start of each. */
  const size_t mark = strlen(BYTE_ORDER_MARK);
  if (length >= mark && memcmp(line, BYTE_ORDER_MARK, mark) == 0) memmove(line, line + mark, length - mark + 1);
  if (c == '\r') c = getc_unlocked(source->file);
  if (c != '\n' && c != EOF) (void)ungetc(c, source->file);
  return ferror(source->file) ? fail_with_errno("read", error) : SALTUS_OK;
}

bool source_at_end(Source *source) {
  const int c = getc_unlocked(source->file);
  if (c != EOF) (void)ungetc(c, source->file);
  return c == EOF && !ferror(source->file);
}

void source_close(Source *source) {
  if (source->file) (void)fclose(source->file);
  buffer_release(&source->fetched);
  source->file = NULL;
}

saltus_status source_load(const char *path, bool (*recognise)(const uint8_t *bytes, size_t size), Buffer *contents,
                          saltus_error *error) {
  Source source;
  saltus_status status = source_open(&source, path, error);
  if (status == SALTUS_OK) status = source_fetch(&source, SIGNATURE_SIZE, error);
  if (status == SALTUS_OK && (!recognise || recognise(source.fetched.data, source.fetched.size)))
    status = source_fetch(&source, SIZE_MAX, error);
  if (status != SALTUS_OK) error_prefix(error, "%s: ", path);
  *contents = source.fetched;
  source.fetched = (Buffer){0};
  source_close(&source);
  return status;
}
