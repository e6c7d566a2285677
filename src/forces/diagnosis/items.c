#include "forces/diagnosis/items.h"

#include "forces/bonded/bonds.h"
#include "forces/bonded/listing.h"
#include "forces/bonded/polarisation.h"
#include "forces/bonded/restraints.h"
#include "forces/bonded/tables.h"
#include "forces/diagnosis/neighbours.h"
#include "forces/pairs/forms.h"

/* nm^2; it keeps the force of atoms that coincide finite. */
#define LEAST_SQUARE 1e-5F

typedef struct Scan {
  const System *system;
  const Device *device;
  PairForms forms;
  Item *strongest;
} Scan;

#define FORM_ROW(type, atoms, formula, packer, recipe, energy, second) {formula, INTERACTION_##energy},
static const struct {
  void (*formula)(Term *term, const float *p);
  InteractionType energy;
} listed_forms[FORM_COUNT] = {BONDED_FORMS(FORM_ROW)};

/* A force that is no number counts as the largest. */
static void keep_stronger(Item *strongest, Item item) {
  if (!(item.force <= strongest->force) && !isnan(strongest->force)) *strongest = item;
}

static void visit_pair(void *self, int first, int second, double distance_squared) {
  const Scan *scan = self;
  const PairForms *forms = &scan->forms;
  const FlatAtoms *atoms = &scan->system->atoms;
  const Topology *topology = &scan->system->input->topology;
  if (atoms->detached && (atoms->detached[first] || atoms->detached[second])) return;
  const float r2 = fmaxf((float)distance_squared, LEAST_SQUARE);
  const float inverse_r = 1 / sqrtf(r2);
  const float charges = forms->coulomb_factor * atoms->charge[first] * atoms->charge[second];
  const LennardJones lj = topology->lj[(size_t)atoms->type[first] * topology->type_count + atoms->type[second]];
  Item item = {.term = INTERACTION_COULOMB, .atom_count = 2, .atoms = {first, second}};
  if (charges != 0) {
    item.force = fabsf(coulomb_force(forms, r2, inverse_r, charges) / inverse_r);
    keep_stronger(scan->strongest, item);
  }
  if (r2 >= forms->vdw_cutoff_squared || (lj.c6 == 0 && lj.c12 == 0)) return;
  float energy = 0;
  const float2 scaled = make_float2((float)(6 * lj.c6), (float)(12 * lj.c12));
  item.term = INTERACTION_LJ;
  item.force = fabsf(vdw_force(forms, r2, inverse_r, scaled, &energy) / inverse_r);
  keep_stronger(scan->strongest, item);
}

/* `term` has what all terms share, and zeros. */
static void visit_listed(const Scan *scan, const ListedTerm *listed, const float *sets, Term term) {
  const int count = listed->atom_count;
  for (int i = 0; i < count; i++) term.atom[i] = term.xq[listed->atoms[i]];
  for (int i = 1; i < count; i++)
    term.link[i - 1] = shortest_difference(term.cell, vec_of(term.atom[i]), vec_of(term.atom[i - 1]));
  listed_forms[listed->form].formula(&term, sets ? sets + listed->parameters : NULL);

  Item item = {.term = listed_forms[listed->form].energy, .atom_count = count};
  memcpy(item.atoms, listed->atoms, sizeof item.atoms);
  Vec before = vec(0, 0, 0);
  for (int i = 0; i < count; i++) {
    const Vec after = i < INTERACTION_MAX_ATOMS - 1 ? term.gradient[i] : vec(0, 0, 0);
    const Vec f = vec_sub(after, before);
    const double size = sqrt((double)f.x * f.x + (double)f.y * f.y + (double)f.z * f.z);
    item.force = fmax(item.force, isnan(size) ? INFINITY : size);
    before = after;
  }
  keep_stronger(scan->strongest, item);
}

static saltus_status visit_all_listed(const Scan *scan, const Box *box, const float (*x)[3], Arena *scratch,
                                      saltus_error *error) {
  const FlatAtoms *atoms = &scan->system->atoms;
  NEW(scratch, Listing, listing, 1, error);
  NEW(scratch, float4, xq, atoms->count, error);
  TRY(listing_create(scan->system, scan->device, LISTING_FIXED, scratch, listing, error));
  for (int i = 0; i < atoms->count; i++) xq[i] = make_float4(x[i][0], x[i][1], x[i][2], atoms->charge[i]);
  const Cell cell = cell_from_box(box);
  const Term shared = {.model = &listing->model, .cell = &cell, .xq = xq, .cmap = listing->cmap};
  for (int t = 0; t < listing->count; t++) visit_listed(scan, &listing->terms[t], listing->parameters.words, shared);

  return SALTUS_OK;
}

saltus_status items_find_strongest(const System *system, const Device *device, const Box *box, const float (*x)[3],
                                   Item *strongest, saltus_error *error) {
  const Parameters *parameters = &system->input->parameters;
  *strongest = (Item){0};
  Scan scan = {system, device, pair_forms(parameters, true, true), strongest};
  const NeighbourSearch search = {.box = box,
                                  .atom_count = system->atoms.count,
                                  .x = x,
                                  .exclusions = &system->exclusions,
                                  .cutoff = parameters->rcoulomb,
                                  .self = &scan,
                                  .visit = visit_pair};
  SCRATCH_ARENA(scratch);
  TRY(visit_all_listed(&scan, box, x, scratch, error));
  return neighbours_visit(&search, scratch, error);
}
