#include "methods/insertion/inserter.h"

#include "base/units.h"
#include "forces/pairs/forms.h"
#include "forces/pairs/lj_table.h"
#include "model/nonbonded.h"

enum { THREADS = 64, MAX_WAVES = 1 << 24 };

struct Inserter {
  const System *system;
  Device *device;
  InsertionModel model;
  InsertionFrame frame;
  int most_bins; /* along a vector */
  int wave_room;
  float4 *host_xq;
  int *host_types;
  float *host_energies;
  saltus_buffer *xq, *types, *starts, *table, *waves, *energies;
  saltus_kernel *sum_waves, *insert;
};

const MoleculeType *test_molecule(const Topology *topology) {
  int block = topology->block_count - 1;
  while (block > 0 && topology->blocks[block].molecule_count == 0) block--;
  return &topology->molecule_types[topology->blocks[block].type];
}

bool test_molecule_has_charges(const Topology *topology) {
  const MoleculeType *molecule = test_molecule(topology);
  bool found = false;
  for (int atom = 0; atom < molecule->atom_count; atom++) found |= molecule->atoms[atom].charge != 0;
  return found;
}

const float4 *inserter_molecule(const Inserter *inserter) {
  return inserter->host_xq + inserter->frame.atom_count;
}

static Vec vec_from(const float *x) {
  return vec(x[0], x[1], x[2]);
}

/* Whole, and about its centre; but for a cavity, about the origin of the input's positions. */
static void place_molecule(Inserter *self) {
  const System *system = self->system;
  const State *state = &system->input->state;
  const Cell cell = cell_from_box(&state->box);
  const int first = self->frame.atom_count;
  Vec x = vec_from(state->x[first]), centre = vec(0, 0, 0);
  for (int atom = first; atom < system->atoms.count; atom++) {
    x = vec_add(x, cell_difference(&cell, vec_from(state->x[atom]), x));
    centre = vec_add_scaled(centre, self->model.in_cavity ? 0 : 1 / (float)self->model.size, x);
    self->host_xq[atom] = vec_with(x, system->atoms.charge[atom]);
    self->host_types[atom] = system->atoms.type[atom];
  }
  for (float4 *atom = self->host_xq + first; atom < self->host_xq + system->atoms.count; atom++)
    *atom = vec_with(vec_sub(vec_of(*atom), centre), atom->w);
}

static size_t start_count(const Inserter *self) {
  return (size_t)self->model.group_count * self->most_bins * self->most_bins * self->most_bins + 1;
}

saltus_status inserter_create(const System *system, Device *device, Inserter **inserter, saltus_error *error) {
  const Parameters *p = &system->input->parameters;
  const size_t atoms = (size_t)system->atoms.count;
  NEW(&device->arena, Inserter, self, 1, error);
  *inserter = self;
  self->system = system;
  self->device = device;
  self->model = (InsertionModel){.forms = pair_forms(p, true, true),
                                 .seed = p->ld_seed,
                                 .size = test_molecule(&system->input->topology)->atom_count,
                                 .group_count = system->input->topology.groups[GROUP_ENERGY].count,
                                 .type_count = system->input->topology.type_count,
                                 .in_cavity = p->integrator == INTEGRATOR_TPIC,
                                 .cutoff = (float)p->rcoulomb,
                                 .cavity_radius = (float)p->rtpi};
  self->frame = (InsertionFrame){.atom_count = system->atoms.count - self->model.size, .number = -1};
  self->most_bins = (int)ceil(cbrt((double)atoms / self->model.group_count));
  const size_t terms = (size_t)INSERTION_BATCH * insertion_term_count(self->model.group_count);
  ALLOCATE(&device->arena, self->host_xq, atoms, error);
  ALLOCATE(&device->arena, self->host_types, atoms, error);
  ALLOCATE(&device->arena, self->host_energies, terms, error);
  place_molecule(self);
  TRY(device_store(device, NULL, atoms * sizeof(float4), &self->xq, error));
  TRY(device_store(device, NULL, atoms * sizeof(int), &self->types, error));
  TRY(device_store(device, NULL, start_count(self) * sizeof(int), &self->starts, error));
  TRY(device_store(device, NULL, terms * sizeof(float), &self->energies, error));
  TRY(device_store(device, NULL, sizeof(Wave), &self->waves, error));
  TRY(lj_table_upload_whole(system, device, &self->table, error));
  const KernelName kernels[] = {{"sum_waves", &self->sum_waves}, {"insert_molecule", &self->insert}, {0}};
  return device_build(device, PROGRAM_SOURCE(insertion), &self->model, sizeof self->model, NULL, kernels, error);
}

/* Moves x into the cell, and gives its bin. */
static int wrap(const InsertionFrame *frame, Vec *x) {
  float turns[3];
  int bin = 0;
  for (int d = 0; d < 3; d++) {
    const float along = vec_dot(frame->reciprocal[d], *x);
    turns[d] = -floorf(along);
    bin = bin * frame->bins[d] + min_int((int)((along + turns[d]) * (float)frame->bins[d]), frame->bins[d] - 1);
  }
  *x = cell_translate(&frame->cell, *x, vec_from(turns));
  return bin;
}

/* A counting sort, so that the order of each sum follows from the frame alone. */
static saltus_status load_atoms(Inserter *self, const float (*x)[3], Arena *scratch, saltus_error *error) {
  const InsertionFrame *frame = &self->frame;
  const FlatAtoms *atoms = &self->system->atoms;
  const int bins = frame->bins[0] * frame->bins[1] * frame->bins[2];
  NEW(scratch, int, starts, start_count(self) + 1, error);
  for (int pass = 0; pass < 2; pass++) {
    for (int atom = 0; atom < frame->atom_count; atom++) {
      Vec inside = vec_from(x[atom]);
      const int key = atoms->group[GROUP_ENERGY][atom] * bins + wrap(frame, &inside);
      const int place = starts[key + 2 - pass]++;
      if (pass == 0) continue;
      self->host_xq[place] = vec_with(inside, atoms->charge[atom]);
      self->host_types[place] = atoms->type[atom];
    }
    for (size_t key = 1; pass == 0 && key <= start_count(self); key++) starts[key] += starts[key - 1];
  }
  saltus_stream *stream = self->device->stream;
  TRY(saltus_upload(stream, self->starts, 0, starts, start_count(self) * sizeof(int), error));
  TRY(saltus_upload(stream, self->types, 0, self->host_types, atoms->count * sizeof(int), error));
  return saltus_upload(stream, self->xq, 0, self->host_xq, atoms->count * sizeof(float4), error);
}

/* All waves whose Gaussian factor is above a tenth of ewald-rtol. The first is constant: the potential of the
 * background that makes a charged frame neutral, without which an ion's energy would depend on beta. */
static saltus_status list_waves(Inserter *self, Arena *scratch, Wave **waves, saltus_error *error) {
  const Parameters *p = &self->system->input->parameters;
  const CoulombShape shape = coulomb_shape(p);
  InsertionFrame *frame = &self->frame;
  const double longest = shape.beta / PI * sqrt(-log(p->ewald_rtol / 10));
  const double a = longest * sqrtf(vec_square(frame->cell.a)), b = longest * sqrtf(vec_square(frame->cell.b)),
               c = longest * sqrtf(vec_square(frame->cell.c));
  const double room = (a + 1) * (2 * b + 1) * (2 * c + 1);
  if (!(room < MAX_WAVES))
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The box is too large for a charged insertion.");
  ALLOCATE(scratch, *waves, (size_t)room + 1, error);
  const double background = -PI * shape.factor / (shape.beta * shape.beta * cell_volume(&frame->cell));
  (*waves)[frame->wave_count++] = (Wave){.weight = (float)background};
  for (int i = 0; i <= (int)a; i++) {
    for (int j = i > 0 ? -(int)b : 0; j <= (int)b; j++) {
      for (int l = i > 0 || j > 0 ? -(int)c : 1; l <= (int)c; l++) {
        const Vec across = vec_add_scaled(vec_scale(frame->reciprocal[0], (float)i), (float)j, frame->reciprocal[1]);
        const Vec k = vec_add_scaled(across, (float)l, frame->reciprocal[2]);
        const double square = vec_square(k);
        const double weight = 2 * shape.factor * exp(-PI * PI * square / (shape.beta * shape.beta)) /
                              (PI * square * cell_volume(&frame->cell));
        if (square <= longest * longest) (*waves)[frame->wave_count++] = (Wave){k, (float)weight, 0, 0};
      }
    }
  }
  return SALTUS_OK;
}

static saltus_status load_waves(Inserter *self, Arena *scratch, saltus_error *error) {
  InsertionFrame *frame = &self->frame;
  const Queue queue = {self->device->stream, NULL};
  Wave *waves = NULL;
  TRY(list_waves(self, scratch, &waves, error));
  if (frame->wave_count > self->wave_room) {
    self->wave_room = frame->wave_count + frame->wave_count / 2;
    TRY(device_store(self->device, NULL, self->wave_room * sizeof *waves, &self->waves, error));
  }
  TRY(saltus_upload(queue.stream, self->waves, 0, waves, frame->wave_count * sizeof *waves, error));
  ENQUEUE(queue, "Insertion", self->sum_waves, saltus_config_items(self->sum_waves, frame->wave_count, THREADS), error,
          SALTUS_STRUCT(*frame), self->xq, self->waves);
  TRY(saltus_download(queue.stream, waves, self->waves, 0, frame->wave_count * sizeof *waves, error));
  double potential = 0, charge = 0; /* the most that they can be */
  for (int w = 0; w < frame->wave_count; w++) potential += hypotf(waves[w].cosine, waves[w].sine);
  for (int atom = 0; atom < self->model.size; atom++) charge += fabsf(inserter_molecule(self)[atom].w);
  const double kt = BOLTZMANN * self->system->input->parameters.ensemble_temperature;
  frame->hopeless = (float)(potential * charge + 2 * INSERTION_LIMIT * kt);
  return SALTUS_OK;
}

saltus_status inserter_load(Inserter *inserter, const Box *box, const float (*x)[3], saltus_error *error) {
  const RunInput *input = inserter->system->input;
  InsertionFrame *frame = &inserter->frame;
  for (int i = 0; i < 3 * (frame->atom_count + inserter->model.in_cavity); i++) {
    if (!(fabsf(x[i / 3][i % 3]) < 1e6F))
      return FAIL(error, SALTUS_ERROR_FORMAT, "atom %d is not at a finite position.", i / 3 + 1);
  }
  frame->number++;
  frame->cell = cell_from_box(box);
  const Vec vectors[3] = {frame->cell.a, frame->cell.b, frame->cell.c};
  for (int d = 0; d < 3; d++) {
    const Vec normal = vec_cross(vectors[(d + 1) % 3], vectors[(d + 2) % 3]);
    frame->reciprocal[d] = vec_scale(normal, (float)(1 / cell_volume(&frame->cell)));
    const double cutoffs = 1 / (sqrtf(vec_square(frame->reciprocal[d])) * inserter->model.cutoff);
    if (!(cutoffs >= 1)) return FAIL(error, SALTUS_ERROR_FORMAT, "the box is narrower than the cut-off.");
    frame->bins[d] = (int)fmin(2 * cutoffs, inserter->most_bins);
  }
  if (inserter->model.in_cavity) frame->cavity = vec_from(x[frame->atom_count]);
  SCRATCH_ARENA(scratch);
  TRY(load_atoms(inserter, x, scratch, error));
  frame->wave_count = 0;
  const bool has_waves = coulomb_shape(&input->parameters).ewald && test_molecule_has_charges(&input->topology);
  return has_waves ? load_waves(inserter, scratch, error) : SALTUS_OK;
}

saltus_status inserter_run(Inserter *inserter, int first, int count, const float **energies, saltus_error *error) {
  const Queue queue = {inserter->device->stream, NULL};
  const size_t bytes = (size_t)count * insertion_term_count(inserter->model.group_count) * sizeof(float);
  ENQUEUE(queue, "Insertion", inserter->insert, saltus_config_items(inserter->insert, count, THREADS), error,
          SALTUS_STRUCT(inserter->frame), first, count, inserter->xq, inserter->types, inserter->starts,
          inserter->table, inserter->waves, inserter->energies);
  *energies = inserter->host_energies;
  return saltus_download(queue.stream, inserter->host_energies, inserter->energies, 0, bytes, error);
}
