#include "generator.h"

#include <ftw.h>
#include <stdlib.h>

enum { COLUMN_BYTES = 4, MODULE_BYTES = MODULE_COLUMNS * COLUMN_BYTES };

static void require(bool condition) {
  if (condition) return;
  perror("The generator failed");
  abort();
}

int draw(uint64_t *seed, int bound) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (int)((*seed >> 32) * (uint64_t)bound >> 32);
}

int module_on(int fed, int link) {
  return (fed * (LIVE_LINKS / 2) + (link - 1) / 2) % MODULE_COUNT;
}

static int layer_of(int module) { /* 0 in the endcaps */
  return module < 1184 ? 1 + (module >= 96) + (module >= 320) + (module >= 672) : 0;
}

static int position_of(int module) {
  return 1 + module % 8;
}

uint32_t raw_id_of(int module) {
  if (!layer_of(module)) return (uint32_t)(1 << 28 | 2 << 25 | 1 << 23 | module << 10); /* bits 23:20 read 9 */
  return (uint32_t)(1 << 28 | 1 << 25 | layer_of(module) << 20 | module / 8 << 12 | position_of(module) << 2);
}

static int slot_of(int fed, int link, int roc) {
  return 384 * fed + 8 * (link - 1) + roc;
}

CablingMap *make_map(void) {
  CablingMap *map = calloc(1, sizeof *map);
  require(map);
  map->size = SLOT_COUNT - 1;
  for (int slot = 1; slot < SLOT_COUNT; slot++) {
    const int fed = (slot - 1) / 384, link = (slot - 1) % 384 / 8 + 1, roc = (slot - 1) % 8 + 1;
    const bool attached = link < EMPTY_LINK;
    map->fed[slot] = (uint32_t)(FIRST_FED_ID + fed);
    map->link[slot] = (uint32_t)link;
    map->roc[slot] = (uint32_t)roc;
    map->raw_id[slot] = attached ? raw_id_of(module_on(fed, link)) : NO_MODULE;
    map->chip[slot] = attached ? (uint32_t)((link - 1) % 2 * 8 + roc - 1) : NO_MODULE;
    map->module[slot] = attached ? (uint32_t)module_on(fed, link) : NO_MODULE;
    map->bad[slot] = link == BAD_LINK || !attached;
  }
  return map;
}

uint32_t pack_fields(int link, int roc, uint32_t low_bits) {
  return (uint32_t)link << 26 | (uint32_t)roc << 21 | low_bits;
}

uint32_t pack_hit(Hit hit) {
  const int module = module_on(hit.fed, 2 * hit.place + 1), layer = layer_of(module);
  const bool orientation_b = layer == 1 || (layer > 1 && position_of(module) >= 5), low = hit.x < 80;
  const int row = low ? hit.x : 159 - hit.x, column = low ? 51 - hit.y % 52 : hit.y % 52;
  const int chip = (low == orientation_b ? 8 : 0) + (low ? 7 - hit.y / 52 : hit.y / 52);
  const int address = layer == 1 ? column << 7 | row : column / 2 << 8 | (2 * (80 - row) + column % 2);
  return pack_fields(2 * hit.place + 1 + chip / 8, 1 + chip % 8, (uint32_t)(address << 8 | hit.adc));
}

const GainCoding gain_coding = {-20.3F, 80, 0.31F, 7, 0.397F, 0.0263F, 80, 253, DEAD_CODE, NOISY_CODE, MODULE_BYTES};

uint8_t gain_code(int x, int y, int which) {
  uint64_t seed = (uint64_t)y * COLUMN_BYTES + (uint64_t)(x / 80 * 2 + which);
  draw(&seed, 1);
  return (uint8_t)draw(&seed, 256);
}

void put(Bytes *bytes, const void *data, size_t size) {
  if (bytes->size + size >= bytes->capacity) {
    bytes->capacity = 2 * (bytes->size + size) + 1;
    unsigned char *grown = realloc(bytes->data, bytes->capacity);
    require(grown);
    bytes->data = grown;
  }
  if (size) memcpy(bytes->data + bytes->size, data, size);
  bytes->size += size;
}

void put32(Bytes *bytes, uint32_t value) {
  put(bytes, &value, sizeof value);
}

uint64_t header_value(int fed) {
  return (uint64_t)0x5 << 60 | (uint64_t)(FIRST_FED_ID + fed) << 8;
}

uint64_t trailer_value(int length) {
  return (uint64_t)0xA << 60 | (uint64_t)length << 32;
}

void put_fragment(Bytes *raw, int fed, const uint32_t *words, int count) {
  const int length = (count + 1) / 2 + 2;
  put32(raw, (uint32_t)(FIRST_FED_ID + fed));
  put32(raw, 8 * (uint32_t)length);
  put(raw, &(uint64_t){header_value(fed)}, 8);
  put(raw, words, (size_t)count * sizeof *words);
  if (count % 2) put32(raw, 0);
  put(raw, &(uint64_t){trailer_value(length)}, 8);
}

/* All modules share one range. */
static void put_gains(Bytes *file) {
  put(file, "whatever", 8);
  for (int module = 0; module < GAIN_MODULES; module++)
    put(file, &(GainRange){0, MODULE_BYTES, module < MODULE_COUNT ? MODULE_COLUMNS : 0}, sizeof(GainRange));
  put(file, &gain_coding, sizeof gain_coding);
  for (int i = 0; i < MODULE_BYTES; i++) put(file, &(uint8_t){gain_code(i / 2 % 2 * 80, i / COLUMN_BYTES, i % 2)}, 1);
}

static void fill_files(Bytes files[FILE_KINDS]) {
  enum { WORDS = 12 };
  CablingMap *map = make_map();
  uint32_t words[WORDS];
  for (int i = 0; i < WORDS; i++) words[i] = pack_hit((Hit){0, 0, 78 + i % 5, 50 + i / 3, 200});
  put(&files[FILE_EVENT], map, sizeof *map);
  put32(&files[FILE_EVENT], WORDS);
  put(&files[FILE_EVENT], words, sizeof words);
  put(&files[FILE_EVENT], (uint8_t[WORDS / 2]){0}, WORDS / 2);

  put32(&files[FILE_FED_IDS], FED_COUNT + 1);
  put32(&files[FILE_FED_IDS], 40);
  for (int fed = FED_COUNT - 1; fed >= 0; fed--) put32(&files[FILE_FED_IDS], (uint32_t)(FIRST_FED_ID + fed));

  /* The mask is short, and skips one link of the first FED. */
  const int mask_length = slot_of(0, SKIPPED_LINK, 8) + 1;
  put(&files[FILE_CABLING], map, sizeof *map);
  put32(&files[FILE_CABLING], (uint32_t)mask_length);
  for (int slot = 0; slot < mask_length; slot++)
    put(&files[FILE_CABLING], &(uint8_t){slot >= slot_of(0, SKIPPED_LINK, 1)}, 1);

  put_gains(&files[FILE_GAIN]);
  put32(&files[FILE_RAW], 2);
  put_fragment(&files[FILE_RAW], 0, words, WORDS);
  put_fragment(&files[FILE_RAW], FED_COUNT - 1, words, 3);
  free(map);
}

const char *folder_path(const Folder *folder, const char *name, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%s", folder->path, name);
  return path;
}

void folder_write(const Folder *folder, FileKind kind, Bytes contents) {
  static const char *const names[FILE_KINDS] = {"event.bin", "fedIds.bin", "cablingMap.bin", "gain.bin", "raw.bin"};
  char path[PATH_MAX];
  FILE *file = fopen(folder_path(folder, names[kind], path), "wb");
  require(file && (!contents.size || fwrite(contents.data, contents.size, 1, file) == 1) && fclose(file) == 0);
}

void folder_create(Folder *folder) {
  *folder = (Folder){.path = "/tmp/saltus-pixel-XXXXXX"};
  require(mkdtemp(folder->path));
  fill_files(folder->files);
  for (FileKind kind = 0; kind < FILE_KINDS; kind++) folder_write(folder, kind, folder->files[kind]);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *walk) {
  (void)facts, (void)type, (void)walk;
  return remove(path);
}

void folder_destroy(Folder *folder) {
  for (FileKind kind = 0; kind < FILE_KINDS; kind++) free(folder->files[kind].data);
  require(nftw(folder->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}
