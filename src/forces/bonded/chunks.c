#include "forces/bonded/chunks.h"

#include "base/integers.h"

/* Large chunks share fewer atoms and fill their warps better; a small system needs small ones to spread over a GPU. */
enum { LEAST_CHUNK_TERMS = 256, MOST_CHUNK_TERMS = 1024, WANTED_CHUNKS = 512, WARP_TERMS = 32 };
enum { TERMS_AHEAD = 32 };

typedef struct Builder {
  const Listing *listing;
  const Locals *locals;
  TermOrder order;
  Chunks *chunks;
  int chunk_terms;
  int *latest; /* for each place, where it last is in Chunks.atoms, from 1 */
  struct {
    int count;
    uint2 words[MOST_CHUNK_TERMS];
  } * forms; /* of the present chunk */
} Builder;

/* Gives the chunk those of the term's atoms that it does not have yet. */
static void take_term(const Builder *builder, const ListedTerm *term, int first_atom) {
  Chunks *chunks = builder->chunks;
  uint2 words = make_uint2(0, term->parameters);
  for (int i = 0; i < term->atom_count; i++) {
    const int place = local_place(builder->locals, term->atoms[i]);
    if (builder->latest[place] <= first_atom) {
      const int earlier = chunks->term_count < (size_t)builder->order.needed_count ? builder->latest[place] : 0;
      if (earlier > 0) chunks->is_shared[earlier - 1] = true;
      chunks->is_shared[chunks->atom_count] = earlier > 0;
      chunks->atoms[chunks->atom_count++] = place;
      builder->latest[place] = (int)chunks->atom_count;
    }
    const uint32_t in_chunk = (uint32_t)(builder->latest[place] - 1 - first_atom);
    if (i < 4) words.x |= in_chunk << 8 * i;
    if (i == 4) words.y |= in_chunk << FIFTH_ATOM_SHIFT;
  }
  builder->forms[term->form].words[builder->forms[term->form].count++] = words;
}

/* Neighbouring terms share atoms. Dealt out to different warps, they do not queue for the same sums. */
static void deal_terms(const Builder *builder, int *ends) {
  Chunks *chunks = builder->chunks;
  for (int form = 0; form < FORM_COUNT; form++) {
    if (!builder->listing->model.present[form]) continue;
    const int count = builder->forms[form].count;
    const int warps = divide_up(count, WARP_TERMS);
    for (int warp = 0; warp < warps; warp++) {
      for (int t = warp; t < count; t += warps) chunks->terms[chunks->term_count++] = builder->forms[form].words[t];
    }
    *ends++ = (int)chunks->term_count;
    builder->forms[form].count = 0;
  }
}

/* Takes terms from the first that no chunk has, while they fit, up to `end` at most. */
static saltus_status cut_chunk(const Builder *builder, int end, saltus_error *error) {
  const ListedTerm *terms = builder->listing->terms;
  const int *numbers = builder->order.numbers;
  Chunks *chunks = builder->chunks;
  if (chunks->atom_count > INT32_MAX - CHUNK_ATOMS)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "the bonded terms and excluded pairs name over 2^31 atoms");
  const int first = (int)chunks->term_count;
  const int first_atom = (int)chunks->atom_count;
  for (int t = first; t < min_int(end, first + builder->chunk_terms); t++) {
    __builtin_prefetch(terms + numbers[min_int(t + TERMS_AHEAD, end - 1)]);
    if (chunks->atom_count - first_atom + terms[numbers[t]].atom_count > CHUNK_ATOMS) break;
    take_term(builder, terms + numbers[t], first_atom);
  }
  int *header = chunks->headers + (size_t)chunks->count++ * (size_t)builder->listing->model.header_size;
  header[HEADER_FIRST_ATOM] = first_atom;
  header[HEADER_ATOM_COUNT] = (int)chunks->atom_count - first_atom;
  header[HEADER_FIRST_TERM] = first;
  deal_terms(builder, header + HEADER_ENDS);
  return SALTUS_OK;
}

saltus_status chunks_create(const Listing *listing, TermOrder order, const Locals *locals, Arena *arena, Chunks *chunks,
                            saltus_error *error) {
  const int rounds =
      listing->model.in_vectors ? MOST_CHUNK_TERMS : order.needed_count / (WANTED_CHUNKS * CHUNK_THREADS);
  Builder builder = {.listing = listing,
                     .locals = locals,
                     .order = order,
                     .chunks = chunks,
                     .chunk_terms = max_int(LEAST_CHUNK_TERMS, min_int(rounds * CHUNK_THREADS, MOST_CHUNK_TERMS))};
  ALLOCATE(arena, builder.latest, (size_t)locals->count, error);
  ALLOCATE_UNSET(arena, builder.forms, FORM_COUNT, error);
  for (int form = 0; form < FORM_COUNT; form++) builder.forms[form].count = 0;

  *chunks = (Chunks){0};
  const size_t count = (size_t)order.count;
  const size_t most_chunks = count / (CHUNK_ATOMS / INTERACTION_MAX_ATOMS) + 2;
  ALLOCATE_UNSET(arena, chunks->headers, most_chunks * (size_t)listing->model.header_size, error);
  ALLOCATE_UNSET(arena, chunks->atoms, count * INTERACTION_MAX_ATOMS, error);
  ALLOCATE_UNSET(arena, chunks->is_shared, count * INTERACTION_MAX_ATOMS, error);
  ALLOCATE_UNSET(arena, chunks->terms, count + CHUNK_THREADS, error);
  while (chunks->term_count < (size_t)order.needed_count) TRY(cut_chunk(&builder, order.needed_count, error));
  chunks->needed_count = chunks->count;
  chunks->needed_atom_count = chunks->atom_count;
  while (chunks->term_count < count || chunks->count == 0) TRY(cut_chunk(&builder, order.count, error));
  for (int t = 0; t < CHUNK_THREADS; t++) chunks->terms[chunks->term_count++] = make_uint2(0, 0);
  return SALTUS_OK;
}
