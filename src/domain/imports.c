/* Finding the halo. Each rank works out which of its clusters the others need: those that may have a pair that is
 * theirs to compute, and those that their hooks request. Any rank may be a neighbour, so no domain is too thin. */
#include "domain/partition.h"

/* A zone is a domain's three coordinates as digits of this base, counted on through the periodic images. */
enum { ZONE_BASE = 1024, MOST_SHIFT = 16 };

static const float ROUNDING_MARGIN = 1e-3F;

typedef struct Bounds {
  Vec low, high;
} Bounds;

typedef struct Export {
  int cluster, zone;
} Export;

typedef struct HaloSearch {
  Partition *partition;
  float4 *spheres;                 /* of the home clusters, each in the image that is nearest to the domain */
  Bounds *bounds;                  /* around those, on each rank */
  int *requested, requested_count; /* by this rank */
  int *chosen_for;                 /* for each place: one past the last rank that it was chosen for */
  int chosen_count;                /* for the present rank */
} HaloSearch;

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

static void bounds_add(Bounds *bounds, Vec low, Vec high) {
  const Bounds old = *bounds;
  bounds->low = vec(low.x < old.low.x ? low.x : old.low.x, low.y < old.low.y ? low.y : old.low.y,
                    low.z < old.low.z ? low.z : old.low.z);
  bounds->high = vec(high.x > old.high.x ? high.x : old.high.x, high.y > old.high.y ? high.y : old.high.y,
                     high.z > old.high.z ? high.z : old.high.z);
}

static saltus_status share_bounds(HaloSearch *search, saltus_error *error) {
  const Partition *partition = search->partition;
  const Domain *domain = partition->domain;
  const Cell *cell = &partition->cell;
  Locals *locals = &domain->decomposition->locals;
  for (int axis = 0, digit = 1; axis < 3; axis++, digit *= ZONE_BASE)
    locals->zone_strides[axis] = domain->split.grid[axis] > 1 ? digit * domain->split.grid[axis] : 0;
  locals->middle = vec(domain->middle.x * cell->a.x, domain->middle.y * cell->b.y, domain->middle.z * cell->c.z);
  const int zone = zone_of(domain, ranks_index(domain->decomposition->ranks));
  Bounds own = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  for (int r = 0, place = 0; r < partition->count; r++) {
    const float4 sphere = partition->home[r].sphere;
    const Vec turns = cell_turns(cell, vec_sub(vec_of(sphere), locals->middle));
    const Vec at = cell_translate(cell, vec_of(sphere), turns);
    search->spheres[r] = vec_with(at, sphere.w);
    for (int k = 0; k < partition->home[r].size; k++) locals->zones[place++] = zone - zone_steps(locals, turns);
    const Vec corner = vec(sphere.w, sphere.w, sphere.w);
    bounds_add(&own, vec_sub(at, corner), vec_add(at, corner));
  }
  return ranks_all_gather(domain->decomposition->ranks, &own, sizeof own, search->bounds, error);
}

static void choose(HaloSearch *search, int rank, int place) {
  search->chosen_count += search->chosen_for[place] != rank + 1;
  search->chosen_for[place] = rank + 1;
}

static void choose_near(HaloSearch *search, int rank, Vec offset, float reach) {
  const Partition *partition = search->partition;
  const Vec low = vec_sub(search->bounds[rank].low, offset);
  const Vec high = vec_sub(search->bounds[rank].high, offset);
  for (int r = 0, place = 0; r < partition->count; place += partition->home[r++].size) {
    const float4 s = search->spheres[r];
    const Vec gap = vec(gap_between(s.x, s.x, low.x, high.x), gap_between(s.y, s.y, low.y, high.y),
                        gap_between(s.z, s.z, low.z, high.z));
    if (vec_square(gap) < (reach + s.w) * (reach + s.w)) choose(search, rank, place);
  }
}

/* The shifts along one box vector that bring this rank's bounds, moved by `offset`, within reach of another's. */
static int2 shifts_in_reach(const HaloSearch *search, int rank, int axis, Vec offset, float reach) {
  const Bounds *own = &search->bounds[ranks_index(search->partition->domain->decomposition->ranks)];
  const Bounds *other = &search->bounds[rank];
  const float inverse = vec_at(search->partition->cell.inverse_height, axis);
  const float first = (vec_at(other->low, axis) - reach - vec_at(own->high, axis) - vec_at(offset, axis)) * inverse;
  const float last = (vec_at(other->high, axis) + reach - vec_at(own->low, axis) - vec_at(offset, axis)) * inverse;
  return make_int2((int)ceilf(fmaxf(fminf(first, MOST_SHIFT), -MOST_SHIFT)),
                   (int)floorf(fminf(fmaxf(last, -MOST_SHIFT), MOST_SHIFT)));
}

static void choose_by_distance(HaloSearch *search, int rank) {
  const Domain *domain = search->partition->domain;
  const Cell *cell = &search->partition->cell;
  const float reach = (float)domain->halo_radius + ROUNDING_MARGIN;
  const int lead = zone_of(domain, ranks_index(domain->decomposition->ranks)) - zone_of(domain, rank);
  const Vec none = vec(0, 0, 0);
  for (int2 c = shifts_in_reach(search, rank, 2, none, reach); c.x <= c.y; c.x++) {
    const Vec layer = vec_scale(cell->c, (float)c.x);
    for (int2 b = shifts_in_reach(search, rank, 1, layer, reach); b.x <= b.y; b.x++) {
      for (int2 a = shifts_in_reach(search, rank, 0, vec_add_scaled(layer, (float)b.x, cell->b), reach); a.x <= a.y;
           a.x++) {
        const Vec shift = vec((float)a.x, (float)b.x, (float)c.x);
        if (lead + zone_steps(&domain->decomposition->locals, shift) > 0)
          choose_near(search, rank, cell_translate(cell, none, shift), reach);
      }
    }
  }
}

static void add_request(void *self, int atom) {
  HaloSearch *search = self;
  const Domain *domain = search->partition->domain;
  const int cluster = domain->clusters->cluster_of[atom];
  if (domain->decomposition->locals.place_of[atom] >= 0 || domain->is_requested[cluster]) return;
  domain->is_requested[cluster] = true;
  search->requested[search->requested_count++] = cluster;
}

/* No rank knows where a cluster is at home, so all hear of it. `messages` says whose requests are where. */
static saltus_status share_requests(HaloSearch *search, int **all, Message *messages, saltus_error *error) {
  Partition *partition = search->partition;
  const Domain *domain = partition->domain;
  Ranks *ranks = domain->decomposition->ranks;
  for (const LocalsHook *hook = domain->decomposition->hooks; hook; hook = hook->next) {
    if (hook->request) hook->request(hook->self, (HaloRequests){search, add_request});
  }
  for (int w = 0; w < search->requested_count; w++) domain->is_requested[search->requested[w]] = false;
  const Message own = {0, search->requested_count * sizeof(int)};
  NEW(&partition->scratch, Message, sent, ranks_count(ranks), error);
  for (int rank = 0; rank < ranks_count(ranks); rank++) sent[rank] = own;
  TRY(ranks_all_gather(ranks, &own, sizeof own, messages, error));
  ALLOCATE(&partition->scratch, *all, messages_lay_out(ranks, messages) / sizeof(int), error);
  return ranks_exchange(ranks, search->requested, sent, *all, messages, error);
}

/* What goes to each rank in turn. */
typedef struct Exports {
  Export *clusters;
  int *places;
  int64_t *cluster_counts, *atom_counts;
} Exports;

/* Leaves the first place of each cluster for this rank in a new array. */
static saltus_status choose_for(HaloSearch *search, int rank, bool by_distance, const int *requests, size_t want_count,
                                int **places, saltus_error *error) {
  const Domain *domain = search->partition->domain;
  search->chosen_count = 0;
  if (by_distance) choose_by_distance(search, rank);
  for (size_t w = 0; w < want_count; w++) {
    const int place = domain->decomposition->locals.place_of[domain->clusters->clusters[requests[w]].x];
    if (place >= 0) choose(search, rank, place);
  }
  ALLOCATE(&search->partition->scratch, *places, search->chosen_count, error);
  for (int place = 0, n = 0; n < search->chosen_count; place++) {
    if (search->chosen_for[place] == rank + 1) (*places)[n++] = place;
  }
  return SALTUS_OK;
}

static saltus_status list_exports(HaloSearch *search, bool by_distance, const int *requests, const Message *messages,
                                  Exports *exports, saltus_error *error) {
  Arena *scratch = &search->partition->scratch;
  const Clusters *clusters = search->partition->domain->clusters;
  const Decomposition *decomposition = search->partition->domain->decomposition;
  const int rank_count = ranks_count(decomposition->ranks);
  struct {
    int *places;
  } *chosen = NULL;
  size_t total = 0;
  ALLOCATE(scratch, chosen, rank_count, error);
  ALLOCATE(scratch, exports->cluster_counts, rank_count, error);
  ALLOCATE(scratch, exports->atom_counts, rank_count, error);
  for (int rank = 0; rank < rank_count; rank++) {
    if (rank == ranks_index(decomposition->ranks)) continue;
    TRY(choose_for(search, rank, by_distance, requests + messages[rank].offset / sizeof *requests,
                   messages[rank].bytes / sizeof *requests, &chosen[rank].places, error));
    exports->cluster_counts[rank] = search->chosen_count;
    total += search->chosen_count;
  }
  ALLOCATE(scratch, exports->clusters, total, error);
  ALLOCATE_UNSET(scratch, exports->places, CLUSTER_SIZE * total, error);
  Export *next_cluster = exports->clusters;
  int *next_place = exports->places;
  for (int rank = 0; rank < rank_count; rank++) {
    for (int n = 0; n < exports->cluster_counts[rank]; n++) {
      const int place = chosen[rank].places[n];
      const int cluster = clusters->cluster_of[decomposition->locals.atom_at[place]];
      const int size = cluster_size(clusters->clusters[cluster]);
      *next_cluster++ = (Export){cluster, decomposition->locals.zones[place]};
      for (int k = 0; k < size; k++) *next_place++ = place + k;
      exports->atom_counts[rank] += size;
    }
  }
  return SALTUS_OK;
}

static saltus_status exchange_clusters(Partition *partition, const Exports *exports, saltus_error *error) {
  Decomposition *decomposition = partition->domain->decomposition;
  Received imports;
  TRY(exchange_elements(decomposition->ranks, exports->clusters, exports->cluster_counts, sizeof(Export),
                        &partition->scratch, &imports, error));
  int64_t *received = imports.counts; /* of clusters, and then of atoms */
  const Export *next = imports.elements;
  for (int rank = 0; rank < ranks_count(decomposition->ranks); rank++) {
    const int before = decomposition->locals.count;
    for (const Export *end = next + received[rank]; next < end; next++)
      locals_admit(&decomposition->locals, partition->domain->clusters->clusters[next->cluster], next->zone);
    received[rank] = decomposition->locals.count - before;
  }
  return halo_plan(&partition->domain->halo, exports->places, exports->atom_counts, received, error);
}

saltus_status imports_arrange(Partition *partition, bool by_distance, saltus_error *error) {
  const int rank_count = ranks_count(partition->domain->decomposition->ranks);
  Arena *scratch = &partition->scratch;
  HaloSearch search = {.partition = partition, .requested = partition->domain->requests};
  Exports exports = {0};
  int *requests = NULL;
  ALLOCATE_UNSET(scratch, search.spheres, partition->count, error);
  ALLOCATE(scratch, search.bounds, rank_count, error);

  ALLOCATE(scratch, search.chosen_for, partition->domain->decomposition->locals.home, error);
  NEW(scratch, Message, messages, rank_count, error);
  if (by_distance) TRY(share_bounds(&search, error));
  TRY(share_requests(&search, &requests, messages, error));
  TRY(list_exports(&search, by_distance, requests, messages, &exports, error));
  return exchange_clusters(partition, &exports, error);
}
