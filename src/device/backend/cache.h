/* Compiled kernels on disk. Nothing here can fail a run: an entry that cannot be read or written is a miss. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Not proof against malice. Starts as hash_start(). The same bytes, added in other pieces, give another. */
typedef struct Hash {
  uint64_t high, low;
} Hash;

Hash hash_start(void);
Hash hash_add(Hash hash, const void *bytes, size_t count);
/* Includes the terminator, so that the boundary between two texts matters. */
Hash hash_text(Hash hash, const char *text);

/* Bytes from malloc. */
typedef struct Blob {
  char *bytes;
  size_t size;
} Blob;

/* The folder is $SALTUS_CACHE_DIR (none, if that is empty), else saltus/ in the XDG cache. */
bool cache_load(Hash key, Blob *blob);
void cache_store(Hash key, Blob blob);

/* $SALTUS_DUMP_KERNELS, or NULL. */
const char *cache_dump_folder(void);
/* Writes `text` to name-hash.cu. */
void cache_dump_source(const char *folder, const char *name, const char *text);
