#include "device/backend/cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CACHE_VERSION = 1, MAX_ENTRY_BYTES = 1 << 30 };

/* Precedes the contents. The checksum covers the key too, so an entry under the wrong name is a miss. */
typedef struct Header {
  uint64_t version, size;
  Hash checksum;
} Header;

Hash hash_start(void) {
  return (Hash){0x6c62272e07bb0142, 0x62b821756295c58d};
}

/* The product's upper half is the well mixed one, and goes where the next word enters. */
static Hash add_word(Hash hash, uint64_t word) {
  __extension__ typedef unsigned __int128 Wide;
  const Wide factor = (Wide)0x9e3779b97f4a7c15 << 64 | 0xf39cc0605cedc835; /* 2^128 over the golden ratio, made odd */
  const Wide product = ((Wide)hash.high << 64 | (hash.low ^ word)) * factor;
  return (Hash){.high = (uint64_t)product, .low = (uint64_t)(product >> 64)};
}

Hash hash_add(Hash hash, const void *bytes, size_t count) {
  const unsigned char *data = bytes;
  size_t done = 0;
  for (uint64_t word = 0; done + sizeof word <= count; done += sizeof word) {
    memcpy(&word, data + done, sizeof word);
    hash = add_word(hash, word);
  }
  for (; done < count; done++) hash = add_word(hash, data[done]);
  return add_word(hash, count);
}

Hash hash_text(Hash hash, const char *text) {
  return hash_add(hash, text, strlen(text) + 1);
}

static bool fits(int length) {
  return length > 0 && length < PATH_MAX;
}

static bool entry_path(Hash key, char path[PATH_MAX]) {
  static const struct {
    const char *variable, *below;
  } roots[] = {{"SALTUS_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/saltus"}, {"HOME", "/.cache/saltus"}};
  for (size_t i = 0; i < sizeof roots / sizeof *roots; i++) {
    const char *root = getenv(roots[i].variable);
    if (root && *root)
      return fits(snprintf(path, PATH_MAX, "%s%s/%016" PRIx64 "%016" PRIx64, root, roots[i].below, key.high, key.low));
    if (root && i == 0) break;
  }
  return false;
}

static void make_parents(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

/* By way of a rename, so that other jobs see the whole file or none. */
static void write_whole(char *path, const void *head, size_t head_bytes, const void *body, size_t body_bytes) {
  char temporary[PATH_MAX];
  if (!fits(snprintf(temporary, sizeof temporary, "%s.XXXXXX", path))) return;
  make_parents(path);
  const int descriptor = mkstemp(temporary);
  if (descriptor < 0) return;
  const bool written = write(descriptor, head, head_bytes) == (ssize_t)head_bytes &&
                       write(descriptor, body, body_bytes) == (ssize_t)body_bytes;
  if (close(descriptor) != 0 || !written || rename(temporary, path) != 0) unlink(temporary);
}

static bool read_entry(FILE *file, Hash key, Blob *blob) {
  Header header;
  if (fread(&header, sizeof header, 1, file) != 1 || header.version != CACHE_VERSION) return false;
  if (header.size == 0 || header.size > MAX_ENTRY_BYTES) return false;
  *blob = (Blob){malloc(header.size), header.size};
  if (!blob->bytes || fread(blob->bytes, blob->size, 1, file) != 1) return false;
  const Hash checksum = hash_add(key, blob->bytes, blob->size);
  return checksum.high == header.checksum.high && checksum.low == header.checksum.low;
}

bool cache_load(Hash key, Blob *blob) {
  char path[PATH_MAX];
  *blob = (Blob){0};
  FILE *file = entry_path(key, path) ? fopen(path, "rb") : NULL;
  if (!file) return false;
  const bool found = read_entry(file, key, blob);
  fclose(file);
  if (found) return true;
  free(blob->bytes);
  *blob = (Blob){0};
  return false;
}

void cache_store(Hash key, Blob blob) {
  char path[PATH_MAX];
  const Header header = {CACHE_VERSION, blob.size, hash_add(key, blob.bytes, blob.size)};
  if (entry_path(key, path)) write_whole(path, &header, sizeof header, blob.bytes, blob.size);
}

const char *cache_dump_folder(void) {
  const char *folder = getenv("SALTUS_DUMP_KERNELS");
  return folder && *folder ? folder : NULL;
}

void cache_dump_source(const char *folder, const char *name, const char *text) {
  char path[PATH_MAX];
  if (fits(snprintf(path, sizeof path, "%s/%s-%016" PRIx64 ".cu", folder, name, hash_text(hash_start(), text).low)))
    write_whole(path, "", 0, text, strlen(text));
}
