#include "forces/bonded/tiles.h"

/* Large tiles share fewer atoms and fill their warps better; a small system needs small ones to spread over a GPU. */
enum { LEAST_TILE_TERMS = 256, MOST_TILE_TERMS = 1024, WANTED_TILES = 512, WARP_TERMS = 32 };
enum { TERMS_AHEAD = 32 };

typedef struct Cutter {
  const Listing *listing;
  const Locals *locals;
  TermOrder order;
  Tiles *tiles;
  int tile_terms;
  int *latest; /* for each place, where it last is in Tiles.atoms, from 1 */
  struct {
    int count;
    uint2 words[MOST_TILE_TERMS];
  } * forms; /* of the present tile */
} Cutter;

/* Gives the tile those of the term's atoms that it does not have yet. */
static void take_term(const Cutter *cutter, const ListedTerm *term, int first_atom) {
  Tiles *tiles = cutter->tiles;
  uint2 words = make_uint2(0, term->parameters);
  for (int i = 0; i < term->atom_count; i++) {
    const int place = local_place(cutter->locals, term->atoms[i]);
    if (cutter->latest[place] <= first_atom) {
      tiles->atoms[tiles->atom_count++] = place;
      cutter->latest[place] = (int)tiles->atom_count;
    }
    const uint32_t in_tile = (uint32_t)(cutter->latest[place] - 1 - first_atom);
    if (i < 4) words.x |= in_tile << 8 * i;
    if (i == 4) words.y |= in_tile << FIFTH_ATOM_SHIFT;
  }
  cutter->forms[term->form].words[cutter->forms[term->form].count++] = words;
}

/* Neighbouring terms share atoms. Dealt out to different warps, they do not queue for the same sums. */
static void deal_terms(const Cutter *cutter, int *ends) {
  Tiles *tiles = cutter->tiles;
  for (int form = 0; form < FORM_COUNT; form++) {
    if (!cutter->listing->model.present[form]) continue;
    const int count = cutter->forms[form].count;
    const int warps = (count + WARP_TERMS - 1) / WARP_TERMS;
    for (int warp = 0; warp < warps; warp++) {
      for (int t = warp; t < count; t += warps) tiles->terms[tiles->term_count++] = cutter->forms[form].words[t];
    }
    *ends++ = (int)tiles->term_count;
    cutter->forms[form].count = 0;
  }
}

/* Takes terms from the first that no tile has, while they fit, up to `end` at most. */
static saltus_status cut_tile(const Cutter *cutter, int end, saltus_error *error) {
  const ListedTerm *terms = cutter->listing->terms;
  const int *numbers = cutter->order.numbers;
  Tiles *tiles = cutter->tiles;
  if (tiles->atom_count > INT32_MAX - TILE_ATOMS)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "the bonded terms and excluded pairs name over 2^31 atoms");
  const int first = (int)tiles->term_count;
  const int first_atom = (int)tiles->atom_count;
  for (int t = first; t < min_int(end, first + cutter->tile_terms); t++) {
    __builtin_prefetch(terms + numbers[min_int(t + TERMS_AHEAD, end - 1)]);
    if (tiles->atom_count - first_atom + terms[numbers[t]].atom_count > TILE_ATOMS) break;
    take_term(cutter, terms + numbers[t], first_atom);
  }
  int *header = tiles->headers + (size_t)tiles->count++ * (size_t)cutter->listing->model.header_size;
  header[HEADER_FIRST_ATOM] = first_atom;
  header[HEADER_ATOM_COUNT] = (int)tiles->atom_count - first_atom;
  header[HEADER_FIRST_TERM] = first;
  deal_terms(cutter, header + HEADER_ENDS);
  return SALTUS_OK;
}

saltus_status tiles_create(const Listing *listing, TermOrder order, const Locals *locals, Arena *arena, Tiles *tiles,
                           saltus_error *error) {
  const int rounds = listing->model.in_vectors ? MOST_TILE_TERMS : order.needed_count / (WANTED_TILES * TILE_THREADS);
  Cutter cutter = {.listing = listing,
                   .locals = locals,
                   .order = order,
                   .tiles = tiles,
                   .tile_terms = max_int(LEAST_TILE_TERMS, min_int(rounds * TILE_THREADS, MOST_TILE_TERMS))};
  ALLOCATE(arena, cutter.latest, (size_t)locals->count, error);
  ALLOCATE_UNSET(arena, cutter.forms, FORM_COUNT, error);
  for (int form = 0; form < FORM_COUNT; form++) cutter.forms[form].count = 0;

  *tiles = (Tiles){0};
  const size_t count = (size_t)order.count;
  const size_t most_tiles = count / (TILE_ATOMS / INTERACTION_MAX_ATOMS) + 2;
  ALLOCATE_UNSET(arena, tiles->headers, most_tiles * (size_t)listing->model.header_size, error);
  ALLOCATE_UNSET(arena, tiles->atoms, count * INTERACTION_MAX_ATOMS, error);
  ALLOCATE_UNSET(arena, tiles->terms, count + TILE_THREADS, error);
  while (tiles->term_count < (size_t)order.needed_count) TRY(cut_tile(&cutter, order.needed_count, error));
  tiles->needed_count = tiles->count;
  while (tiles->term_count < count || tiles->count == 0) TRY(cut_tile(&cutter, order.count, error));
  for (int t = 0; t < TILE_THREADS; t++) tiles->terms[tiles->term_count++] = make_uint2(0, 0);
  return SALTUS_OK;
}
