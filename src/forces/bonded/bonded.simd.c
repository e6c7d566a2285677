/* The VECTOR_FORMS on a CPU: a thread works through a chunk, with a lane for each term. */
#include "simd/lanewise.h"

/* Only straight code becomes vectors. */
#undef UNROLL
#undef NO_UNROLL
#define UNROLL SIMD_UNROLL
#define NO_UNROLL SIMD_UNROLL

#include "base/integers.h"
#include "forces/bonded/bonds.h"
#include "forces/bonded/torsions.h"
#include "system/step.h"
#include "system/vector_sums.h"

enum { LINKS = INTERACTION_MAX_ATOMS - 1, SERIES_ORDER = 6 };

/* Each stage waits for the last, so it is done for several batches in a row, which a CPU can overlap. */
enum { BATCHES = 2 };

/* A vector of Terms. */
typedef struct Batch {
  _Alignas(Floats) Lane atom[INTERACTION_MAX_ATOMS][4];
  Lane p[PARAMETERS_AHEAD], link[LINKS][3], gradient[LINKS][3], energy[2];
  size_t place[INTERACTION_MAX_ATOMS][SIMD_WIDTH];
  const float *parameters[SIMD_WIDTH];
  BondedModel model;
  Cell cell;
  const float4 *cmap;
} Batch;

#define BONDED_FORM_ROW(type, atoms, formula, packer, recipe, energy, second) \
  {atoms, INTERACTION_##energy, INTERACTION_##second},
static const struct { int atoms, energy, second_energy; } FORMS[] = {BONDED_FORMS(BONDED_FORM_ROW)};

FUNCTION Vec lane_vec(const Lane *members, int lane) {
  return vec(members[0][lane], members[1][lane], members[2][lane]);
}

FUNCTION void lane_set_vec(Lane *members, int lane, Vec value) {
  UNROLL for (int axis = 0; axis < 3; axis++) members[axis][lane] = vec_at(value, axis);
}

FUNCTION Floats link_square(const Batch *batch, int i) {
  Floats square = {0};
  UNROLL for (int axis = 0; axis < 3; axis++) square +=
      simd_load(batch->link[i][axis]) * simd_load(batch->link[i][axis]);
  return square;
}

/* Makes link i of each term. Only a very long one needs a search for its shortest image. */
static void link_lanes(Batch *restrict batch, int i) {
  const Cell cell = batch->cell;
  const Lane *restrict from = batch->atom[i], *restrict to = batch->atom[i + 1];
  Lane *restrict link = batch->link[i];
  EACH_LANE lane_set_vec(link, lane, cell_difference(&cell, lane_vec(to, lane), lane_vec(from, lane)));
  for (unsigned far = simd_below(simd_of(surely_shortest_square(&cell)), link_square(batch, i)); far; far &= far - 1)
    lane_set_vec(link, lowest_bit(far), shortest_image(&cell, lane_vec(link, lowest_bit(far))));
}

FUNCTION void term_from_lane(const Batch *batch, int lane, int atoms, Term *term) {
  term->model = &batch->model;
  term->cmap = batch->cmap;
  term->energy = term->second_energy = 0;
  UNROLL for (int i = 0; i < atoms; i++) term->atom[i] = lane_row(batch->atom[i], lane);
  UNROLL for (int i = 0; i < atoms - 1; i++) term_set_link(term, i, lane_vec(batch->link[i], lane));
}

FUNCTION void term_to_lane(const Term *term, int atoms, int lane, Batch *batch) {
  UNROLL for (int i = 0; i < atoms - 1; i++) lane_set_vec(batch->gradient[i], lane, term->gradient[i]);
  batch->energy[0][lane] = term->energy;
  batch->energy[1][lane] = term->second_energy;
}

/* Runs `call`, on `term` and its parameters `p`, for one lane. */
#define IN_LANE(atoms, call)                                                    \
  {                                                                             \
    Term term;                                                                  \
    float p[PARAMETERS_AHEAD];                                                  \
    UNROLL for (int n = 0; n < PARAMETERS_AHEAD; n++) p[n] = batch->p[n][lane]; \
    term_from_lane(batch, lane, atoms, &term);                                  \
    call;                                                                       \
    term_to_lane(&term, atoms, lane, batch);                                    \
  }
#define LANEWISE(formula, atoms)                       \
  static void formula##_lanes(Batch *restrict batch) { \
    EACH_LANE IN_LANE(atoms, formula(&term, p))        \
  }
LANEWISE(cmap_torsions, 5)
LANEWISE(harmonic_bond, 2)
LANEWISE(quartic_bond, 2)
LANEWISE(harmonic_angle, 3)
LANEWISE(cosine_angle, 3)
LANEWISE(urey_bradley, 3)
LANEWISE(polynomial_torsion, 4)
LANEWISE(harmonic_torsion, 4)
LANEWISE(scaled_pair, 2)

/* Shorter series are filled up with zeros, and longer ones are done again. */
static void periodic_torsion_lanes(Batch *restrict batch) {
  const Floats order = simd_load(batch->p[0]);
  for (int n = 2; n < 2 * SERIES_ORDER + 2; n++)
    simd_store(batch->p[n], simd_where(2 * order + 2 > (float)n, simd_load(batch->p[n])));
  EACH_LANE IN_LANE(4, (p[0] = SERIES_ORDER, periodic_torsion(&term, p)));
  for (unsigned longer = simd_below(simd_of(SERIES_ORDER), order); longer; longer &= longer - 1) {
    const int lane = lowest_bit(longer);
    IN_LANE(4, ((void)p, periodic_torsion(&term, batch->parameters[lane])))
  }
}

/* Returns their squared distances. */
FUNCTION Floats near_excluded_pairs(Batch *restrict batch, const BondedModel *model) {
  EACH_LANE IN_LANE(2, ((void)p, term.model = model, excluded_coulomb(&term, true)));
  return link_square(batch, 0);
}

/* Pairs too far apart for the series or the polynomial are done again. */
static void excluded_pair_lanes(Batch *restrict batch) {
  const BondedModel model = batch->model;
  unsigned far = 0;
  if (model.split.cutoff_squared > 0) { /* so that each loop has one of the three formulas */
    far = simd_below(simd_of(model.split.cutoff_squared), near_excluded_pairs(batch, &model));
  } else if (model.ewald) {
    far = simd_below(simd_of(ERF_SERIES_SQUARE), model.beta * model.beta * near_excluded_pairs(batch, &model));
  } else {
    near_excluded_pairs(batch, &model);
  }
  for (; far; far &= far - 1) {
    const int lane = lowest_bit(far);
    IN_LANE(2, excluded_pair(&term, p))
  }
}

#define VECTOR_FORM_ROW(type, formula, rows) [FORM_##type] = {formula##_lanes, rows},
static const struct {
  void (*compute)(Batch *batch);
  int parameter_rows;
} IN_VECTORS[FORM_COUNT] = {VECTOR_FORMS(VECTOR_FORM_ROW)};

typedef struct ChunkWork {
  float4 positions[CHUNK_ATOMS], sums[CHUNK_ATOMS];
  Floats virial[VIRIAL_ROWS], energy[2];
  const float *parameters;
  int flags;
} ChunkWork;

/* Lanes past `count` repeat the last term. */
FUNCTION void load_batch(const ChunkWork *work, const uint2 *terms, int count, int atoms, int rows, Batch *batch) {
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    const uint2 words = terms[min_int(lane, count - 1)];
    UNROLL for (int i = 0; i < atoms; i++) batch->place[i][lane] = (size_t)term_place(words, i);
    batch->parameters[lane] = work->parameters + term_parameters(words, atoms);
  }
  for (int i = 0; i < atoms; i++) lanes_store(batch->atom[i], simd_gather_rows(work->positions, batch->place[i]));
  for (int row = 0; row < rows; row++) lanes_store(batch->p + 4 * row, simd_gather_from(batch->parameters, 4 * row));
}

FUNCTION void add_batch(const Batch *batch, int count, int atoms, ChunkWork *work) {
  const Ints counts = simd_lane_numbers() < count;
  Floats before[3] = {{0}};
  for (int i = 0; i < atoms; i++) {
    Floats after[3] = {{0}};
    UNROLL for (int axis = 0; axis < 3; axis++) {
      if (i + 1 < atoms) after[axis] = simd_where(counts, simd_load(batch->gradient[i][axis]));
    }
    simd_add_to_rows(work->sums, batch->place[i],
                     (Columns){after[0] - before[0], after[1] - before[1], after[2] - before[2], simd_of(0)});
    memcpy(before, after, sizeof before);
    for (int element = 0; work->flags & STEP_VIRIAL && i + 1 < atoms && element < VIRIAL_ROWS; element++)
      work->virial[element] += simd_load(batch->link[i][element / 3]) * after[element % 3];
  }
  for (int e = 0; e < 2; e++) work->energy[e] += simd_where(counts, simd_load(batch->energy[e]));
}

/* `atoms` should be a literal. */
FUNCTION void run_form(int form, int atoms, const uint2 *terms, int count, Batch batches[BATCHES], ChunkWork *work) {
  const int rows = IN_VECTORS[form].parameter_rows;
  for (; count > 0; count -= BATCHES * SIMD_WIDTH, terms += BATCHES * SIMD_WIDTH) {
    const int used = min_int((int)divide_up(count, SIMD_WIDTH), BATCHES);
    for (int b = 0; b < used; b++)
      load_batch(work, terms + b * SIMD_WIDTH, count - b * SIMD_WIDTH, atoms, rows, batches + b);
    for (int b = 0; b < used; b++) {
      for (int i = 0; i < atoms - 1; i++) link_lanes(batches + b, i);
    }
    for (int b = 0; b < used; b++) IN_VECTORS[form].compute(batches + b);
    for (int b = 0; b < used; b++) add_batch(batches + b, count - b * SIMD_WIDTH, atoms, work);
  }
}

static double sum_of_lanes(Floats values) {
  double sum = 0;
  for (int lane = 0; lane < SIMD_WIDTH; lane++) sum += values[lane];
  return sum;
}

FUNCTION void return_forces(const ChunkWork *work, int count, const int *atoms, const bool *is_shared, int64_t *force,
                            float scale) {
  if (work->flags & STEP_TRUE_FORCES || !forces_are_modest(work->sums, 4 * count, scale)) {
    for (int i = 0; i < count; i++) force_add(force, scale, atoms[i], vec_of(work->sums[i]));
    return;
  }
  int64_t fixed[CHUNK_ATOMS][4];
  for (int i = 0; i < count; i++) {
    UNROLL for (int d = 0; d < 4; d++) fixed[i][d] = modest_force_to_fixed(quad_load(work->sums + i)[d], scale);
  }
  for (int i = 0; i < count; i++) {
    int64_t *sum = force + 3 * (int64_t)atoms[i];
    if (is_shared[i]) {
      UNROLL for (int d = 0; d < 3; d++) atomic_add_long(sum + d, fixed[i][d]);
    } else { /* atomics would take half of the time */
      UNROLL for (int d = 0; d < 3; d++) sum[d] += fixed[i][d];
    }
  }
}

KERNEL(bonded_vectors, IN(int, headers), IN(int, atoms), IN(bool, is_shared), IN(uint2, terms), IN(float, parameters),
       IN(float4, cmap), IN(float4, xq), IN(Cell, cell), OUT(int64_t, force), VALUE(float, force_scale),
       OUT(Tally, tally), VALUE(int, flags)) {
  CONSTANTS(BondedModel, model);
  const int *header = headers + (int64_t)BLOCK * model->header_size;
  const int *own_atoms = atoms + header[HEADER_FIRST_ATOM];
  Batch batches[BATCHES];
  for (int b = 0; b < BATCHES; b++) batches[b] = (Batch){.model = *model, .cell = *cell, .cmap = cmap};
  ChunkWork work = {.parameters = parameters, .flags = flags};
  for (int i = 0; i < header[HEADER_ATOM_COUNT]; i++) {
    work.positions[i] = xq[own_atoms[i]];
    __builtin_prefetch(force + 3 * (int64_t)own_atoms[i], 1);
  }
  const int *ends = header + HEADER_ENDS;
  for (int form = 0, first = header[HEADER_FIRST_TERM]; form < FORM_COUNT; form++) {
    if (!model->present[form]) continue;
    const int count = *ends++ - first;
    const uint2 *own = terms + first;
    first += count;
    if (!IN_VECTORS[form].compute) continue;
    work.energy[0] = work.energy[1] = simd_of(0);
    if (FORMS[form].atoms == 2) {
      run_form(form, 2, own, count, batches, &work);
    } else {
      run_form(form, FORMS[form].atoms, own, count, batches, &work);
    }
    if (!(flags & STEP_ENERGY)) continue;
    sum_add(tally->energy + FORMS[form].energy, sum_of_lanes(work.energy[0]));
    if (FORMS[form].second_energy != INTERACTION_NONE)
      sum_add(tally->energy + FORMS[form].second_energy, sum_of_lanes(work.energy[1]));
  }
  return_forces(&work, header[HEADER_ATOM_COUNT], own_atoms, is_shared + header[HEADER_FIRST_ATOM], force, force_scale);
  for (int element = 0; flags & STEP_VIRIAL && element < VIRIAL_ROWS; element++)
    sum_add(tally->virial + element, 0.5 * sum_of_lanes(work.virial[element]));
}

SIMD_PROGRAM(bonded, bonded_vectors)
