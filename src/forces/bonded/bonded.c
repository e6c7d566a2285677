#include "forces/bonded/bonded.h"

#include "forces/bonded/chunks.h"
#include "forces/bonded/divided.h"
#include "model/nonbonded.h"

SIMD_PROGRAMS(bonded);

typedef struct Bonded {
  Device *device;
  Decomposition *decomposition;
  OwnedTerms owned;
  saltus_kernel *forces, *tally, *vectors;
  bool only_vectors;
  ChunkBuffers on;
  saltus_buffer *is_shared, *row_types;
  DividedChunks *divided; /* or NULL */
  BondedLoad load;
  int chunk_count, needed_chunk_count, row_count;
  double self_energy;
  BondedModel model;
  bool *was_uncharged; /* when the excluded pairs were listed */
} Bonded;

#define FORM_ROW(type, atoms, formula, packer, recipe, energy, second) \
  {INTERACTION_##type, INTERACTION_##energy, INTERACTION_##second},
static const struct { InteractionType type, energy, second_energy; } forms[FORM_COUNT] = {BONDED_FORMS(FORM_ROW)};

bool bonded_supports(InteractionType type) {
  for (int form = 0; form < FORM_COUNT; form++) {
    if (forms[form].type == type) return interaction_info[type].atom_count > 0;
  }
  return type == INTERACTION_CONNECTION; /* which has no energy */
}

static saltus_status compute(void *state, const StepContext *context, saltus_error *error) {
  const Bonded *self = state;
  int chunks = context->step.flags & STEP_TRUE_FORCES ? self->chunk_count : self->needed_chunk_count;
  if (self->vectors) {
    ENQUEUE(context->queue, "Bonded, common forms", self->vectors, saltus_config_blocks(self->vectors, chunks, 1, 0),
            error, self->on.headers, self->on.atoms, self->is_shared, self->on.terms, self->on.parameters,
            self->on.cmap, context->xq, context->cell, context->force, context->force_scale, context->tally,
            context->step.flags);
    if (self->only_vectors && !(context->step.flags & STEP_ENERGY)) return SALTUS_OK;
    if (self->only_vectors) chunks = 1; /* for the self energy */
  }
  if (self->divided && !(context->step.flags & (STEP_VIRIAL | STEP_TRUE_FORCES)))
    return divided_chunks_compute(self->divided, context, error);
  if (!(context->step.flags & STEP_VIRIAL)) return chunks_enqueue(self->forces, &self->on, chunks, context, error);
  const bool energy = context->step.flags & STEP_ENERGY;
  saltus_launch_config config = saltus_config_blocks(self->tally, chunks, CHUNK_THREADS, 0);
  config.shared_bytes = (size_t)self->row_count * (size_t)(config.block_size + 1) * sizeof(float);
  ENQUEUE(context->queue, "Bonded, with virial", self->tally, config, error, self->on.headers, self->on.atoms,
          self->on.terms, self->on.parameters, self->on.cmap, context->xq, context->cell, context->force,
          context->force_scale, context->tally, self->row_types, energy ? self->row_count : VIRIAL_ROWS,
          energy && decomposition_leads(self->decomposition) ? self->self_energy : 0.0);
  return SALTUS_OK;
}

/* Half of what an atom would have with itself as an excluded pair. */
static double self_energy(const System *system) {
  const FlatAtoms *atoms = &system->atoms;
  const CoulombShape coulomb = coulomb_shape(&system->input->parameters);
  double squares = 0;
  for (int i = 0; i < atoms->count; i++) squares += (double)atoms->charge[i] * atoms->charge[i];
  return -coulomb.factor * squares *
         ((coulomb.ewald ? splitting_long_range(&system->splitting, 0) : coulomb.shift) / 2);
}

static saltus_status upload_row_types(Bonded *self, const BondedModel *model, saltus_error *error) {
  int types[VIRIAL_ROWS + 2 * FORM_COUNT] = {0};
  self->row_count = VIRIAL_ROWS;
  for (int form = 0; form < FORM_COUNT; form++) {
    if (!model->present[form]) continue;
    types[self->row_count++] = (int)forms[form].energy;
    if (forms[form].second_energy != INTERACTION_NONE) types[self->row_count++] = (int)forms[form].second_energy;
  }
  return device_store(self->device, types, sizeof types, &self->row_types, error);
}

static void request(void *state, HaloRequests requests) {
  owned_terms_request(&((const Bonded *)state)->owned, requests);
}

static saltus_status reindex(void *state, Arena *scratch, saltus_error *error) {
  Bonded *self = state;
  const Listing *listing = self->owned.listing;
  TermOrder own;
  Chunks chunks;
  TRY(owned_terms_select(&self->owned, scratch, &own, error));
  TRY(chunks_create(listing, own, &self->decomposition->locals, scratch, &chunks, error));
  self->chunk_count = chunks.count;
  self->needed_chunk_count = chunks.needed_count;
  self->load = (BondedLoad){.terms = own.needed_count, .copies = chunks.needed_atom_count};
  const size_t header_words = (size_t)chunks.count * (size_t)listing->model.header_size;
  TRY(device_store(self->device, chunks.headers, header_words * sizeof(int), &self->on.headers, error));
  TRY(device_store(self->device, chunks.atoms, chunks.atom_count * sizeof(int), &self->on.atoms, error));
  if (listing->model.in_vectors)
    TRY(device_store(self->device, chunks.is_shared, chunks.atom_count, &self->is_shared, error));
  if (self->owned.restraint_count > 0) {
    float *words = NULL;
    TRY(owned_terms_place_parameters(&self->owned, scratch, &words, error));
    TRY(device_store(self->device, words, listing->parameters.count * sizeof *words, &self->on.parameters, error));
  }
  return device_store(self->device, chunks.terms, chunks.term_count * sizeof(uint2), &self->on.terms, error);
}

static saltus_status store_parameters(Bonded *self, const Listing *listing, saltus_error *error) {
  const FlatAtoms *atoms = &self->owned.system->atoms;
  for (int i = 0; i < atoms->count; i++) self->was_uncharged[i] = atoms->charge[i] == 0;
  return device_store(self->device, listing->parameters.words, listing->parameters.count * sizeof(float),
                      &self->on.parameters, error);
}

/* For the kernels as they were compiled, which may have forms to spare. */
static saltus_status list_anew(Bonded *self, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  const System *system = self->owned.system;
  Listing listing = {0};
  OwnedTerms owned;
  TRY(listing_create(system, self->device, LISTING_FIXED, scratch, &listing, error));
  TRY(owned_terms_create(system, self->decomposition, &listing, scratch, &owned, error));
  if (listing.model.present[FORM_COULOMB] > self->model.present[FORM_COULOMB] ||
      (owned.all.needed_count > 0 && self->owned.all.needed_count == 0))
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The input has no excluded pair of charges, so it cannot get one.");
  listing.model = self->model;
  self->divided = NULL; /* the first card takes them back */
  const OwnedTerms first = self->owned;
  self->owned = owned;
  const saltus_status status = reindex(self, scratch, error);
  self->owned = first;
  TRY(status);
  return store_parameters(self, &listing, error);
}

static saltus_status refresh(void *state, Change change, saltus_error *error) {
  Bonded *self = state;
  const System *system = self->owned.system;
  bool is_stale = change == CHANGE_RESTRAINT_CENTRES;
  for (int i = 0; i < system->atoms.count; i++) is_stale |= self->was_uncharged[i] && system->atoms.charge[i] != 0;
  self->self_energy = self_energy(system);
  return is_stale ? list_anew(self, error) : SALTUS_OK;
}

saltus_status bonded_create(const TermSetup *setup, ForceTerm *term, saltus_error *error) {
  SCRATCH_ARENA(scratch);
  NEW(&setup->device->arena, Bonded, self, 1, error);
  NEW(locals_arena(setup->decomposition, scratch), Listing, listing, 1, error);
  TRY(listing_create(setup->system, setup->device, LISTING_FIXED, locals_arena(setup->decomposition, scratch), listing,
                     error));
  *self = (Bonded){
      .device = setup->device, .decomposition = setup->decomposition, .self_energy = self_energy(setup->system)};
  if (listing->count == 0 && self->self_energy == 0) return SALTUS_OK;

  const BondedModel model = self->model = listing->model;
  TRY(owned_terms_create(setup->system, setup->decomposition, listing, locals_arena(setup->decomposition, scratch),
                         &self->owned, error));
  const int needed = self->owned.all.needed_count;
  TRY(locals_add_hook(setup->decomposition, (LocalsHook){.self = self, .request = request, .reindex = reindex}, error));
  ALLOCATE(&setup->device->arena, self->was_uncharged, setup->system->atoms.count, error);
  TRY(store_parameters(self, listing, error));
  TRY(device_store(setup->device, listing->cmap, listing->cmap_points * sizeof(float4), &self->on.cmap, error));
  TRY(upload_row_types(self, &model, error));
  const KernelName kernels[] = {{"bonded_forces", &self->forces}, {"bonded_tally", &self->tally}, {0}};
  TRY(device_build_aside(setup->device, PROGRAM_SOURCE(bonded), &model, sizeof model, kernels, error));
  if (model.in_vectors) {
    const KernelName vectors[] = {{"bonded_vectors", &self->vectors}, {0}};
    TRY(device_build(setup->device, bonded_programs[setup->device->simd], &model, sizeof model, NULL, vectors, error));
    self->only_vectors = true;
    for (int form = 0; form < FORM_COUNT; form++) self->only_vectors &= !model.present[form] || form_has_vectors(form);
  }

  *term = (ForceTerm){.self = self, .compute = compute, .refresh = refresh, .only_with = needed ? 0 : STEP_TRUE_FORCES};
  (void)snprintf(term->description, sizeof term->description,
                 "Bonded terms and excluded pairs: %d of %d forms, of which every step needs %d", listing->count,
                 model.header_size - HEADER_ENDS, needed);
  return SALTUS_OK;
}

/* A distance restraint names atoms among its parameters. */
BondedLoad bonded_load(const ForceTerm *term) {
  const Bonded *self = term->self;
  return term->compute == compute && !self->model.present[FORM_DISTANCE_RESTRAINT] ? self->load : (BondedLoad){0};
}

saltus_status bonded_divide(Cards *cards, Regions *regions, const ForceTerm *term, saltus_error *error) {
  Bonded *self = term->self;
  return chunks_divide(cards, regions, PROGRAM_SOURCE(bonded), &self->model, self->on, self->needed_chunk_count,
                       &self->divided, error);
}

/* Their formulas take the charges of the pair kernel, in which a perturbed atom has none. */
saltus_status bonded_check_atoms(const RunInput *input, const FlatAtoms *atoms, Arena *scratch, saltus_error *error) {
  for (InteractionType type = INTERACTION_POLARIZATION; atoms->detached && type <= INTERACTION_ANHARMONIC_POLARIZATION;
       type++) {
    TermList terms;
    TRY(topology_expand_terms(&input->topology, type, scratch, &terms, error));
    const int64_t stride = type == INTERACTION_WATER_POLARIZATION ? 5 : 2; /* from one shell to the next */
    for (int64_t i = stride - 1; i < (int64_t)terms.count * interaction_info[type].atom_count; i += stride) {
      if (!atoms->detached[terms.atoms[i]]) continue;
      return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Atom %d is perturbed, and gives its charge to a term of %s.",
                  terms.atoms[i] + 1, interaction_info[type].topology_name);
    }
  }
  return SALTUS_OK;
}
