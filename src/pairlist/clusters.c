#include "pairlist/clusters.h"

#include <limits.h>

/* Takes in a heavy atom's hydrogens and its next neighbours, but not the beads of a coarse-grained chain. Only speed
 * depends on it: each build measures the clusters. */
static const float MAX_SPAN = 0.26F;

bool are_excluded(const Exclusions *exclusions, int a, int b) {
  for (int64_t e = exclusions->start[a]; e < exclusions->start[a + 1]; e++) {
    if (exclusions->atoms[e] == b) return true;
  }
  return false;
}

static bool can_join(const System *system, const Decomposition *decomposition, const Cell *cell, int first, int atom) {
  float(*x)[3] = system->input->state.x;
  if (atom == decomposition->locals.home) return false; /* a halo that a caller gave starts here */
  for (int member = first; member < atom; member++) {
    const Vec d =
        cell_difference(cell, vec(x[atom][0], x[atom][1], x[atom][2]), vec(x[member][0], x[member][1], x[member][2]));
    if (vec_square(d) > MAX_SPAN * MAX_SPAN || !are_excluded(&system->exclusions, atom, member)) return false;
  }
  return true;
}

/* Merges the exclusions of a cluster's atoms, which are ascending, into masks. Returns how many it wrote. */
static int merge_masks(const Exclusions *exclusions, const int *first_of, int first, int size, int2 *masks) {
  int64_t next[CLUSTER_SIZE];
  for (int i = 0; i < size; i++) next[i] = exclusions->start[first + i];
  int count = 0;
  bool self_done = false;
  for (;;) {
    int partner = self_done ? INT_MAX : first;
    for (int i = 0; i < size; i++) {
      if (next[i] < exclusions->start[first + i + 1]) partner = min_int(partner, first_of[exclusions->atoms[next[i]]]);
    }
    if (partner == INT_MAX) return count;
    int mask = partner == first ? MASK_ALL : 0;
    self_done |= partner == first;
    for (int i = 0; i < size; i++) {
      for (; next[i] < exclusions->start[first + i + 1] && first_of[exclusions->atoms[next[i]]] == partner; next[i]++) {
        mask |= 1 << (CLUSTER_SIZE * (exclusions->atoms[next[i]] - partner) + i);
      }
    }
    masks[count++] = make_int2(partner, mask);
  }
}

saltus_status clusters_create(const System *system, const Decomposition *decomposition, const uint16_t *tags,
                              int most_atoms, Arena *arena, Clusters *clusters, saltus_error *error) {
  const int atom_count = system->atoms.count;
  const int64_t most_masks = system->exclusions.start[atom_count] + atom_count;
  if (most_masks > INT_MAX) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The system has more than 2^31 exclusions.");
  const Cell cell = cell_from_box(&system->input->state.box);
  int *first_of = NULL;
  *clusters = (Clusters){0};
  ALLOCATE(arena, first_of, atom_count, error);
  ALLOCATE(arena, clusters->cluster_of, atom_count, error);
  ALLOCATE(arena, clusters->clusters, atom_count, error);
  ALLOCATE(arena, clusters->mask_start, atom_count + 1, error);
  ALLOCATE(arena, clusters->masks, most_masks, error);

  for (int first = 0, size = 0; first < atom_count; first += size) {
    size = 1;
    while (size < most_atoms && first + size < atom_count &&
           can_join(system, decomposition, &cell, first, first + size))
      size++;
    int4 cluster = make_int4(first, size, 0, 0);
    for (int k = 0; k < size; k++) {
      first_of[first + k] = first;
      clusters->cluster_of[first + k] = clusters->count;
      cluster = cluster_with_tag(cluster, k, tags[first + k]);
    }
    clusters->clusters[clusters->count++] = cluster;
    clusters->single_count += size == 1;
  }
  for (int c = 0; c < clusters->count; c++) {
    int4 *cluster = &clusters->clusters[c];
    const int size = cluster_size(*cluster);
    const int count =
        merge_masks(&system->exclusions, first_of, cluster->x, size, clusters->masks + clusters->mask_count);
    if (count > 1 || size < CLUSTER_SIZE) {
      cluster->y |= CLUSTER_MASKED;
      clusters->mask_count += count;
    }
    for (int k = 1; k <= size; k++) clusters->mask_start[cluster->x + k] = clusters->mask_count;
  }
  return SALTUS_OK;
}

/* Returns how many there are. */
static int select_masks(const Clusters *whole, const Locals *locals, int atom, int2 *masks) {
  int count = 0;
  for (int m = whole->mask_start[atom]; m < whole->mask_start[atom + 1]; m++) {
    const int partner = local_place(locals, whole->masks[m].x);
    if (partner < 0) continue;
    int at = count++;
    for (; at > 0 && masks[at - 1].x > partner; at--) masks[at] = masks[at - 1];
    masks[at] = make_int2(partner, whole->masks[m].y);
  }
  return count;
}

saltus_status clusters_select(const Clusters *whole, const Locals *locals, int first, int end, Arena *arena,
                              Clusters *clusters, saltus_error *error) {
  int most_masks = 0;
  for (int place = first; place < min_int(end, locals->home); place++)
    most_masks += whole->mask_start[local_atom(locals, place) + 1] - whole->mask_start[local_atom(locals, place)];
  *clusters = (Clusters){0};
  ALLOCATE_UNSET(arena, clusters->clusters, end - first, error);
  ALLOCATE(arena, clusters->mask_start, locals->home + 1, error);
  ALLOCATE_UNSET(arena, clusters->masks, most_masks, error);
  for (int place = first, size = 0; place < end; place += size) {
    int4 cluster = whole->clusters[whole->cluster_of[local_atom(locals, place)]];
    size = cluster_size(cluster);
    if (place < locals->home) {
      clusters->mask_count += select_masks(whole, locals, cluster.x, clusters->masks + clusters->mask_count);
      for (int k = 1; k <= size; k++) clusters->mask_start[place + k] = clusters->mask_count;
    }
    cluster.x = place;
    clusters->clusters[clusters->count++] = cluster;
  }
  return SALTUS_OK;
}
