#include "forces/pairs/lj_table.h"

#include "forces/pairs/model.h"
#include "model/nonbonded.h"

/* Over the types in use. A type of -1 has no interactions. */
static bool rows_match(const Topology *topology, const int *used, int a, int b) {
  const size_t types = (size_t)topology->type_count;
  for (size_t other = 0; other < types; other++) {
    const LennardJones first = topology->lj[a * types + other];
    const LennardJones second = b < 0 ? (LennardJones){0, 0} : topology->lj[b * types + other];
    if (used[other] && (first.c6 != second.c6 || first.c12 != second.c12)) return false;
  }
  return true;
}

/* A CPU keeps the entries for the first few tags in a vector. Returns -1 if none is left. */
static int commonest_untagged(const int *used, const int *tag_of, int types) {
  int best = -1;
  for (int type = 0; type < types; type++) {
    if (tag_of[type] < 0 && used[type] > (best < 0 ? 0 : used[best])) best = type;
  }
  return best;
}

saltus_status lj_table_create(const System *system, Arena *arena, LjTable *table, saltus_error *error) {
  const Topology *topology = &system->input->topology;
  const int types = topology->type_count;
  int *used = NULL; /* by so many atoms */
  int *tag_of = NULL;
  int *type_of = NULL;
  ALLOCATE(arena, used, types, error);
  ALLOCATE(arena, tag_of, types, error);
  ALLOCATE(arena, type_of, types + 1, error);
  for (int atom = 0; atom < system->atoms.count; atom++) used[system->atoms.type[atom]]++;

  int count = 1;
  type_of[TAG_WITHOUT_VDW] = -1;
  for (int type = 0; type < types; type++) tag_of[type] = -1;
  for (int type = 0; (type = commonest_untagged(used, tag_of, types)) >= 0;) {
    int tag = 0;
    while (tag < count && !rows_match(topology, used, type, type_of[tag])) tag++;
    if (tag == count) type_of[count++] = type;
    tag_of[type] = tag;
  }
  if (count > UINT16_MAX)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The system has over 65,534 Lennard-Jones types.");

  table->tag_count = count;
  ALLOCATE(arena, table->tags, system->atoms.count, error);
  ALLOCATE(arena, table->entries, (size_t)count * count, error);
  for (int atom = 0; atom < system->atoms.count; atom++) {
    const bool detached = system->atoms.detached && system->atoms.detached[atom];
    table->tags[atom] = (uint16_t)(detached ? TAG_WITHOUT_VDW : tag_of[system->atoms.type[atom]]);
  }
  table->mesh_entries = NULL;
  if (system->input->parameters.vdwtype == VDW_PME) ALLOCATE(arena, table->mesh_entries, (size_t)count * count, error);
  for (size_t a = 1; a < (size_t)count; a++) {
    for (size_t b = 1; b < (size_t)count; b++) {
      const LennardJones pair = topology->lj[(size_t)type_of[a] * types + type_of[b]];
      table->entries[a * count + b] = make_float2((float)(6 * pair.c6), (float)(12 * pair.c12));
      if (!table->mesh_entries) continue;
      table->mesh_entries[a * count + b].x =
          (float)mesh_c6(&system->input->parameters, topology, type_of[a], type_of[b]);
    }
  }
  return SALTUS_OK;
}

saltus_status lj_table_refill(const System *system, const int *tag_of, int tag_count, float2 *entries,
                              saltus_error *error) {
  const size_t types = (size_t)system->input->topology.type_count;
  for (int e = tag_count; e < tag_count * tag_count; e++) entries[e].x = e % tag_count == TAG_WITHOUT_VDW ? 0 : NAN;
  for (size_t at = 0; at < types * types; at++) {
    const int first = tag_of[at / types];
    const int second = tag_of[at % types];
    if (first < 0 || second < 0) continue;
    const LennardJones pair = system->input->topology.lj[at];
    const float2 own = make_float2((float)(6 * pair.c6), (float)(12 * pair.c12));
    float2 *entry = &entries[(size_t)first * tag_count + second];
    if (isnan(entry->x)) *entry = own;
    if (entry->x == own.x && entry->y == own.y) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "Types that start alike must stay alike, and those that start without Lennard-Jones must stay so. The "
                "pair of %zu and %zu does not.",
                at / types, at % types);
  }
  return SALTUS_OK;
}

int lj_table_weak_tag(const LjTable *table, double distance, double resolution) {
  for (int tag = TAG_WITHOUT_VDW + 1; tag < table->tag_count; tag++) {
    const float2 own = table->entries[(size_t)tag * table->tag_count + tag];
    if (fabsf(own.x) / pow(distance, 7) + fabsf(own.y) / pow(distance, 13) < 0.01 * resolution) return tag;
  }
  return TAG_WITHOUT_VDW;
}

saltus_status lj_table_upload_whole(const System *system, Device *device, saltus_buffer **buffer, saltus_error *error) {
  const Topology *topology = &system->input->topology;
  const size_t count = (size_t)topology->type_count * topology->type_count;
  float4 *entries = NULL;
  ALLOCATE(&device->arena, entries, count, error);
  for (size_t e = 0; e < count; e++) {
    const double on_mesh =
        mesh_c6(&system->input->parameters, topology, (int)(e / topology->type_count), (int)(e % topology->type_count));
    entries[e] = make_float4((float)(6 * topology->lj[e].c6), (float)(12 * topology->lj[e].c12), (float)on_mesh, 0);
  }
  return device_store(device, entries, count * sizeof *entries, buffer, error);
}
