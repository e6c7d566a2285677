/* Finding the halo. Each rank works out which of its clusters the others need: those that may have a pair that is
 * theirs to compute, and those that their tenants want. Any rank may be a neighbour, so no domain is too thin. */
#include "domain/parts.h"
#include "space/halo.h"

/* A zone is a domain's three coordinates as digits of this base, counted on through the periodic images. */
enum { ZONE_BASE = 1024, MOST_SHIFT = 16 };

static const float ROUNDING_MARGIN = 1e-3F;

typedef struct Bounds {
  Vec low, high;
} Bounds;

typedef struct Export {
  int cluster, zone;
} Export;

typedef struct Survey {
  Division *division;
  float4 *spheres;           /* of the residents, each in the image that is nearest to the domain */
  Bounds *bounds;            /* around those, on each rank */
  int *wanted, wanted_count; /* by this rank */
  int *chosen_for;           /* for each place: one past the last rank that it was chosen for */
} Survey;

static int zone_of(const Domain *domain, int rank) {
  int zone = 0;
  for (int axis = 2; axis >= 0; axis--) zone = zone * ZONE_BASE + domain_coordinate(domain, rank, axis);
  return zone;
}

static int zone_steps(const Locals *locals, Vec shift) {
  int steps = 0;
  for (int axis = 0; axis < 3; axis++) steps += (int)vec_at(shift, axis) * locals->zone_strides[axis];
  return steps;
}

static saltus_status share_bounds(Survey *survey, saltus_error *error) {
  const Division *division = survey->division;
  const Domain *domain = division->domain;
  const Cell *cell = &division->cell;
  Locals *locals = &domain->system->locals;
  for (int axis = 0, digit = 1; axis < 3; axis++, digit *= ZONE_BASE)
    locals->zone_strides[axis] = domain->split.grid[axis] > 1 ? digit * domain->split.grid[axis] : 0;
  locals->middle = vec(domain->middle.x * cell->a.x, domain->middle.y * cell->b.y, domain->middle.z * cell->c.z);
  const int zone = zone_of(domain, ranks_index(domain->system->ranks));
  Bounds own = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  for (int r = 0; r < division->count; r++) {
    const float4 sphere = division->residents[r].sphere;
    const int4 cluster = resident_cluster(division, r);
    const Vec turns = cell_turns(cell, vec_sub(vec_of(sphere), locals->middle));
    const Vec at = cell_translate(cell, vec_of(sphere), turns);
    survey->spheres[r] = vec_with(at, sphere.w);
    for (int k = 0; k < cluster_size(cluster); k++)
      locals->zones[locals->place_of[cluster.x] + k] = zone - zone_steps(locals, turns);
    own.low =
        vec(fminf(own.low.x, at.x - sphere.w), fminf(own.low.y, at.y - sphere.w), fminf(own.low.z, at.z - sphere.w));
    own.high =
        vec(fmaxf(own.high.x, at.x + sphere.w), fmaxf(own.high.y, at.y + sphere.w), fmaxf(own.high.z, at.z + sphere.w));
  }
  return ranks_share(domain->system->ranks, &own, sizeof own, survey->bounds, error);
}

static void choose_near(Survey *survey, int rank, Vec offset, float reach) {
  const Division *division = survey->division;
  const Vec low = vec_sub(survey->bounds[rank].low, offset);
  const Vec high = vec_sub(survey->bounds[rank].high, offset);
  for (int r = 0; r < division->count; r++) {
    const float4 s = survey->spheres[r];
    const Vec gap = vec(gap_between(s.x, s.x, low.x, high.x), gap_between(s.y, s.y, low.y, high.y),
                        gap_between(s.z, s.z, low.z, high.z));
    if (vec_square(gap) >= (reach + s.w) * (reach + s.w)) continue;
    survey->chosen_for[division->domain->system->locals.place_of[resident_cluster(division, r).x]] = rank + 1;
  }
}

/* The shifts along one box vector that bring this rank's bounds, moved by `offset`, within reach of another's. */
static int2 shifts_in_reach(const Survey *survey, int rank, int axis, Vec offset, float reach) {
  const Bounds *own = &survey->bounds[ranks_index(survey->division->domain->system->ranks)];
  const Bounds *other = &survey->bounds[rank];
  const float inverse = vec_at(survey->division->cell.inverse_height, axis);
  const float first = (vec_at(other->low, axis) - reach - vec_at(own->high, axis) - vec_at(offset, axis)) * inverse;
  const float last = (vec_at(other->high, axis) + reach - vec_at(own->low, axis) - vec_at(offset, axis)) * inverse;
  return make_int2((int)ceilf(fmaxf(fminf(first, MOST_SHIFT), -MOST_SHIFT)),
                   (int)floorf(fminf(fmaxf(last, -MOST_SHIFT), MOST_SHIFT)));
}

static void choose_by_distance(Survey *survey, int rank) {
  const Domain *domain = survey->division->domain;
  const System *system = domain->system;
  const Cell *cell = &survey->division->cell;
  const float reach = (float)system->list_radius + ROUNDING_MARGIN;
  const int lead = zone_of(domain, ranks_index(system->ranks)) - zone_of(domain, rank);
  const Vec none = vec(0, 0, 0);
  for (int2 c = shifts_in_reach(survey, rank, 2, none, reach); c.x <= c.y; c.x++) {
    const Vec layer = vec_scale(cell->c, (float)c.x);
    for (int2 b = shifts_in_reach(survey, rank, 1, layer, reach); b.x <= b.y; b.x++) {
      for (int2 a = shifts_in_reach(survey, rank, 0, vec_add_scaled(layer, (float)b.x, cell->b), reach); a.x <= a.y;
           a.x++) {
        const Vec shift = vec((float)a.x, (float)b.x, (float)c.x);
        if (lead + zone_steps(&system->locals, shift) > 0)
          choose_near(survey, rank, cell_translate(cell, none, shift), reach);
      }
    }
  }
}

static void add_want(void *self, int atom) {
  Survey *survey = self;
  const Domain *domain = survey->division->domain;
  const int cluster = domain->clusters->cluster_of[atom];
  if (domain->system->locals.place_of[atom] >= 0 || domain->wanted[cluster]) return;
  domain->wanted[cluster] = true;
  survey->wanted[survey->wanted_count++] = cluster;
}

/* No rank knows where a cluster is at home, so all hear of it. `parcels` says whose wants are where. */
static saltus_status share_wants(Survey *survey, int **all, Parcel *parcels, saltus_error *error) {
  Division *division = survey->division;
  const Domain *domain = division->domain;
  Ranks *ranks = domain->system->ranks;
  for (const Tenant *tenant = domain->system->tenants; tenant; tenant = tenant->next) {
    if (tenant->want) tenant->want(tenant->self, (Wants){survey, add_want});
  }
  for (int w = 0; w < survey->wanted_count; w++) domain->wanted[survey->wanted[w]] = false;
  const Parcel own = {0, survey->wanted_count * sizeof(int)};
  Parcel *sent = NULL;
  ALLOCATE(&division->scratch, sent, ranks_count(ranks), error);
  for (int rank = 0; rank < ranks_count(ranks); rank++) sent[rank] = own;
  TRY(ranks_share(ranks, &own, sizeof own, parcels, error));
  ALLOCATE(&division->scratch, *all, parcels_lay_out(ranks, parcels) / sizeof(int), error);
  return ranks_exchange(ranks, survey->wanted, sent, *all, parcels, error);
}

/* What goes to each rank in turn. */
typedef struct Exports {
  Export *clusters;
  int *places;
  int count, place_count;
  int64_t *cluster_counts, *atom_counts;
} Exports;

/* Counts them, or with room for that, lists them. */
static void list_exports(Survey *survey, bool by_distance, const int *wants, const Parcel *parcels, Exports *exports) {
  const Division *division = survey->division;
  const System *system = division->domain->system;
  const Locals *locals = &system->locals;
  exports->count = exports->place_count = 0;
  memset(survey->chosen_for, 0, locals->home * sizeof *survey->chosen_for);
  for (int rank = 0; rank < ranks_count(system->ranks); rank++) {
    if (rank == ranks_index(system->ranks) || (exports->places && exports->cluster_counts[rank] == 0)) continue;
    if (by_distance) choose_by_distance(survey, rank);
    for (size_t w = 0; w < parcels[rank].bytes / sizeof *wants; w++) {
      const int place =
          locals->place_of[division->domain->clusters->clusters[wants[parcels[rank].offset / sizeof *wants + w]].x];
      if (place >= 0) survey->chosen_for[place] = rank + 1;
    }
    const Exports before = *exports;
    for (int place = 0; place < locals->home; place++) {
      if (survey->chosen_for[place] != rank + 1) continue;
      const int cluster = division->domain->clusters->cluster_of[locals->atom_at[place]];
      const int size = cluster_size(division->domain->clusters->clusters[cluster]);
      for (int k = 0; exports->places && k < size; k++) exports->places[exports->place_count + k] = place + k;
      if (exports->places) exports->clusters[exports->count] = (Export){cluster, locals->zones[place]};
      exports->count++;
      exports->place_count += size;
    }
    exports->cluster_counts[rank] = exports->count - before.count;
    exports->atom_counts[rank] = exports->place_count - before.place_count;
  }
}

static saltus_status trade(Division *division, const Exports *exports, saltus_error *error) {
  System *system = division->domain->system;
  Runs imports;
  TRY(runs_exchange(system->ranks, exports->clusters, exports->cluster_counts, sizeof(Export), &division->scratch,
                    &imports, error));
  int64_t *received = imports.counts; /* of clusters, and then of atoms */
  const Export *next = imports.elements;
  for (int rank = 0; rank < ranks_count(system->ranks); rank++) {
    const int before = system->locals.count;
    for (const Export *end = next + received[rank]; next < end; next++)
      locals_admit(&system->locals, division->domain->clusters->clusters[next->cluster], next->zone);
    received[rank] = system->locals.count - before;
  }
  return halo_plan(system, exports->places, exports->atom_counts, received, error);
}

saltus_status imports_arrange(Division *division, bool by_distance, saltus_error *error) {
  const System *system = division->domain->system;
  const int rank_count = ranks_count(system->ranks);
  Arena *scratch = &division->scratch;
  Survey survey = {.division = division};
  Exports exports = {0};
  Parcel *parcels = NULL;
  int *wants = NULL;
  ALLOCATE(scratch, survey.spheres, division->count, error);
  ALLOCATE(scratch, survey.bounds, rank_count, error);
  ALLOCATE(scratch, survey.wanted, division->domain->clusters->count, error);
  ALLOCATE(scratch, survey.chosen_for, system->locals.home, error);
  ALLOCATE(scratch, parcels, rank_count, error);
  ALLOCATE(scratch, exports.cluster_counts, rank_count, error);
  ALLOCATE(scratch, exports.atom_counts, rank_count, error);
  if (by_distance) TRY(share_bounds(&survey, error));
  TRY(share_wants(&survey, &wants, parcels, error));
  list_exports(&survey, by_distance, wants, parcels, &exports);
  ALLOCATE(scratch, exports.clusters, exports.count, error);
  ALLOCATE(scratch, exports.places, exports.place_count, error);
  list_exports(&survey, by_distance, wants, parcels, &exports);
  return trade(division, &exports, error);
}
