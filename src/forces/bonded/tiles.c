#include "forces/bonded/tiles.h"

/* Large tiles share fewer atoms and fill their warps better; a small system needs small ones to spread over a GPU. */
enum { LEAST_TILE_TERMS = 256, MOST_TILE_TERMS = 1024, WANTED_TILES = 512, WARP_TERMS = 32 };

typedef struct Cutter {
  const Listing *listing;
  const BondedModel *model;
  Tiles *tiles;
  int tile_terms;
  int *order;  /* the terms: needed ones first, then by their lowest atom */
  int *latest; /* for each atom, its last place in Tiles.atoms, from 1 */
} Cutter;

static size_t sort_key(const ListedTerm *term, int atom_count) {
  int lowest = term->atoms[0];
  for (int i = 1; i < term->atom_count; i++) lowest = min_int(lowest, term->atoms[i]);
  return (size_t)lowest + (term->cancelled ? (size_t)atom_count : 0);
}

static saltus_status sort_terms(Cutter *cutter, int atom_count, Arena *arena, saltus_error *error) {
  const Listing *listing = cutter->listing;
  const size_t keys = 2 * (size_t)atom_count;
  int *start = NULL;
  ALLOCATE(arena, start, keys + 1, error);
  ALLOCATE(arena, cutter->order, (size_t)listing->count, error);
  for (int t = 0; t < listing->count; t++) start[sort_key(&listing->terms[t], atom_count) + 1]++;
  for (size_t key = 0; key < keys; key++) start[key + 1] += start[key];
  for (int t = 0; t < listing->count; t++) cutter->order[start[sort_key(&listing->terms[t], atom_count)]++] = t;
  return SALTUS_OK;
}

/* Takes terms from `first` on while they fit, gives their atoms places, and returns where they end. */
static int gather_atoms(Cutter *cutter, int first) {
  const ListedTerm *terms = cutter->listing->terms;
  Tiles *tiles = cutter->tiles;
  const size_t first_atom = tiles->atom_count;
  const int limit = min_int(cutter->listing->count, first + cutter->tile_terms);
  int end = first;
  for (; end < limit; end++) {
    const ListedTerm *term = &terms[cutter->order[end]];
    if (term->cancelled != terms[cutter->order[first]].cancelled) break;
    if (tiles->atom_count - first_atom + term->atom_count > TILE_ATOMS) break;
    for (int i = 0; i < term->atom_count; i++) {
      if ((size_t)cutter->latest[term->atoms[i]] > first_atom) continue;
      tiles->atoms[tiles->atom_count++] = term->atoms[i];
      cutter->latest[term->atoms[i]] = (int)tiles->atom_count;
    }
  }
  return end;
}

static uint2 term_words(const Cutter *cutter, const ListedTerm *term, int first_atom) {
  uint2 words = make_uint2(0, term->parameters);
  for (int i = 0; i < term->atom_count; i++) {
    const uint32_t place = (uint32_t)(cutter->latest[term->atoms[i]] - 1 - first_atom);
    if (i < 4) words.x |= place << 8 * i;
    if (i == 4) words.y |= place << FIFTH_ATOM_SHIFT;
  }
  return words;
}

static int cut_tile(Cutter *cutter, int first) {
  Tiles *tiles = cutter->tiles;
  int *header = tiles->headers + (size_t)tiles->count++ * (size_t)cutter->model->header_size;
  const int first_atom = (int)tiles->atom_count;
  const int end = gather_atoms(cutter, first);
  header[HEADER_FIRST_ATOM] = first_atom;
  header[HEADER_ATOM_COUNT] = (int)tiles->atom_count - first_atom;
  header[HEADER_FIRST_TERM] = first;

  int *ends = header + HEADER_ENDS;
  for (int form = 0; form < FORM_COUNT; form++) {
    if (!cutter->model->present[form]) continue;
    uint2 words[MOST_TILE_TERMS];
    int count = 0;
    for (int t = first; t < end; t++) {
      const ListedTerm *term = &cutter->listing->terms[cutter->order[t]];
      if (term->form == form) words[count++] = term_words(cutter, term, first_atom);
    }
    /* Neighbouring terms share atoms. Dealt out to different warps, they do not queue for the same sums. */
    const int warps = (count + WARP_TERMS - 1) / WARP_TERMS;
    for (int warp = 0; warp < warps; warp++) {
      for (int t = warp; t < count; t += warps) tiles->terms[tiles->term_count++] = words[t];
    }
    *ends++ = (int)tiles->term_count;
  }
  return end;
}

saltus_status tiles_create(const Listing *listing, const BondedModel *model, int atom_count, Arena *arena, Tiles *tiles,
                           saltus_error *error) {
  int needed = 0;
  size_t most_atoms = 0;
  for (int t = 0; t < listing->count; t++) {
    needed += !listing->terms[t].cancelled;
    most_atoms += listing->terms[t].atom_count;
  }
  if (most_atoms > INT32_MAX) {
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "the bonded terms and excluded pairs name over 2^31 atoms");
  }
  const int rounds = model->in_vectors ? MOST_TILE_TERMS : needed / (WANTED_TILES * TILE_THREADS);
  Cutter cutter = {.listing = listing,
                   .model = model,
                   .tiles = tiles,
                   .tile_terms = max_int(LEAST_TILE_TERMS, min_int(rounds * TILE_THREADS, MOST_TILE_TERMS))};
  TRY(sort_terms(&cutter, atom_count, arena, error));
  ALLOCATE(arena, cutter.latest, (size_t)atom_count, error);

  *tiles = (Tiles){0};
  const size_t most_tiles = (size_t)listing->count / (TILE_ATOMS / INTERACTION_MAX_ATOMS) + 2;
  ALLOCATE(arena, tiles->headers, most_tiles * (size_t)model->header_size, error);
  ALLOCATE(arena, tiles->atoms, most_atoms, error);
  ALLOCATE(arena, tiles->terms, (size_t)listing->count + TILE_THREADS, error);
  int next = 0;
  while (next < needed) next = cut_tile(&cutter, next);
  tiles->needed_count = tiles->count;
  while (next < listing->count || tiles->count == 0) next = cut_tile(&cutter, next);
  tiles->term_count += TILE_THREADS;
  return SALTUS_OK;
}
