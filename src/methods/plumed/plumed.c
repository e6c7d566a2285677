/* PLUMED as a method on the host. Its units are ours. It is given arrays for all atoms, of which it reads and changes
 * only the entries that it has asked for. */
#include <errno.h>

#include "base/paths.h"
#include "base/units.h"
#include "methods/module.h"
#include "methods/plumed/library.h"
#include "methods/plumed/open_files.h"
#include "methods/plumed/script.h"
#include "model/perturbation.h"

/* A bias on the energy makes PLUMED scale the forces and the virial that it is given, before it adds its own. To learn
 * the factor without copying all forces, one element of the virial is given a value beside which PLUMED's own is lost.
 * That is then taken from its mirror image, which is the same unless the bias exerts a torque. */
static const double PROBE = 0x1p100;
enum { PROBED = 1, MIRRORED = 3 };

#define BIASED_WALK "a bias on PLUMED's ENERGY with moves among lambda states"

typedef struct Plumed {
  HostSetup setup;
  HostMethod *method;
  PlumedObject object;
  Script script;
  int atom_count;
  int *all_atoms;
  double *masses, *charges, (*x)[3], (*f)[3], virial[9], potential;
  Box box;
  int stop_flag;

  long step, updated_step; /* the latest, and the latest that has left its hills and rows */
  HostRequest request;
} Plumed;

/* The next four are called between plumed_enter and plumed_leave. */
static void check_files(Plumed *self) {
  saltus_error *failure = &self->object.failure;
  if (failure->status == SALTUS_OK) (void)open_files_check(&self->method->files, failure);
}

static void prepare(Plumed *self) {
  PlumedObject *object = &self->object;
  HostRequest *request = &self->request;
  int needs_energy = 0;
  *request = (HostRequest){0};
  if (!self->script.has_actions) return;
  plumed_command(object, "setStepLong", &self->step);
  plumed_command(object, "prepareDependencies", NULL);
  plumed_command(object, "isEnergyNeeded", &needs_energy);
  plumed_command(object, "createFullList", &request->count);
  plumed_command(object, "getFullList", (const void *)&request->atoms);
  if (self->script.reads_all) *request = (HostRequest){.count = self->atom_count, .atoms = self->all_atoms};
  request->needs_energy = needs_energy;
  request->is_active = request->count > 0 || needs_energy || self->script.reads_box;
}

static void set_position(Plumed *self, int atom, Vec x) {
  for (int d = 0; d < 3; d++) {
    self->x[atom][d] = vec_at(x, d);
    self->f[atom][d] = 0;
  }
}

static void calculate(Plumed *self) {
  PlumedObject *object = &self->object;
  const bool updates = self->setup.evaluate_only || self->step > self->updated_step;
  const int checkpoints = self->step == self->method->checkpoint_step;
  if (!self->script.has_actions) return;
  memset(self->virial, 0, sizeof self->virial);
  if (self->request.needs_energy) {
    self->virial[PROBED] = PROBE;
    plumed_command(object, "setEnergy", &self->potential);
  }
  plumed_command(object, "setBox", self->box.m);
  plumed_command(object, "setPositions", self->x);
  plumed_command(object, "setMasses", self->masses);
  plumed_command(object, "setCharges", self->charges);
  plumed_command(object, "setForces", self->f);
  plumed_command(object, "setVirial", self->virial);
  plumed_command(object, "doCheckPoint", &checkpoints);
  plumed_command(object, "shareData", NULL);
  plumed_command(object, updates ? "performCalc" : "performCalcNoUpdate", NULL);
  check_files(self);
  self->updated_step = self->step;
  self->method->wants_to_stop = self->stop_flag;
}

static saltus_status leave_step(Plumed *self, saltus_error *error) {
  const saltus_status status = plumed_leave(&self->object, error);
  if (status != SALTUS_OK) error_prefix(error, "At step %ld, ", self->step);
  return status;
}

/* PLUMED may have work in a step for which it needs nothing, such as to flush its files. */
static saltus_status request(void *data, int64_t step, HostRequest *request, saltus_error *error) {
  Plumed *self = data;
  self->step = step;
  plumed_enter(&self->object);
  prepare(self);
  if (!self->request.is_active) calculate(self);
  *request = self->request;
  return leave_step(self, error);
}

static saltus_status compute(void *data, const HostFrame *frame, HostForces *forces, saltus_error *error) {
  Plumed *self = data;
  const HostRequest *request = &self->request;
  self->box = frame->box;
  self->potential = frame->potential;
  for (int i = 0; i < request->count; i++) set_position(self, request->atoms[i], frame->x[i]);
  plumed_enter(&self->object);
  calculate(self);
  TRY(leave_step(self, error));

  if (request->needs_energy) {
    forces->scale = self->virial[PROBED] / PROBE;
    self->virial[PROBED] = self->virial[MIRRORED];
  }
  /* PLUMED's is -sum x f. */
  double sum = forces->scale;
  for (int k = 0; k < 9; k++) sum += forces->virial[k] = self->virial[k] / 2;
  for (int i = 0; i < request->count; i++) {
    const double *f = self->f[request->atoms[i]];
    forces->f[i] = vec((float)f[0], (float)f[1], (float)f[2]);
    sum += f[0] + f[1] + f[2];
  }
  if (!isfinite(sum))
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "At step %ld, PLUMED's forces are not finite.", self->step);
  /* Only its forces tell a bias on the energy from a mere look at it. */
  if (forces->scale == 1 || self->setup.input->parameters.fep.move_interval == 0) return SALTUS_OK;
  return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
              "At step %ld, " BIASED_WALK
              " is not supported. It differs between the states, and the moves would leave it out.",
              self->step);
}

static saltus_status evaluate(void *data, const State *state, double potential, double *energy, saltus_error *error) {
  Plumed *self = data;
  self->box = state->box;
  self->potential = potential;
  *energy = 0;
  plumed_enter(&self->object);
  prepare(self);
  for (int i = 0; i < self->request.count; i++) {
    const float *x = state->x[self->request.atoms[i]];
    set_position(self, self->request.atoms[i], vec(x[0], x[1], x[2]));
  }
  if (self->request.is_active) {
    calculate(self);
    plumed_command(&self->object, "getBias", energy);
  }
  return leave_step(self, error);
}

static void describe_run(Plumed *self, bool resumes, Ranks *peers) {
  PlumedObject *object = &self->object;
  const Parameters *p = &self->setup.input->parameters;
  const double thermal_energy = BOLTZMANN * p->ensemble_temperature;
  plumed_command(object, "setRealPrecision", &(int){sizeof(double)});
  plumed_command(object, "setMDEngine", "saltus");
  plumed_command(object, "setLog", object->log);
  plumed_command(object, "setNatoms", &self->atom_count);
  plumed_command(object, "setTimestep", &p->dt);
  plumed_command(object, "setRestart", &(int){resumes});
  if (p->ensemble_temperature_setting == ENSEMBLE_TEMPERATURE_CONSTANT)
    plumed_command(object, "setKbT", &thermal_energy);
  if (peers) {
    plumed_command(object, "GREX setMPIIntercomm", ranks_communicator(peers));
    plumed_command(object, "GREX init", NULL);
  }
}

/* PLUMED 2.10 converts ENERGY to the input's UNITS only if it reads that input as part of "init", from a file. */
static saltus_status initialise(Plumed *self, const char *file, bool resumes, Ranks *peers, saltus_error *error) {
  PlumedObject *object = &self->object;
  SCRATCH(Buffer, before, buffer_release);
  plumed_enter(object);
  describe_run(self, resumes, peers);
  plumed_command(object, "setPlumedDat", file);
  if (object->failure.status == SALTUS_OK) (void)open_files_list(NULL, before, &object->failure);
  plumed_command(object, "init", NULL);
  if (object->failure.status == SALTUS_OK) (void)open_files_list(before, &self->method->files, &object->failure);
  plumed_command(object, "setStopFlag", &self->stop_flag);
  return plumed_leave(object, error);
}

static saltus_status start(void *data, bool resumes, Ranks *peers, saltus_error *error) {
  Plumed *self = data;
  if (self->setup.member_count == 0) return initialise(self, self->setup.input->plumed_file, resumes, peers, error);
  FILE *own = tmpfile();
  const saltus_status status =
      own && fprintf(own, "_SET_SUFFIX .%d\n%s", self->setup.member, self->script.own.data) > 0 && fflush(own) == 0
          ? initialise(self, path_format("/proc/self/fd/%d", fileno(own)).text, resumes, peers, error)
          : FAIL(error, SALTUS_ERROR_FILE, "Cannot write a temporary file: %s.", errno_text(errno).text);
  if (own) (void)fclose(own);
  return status;
}

/* PLUMED flushes its streams at a checkpoint only if that step has work for it. */
static saltus_status flush(void *data, bool ends, saltus_error *error) {
  Plumed *self = data;
  plumed_enter(&self->object);
  if (ends) plumed_command(&self->object, "runFinalJobs", NULL);
  (void)fflush(NULL);
  check_files(self);
  if (ends) plumed_finalise(&self->object);
  return plumed_leave(&self->object, error);
}

static void take_log(void *data, Buffer *out) {
  plumed_take_log(&((Plumed *)data)->object, out);
}

static void close_method(void *data) {
  Plumed *self = data;
  plumed_close(&self->object);
  buffer_release(&self->script.own);
  buffer_release(&self->method->files);
}

/* PLUMED takes masses and charges once. As in GROMACS, the charges are those of state A. */
static saltus_status describe_atoms(Plumed *self, Arena *arena, saltus_error *error) {
  const RunInput *input = self->setup.input;
  SCRATCH_ARENA(scratch);
  FlatAtoms atoms;
  TRY(topology_expand_atoms(&input->topology, scratch, &atoms, error));
  TRY(atoms_detach_perturbed(&input->parameters, scratch, &atoms, error));
  self->atom_count = atoms.count;
  ALLOCATE(arena, self->all_atoms, atoms.count, error);
  ALLOCATE(arena, self->masses, atoms.count, error);
  ALLOCATE(arena, self->charges, atoms.count, error);
  ALLOCATE(arena, self->x, atoms.count, error);
  ALLOCATE(arena, self->f, atoms.count, error);
  for (int atom = 0; atom < atoms.count; atom++) {
    self->all_atoms[atom] = atom;
    self->masses[atom] = atoms.mass[atom];
    self->charges[atom] = atoms.charge_a[atom];
  }
  return SALTUS_OK;
}

static saltus_status open_method(const HostSetup *setup, Arena *arena, HostMethod *method, saltus_error *error) {
  NEW(arena, Plumed, self, 1, error);
  *self = (Plumed){.setup = *setup, .method = method, .box = setup->input->state.box, .updated_step = -1};
  *method = (HostMethod){self,  start,    request,      compute,          evaluate,
                         flush, take_log, close_method, .name = "PLUMED", .checkpoint_step = -1};
  TRY(script_read(setup, &self->script, error));
  method->needs_peers = self->script.needs_peers;
  TRY(describe_atoms(self, arena, error));
  return plumed_open(&self->object, setup->folder, error);
}

static bool is_on(const RunInput *input) {
  return input->plumed_file != NULL;
}

static void visit_rules(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor) {
  const Limit limits[] = {
      {"-plumed in a minimisation", !evaluate_only && !parameters_are_dynamical(&input->parameters)},
      /* `compute` finds this. */
      {BIASED_WALK, false}};
  VISIT_LIMITS(visitor, "PLUMED", limits, is_on(input));
}

const Module plumed_module = {.name = "-plumed",
                              .is_on = is_on,
                              .open_host = open_method,
                              .spans_ranks = true,
                              .is_bias = true,
                              .visit_rules = visit_rules};
