#include "dynamics/sites/site_list.h"

#include <stdlib.h>

#include "base/union_find.h"
#include "dynamics/inertia.h"

enum { FIXED_PARENTS = 4 };

typedef struct Form {
  int shape;
  double a, b, c;
  double p[FIXED_PARENTS], q[FIXED_PARENTS];
} Form;

/* From the section "Virtual interaction sites" of the GROMACS manual. */
static Form form_of(const InteractionParameters *parameters) {
  const double a = parameters->vsite.a;
  const double b = parameters->vsite.b;
  const double c = parameters->vsite.c;
  switch (parameters->type) {
    case INTERACTION_VSITE_2:
      return (Form){SITE_SUM, 1, .p = {0, a}};
    case INTERACTION_VSITE_2FD:
      return (Form){SITE_ALONG, a, .p = {0, 1}};
    case INTERACTION_VSITE_3:
      return (Form){SITE_SUM, 1, .p = {0, a, b}};
    case INTERACTION_VSITE_3FD:
      return (Form){SITE_ALONG, b, .p = {0, 1 - a, a}};
    case INTERACTION_VSITE_3FAD:
      return (Form){SITE_BENT, a, b, .p = {0, 1}, .q = {0, -1, 1}};
    case INTERACTION_VSITE_3OUT:
      return (Form){SITE_SUM, a, b, c, .p = {0, 1}, .q = {0, 0, 1}};
    case INTERACTION_VSITE_4FD:
      return (Form){SITE_ALONG, c, .p = {0, 1 - a - b, a, b}};
    case INTERACTION_VSITE_4FDN:
      return (Form){SITE_NORMAL, c, .p = {0, -1, a}, .q = {0, -1, 0, b}};
    default:
      return (Form){.shape = SITE_SUM, .a = 1};
  }
}

/* A site while the list is put in order. */
typedef struct Entry {
  Site site;
  bool is_plain; /* [ virtual_sites3 ] of function 1 */
  bool is_parent, is_fused;
  int leader; /* one entry of its family */
  int depth;
} Entry;

typedef struct Draft {
  const RunInput *input;
  const FlatAtoms *atoms;
  SiteList *list;
  Entry *entries;
  int *entry_of;  /* for each atom, or -1 */
  int *leader_of; /* for each entry */
  bool atoms_move_again;
} Draft;

static saltus_status add_site(Draft *draft, int atom, const InteractionParameters *parameters, saltus_error *error) {
  SiteList *list = draft->list;
  const char *problem = draft->entry_of[atom] >= 0      ? "is built twice"
                        : draft->atoms->mass[atom] != 0 ? "has mass"
                                                        : NULL;
  if (problem) return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "Atom %d is a virtual site that %s.", atom + 1, problem);
  const Form form = form_of(parameters);
  draft->entries[list->count] = (Entry){
      .site = {atom, form.shape, list->parent_count, list->parent_count, (float)form.a, (float)form.b, (float)form.c},
      .is_plain = parameters->type == INTERACTION_VSITE_3};
  draft->leader_of[list->count] = list->count;
  draft->entry_of[atom] = list->count++;
  return SALTUS_OK;
}

static saltus_status add_terms(Draft *draft, InteractionType type, Arena *scratch, saltus_error *error) {
  const Topology *topology = &draft->input->topology;
  const size_t width = (size_t)interaction_info[type].atom_count;
  const bool is_centre = type == INTERACTION_VSITE_N;
  SiteList *list = draft->list;
  TermList terms;
  TRY(topology_expand_terms(topology, type, scratch, &terms, error));
  for (size_t t = 0; t < (size_t)terms.count; t++) {
    const int32_t *atoms = terms.atoms + t * width;
    const InteractionParameters *parameters = &topology->parameters[terms.parameter[t]];
    const Form form = form_of(parameters);
    if (!is_centre || t == 0 || atoms[0] != atoms[-(int)width]) TRY(add_site(draft, atoms[0], parameters, error));
    for (size_t k = 0; k + 1 < width; k++)
      list->parents[list->parent_count++] =
          (Parent){atoms[k + 1], (float)(is_centre ? parameters->vsite.a : form.p[k]), (float)form.q[k]};
    draft->entries[list->count - 1].site.end_parent = list->parent_count;
  }
  return SALTUS_OK;
}

/* Joins each site to those that it is built from, and sinks it below them. Returns one that had to sink, or -1. */
static int relate(Draft *draft) {
  Entry *entries = draft->entries;
  int sunk = -1;
  for (int e = 0; e < draft->list->count; e++) {
    for (int k = entries[e].site.first_parent; k < entries[e].site.end_parent; k++) {
      const int parent = draft->entry_of[draft->list->parents[k].atom];
      if (parent < 0) continue;
      entries[parent].is_parent = true;
      const int leader = find_leader(draft->leader_of, parent);
      draft->leader_of[find_leader(draft->leader_of, e)] = leader;
      if (entries[e].depth > entries[parent].depth) continue;
      entries[e].depth = entries[parent].depth + 1;
      sunk = e;
    }
  }
  return sunk;
}

/* The site drifts with the water only if nothing moves the four apart. */
static bool can_fuse(const Draft *draft, const Entry *entry, const int32_t water[3]) {
  const FlatAtoms *atoms = draft->atoms;
  const int site = entry->site.atom;
  bool can =
      entry->is_plain && !entry->is_parent && inertia_forcing(&draft->input->parameters, atoms, site).frozen == 0;
  for (int i = 0; i < 3 && can; i++) {
    can = draft->list->parents[entry->site.first_parent + i].atom == water[i] &&
          inertia_forcing(&draft->input->parameters, atoms, water[i]).frozen == 0 &&
          atoms->group[GROUP_TEMPERATURE][water[i]] == atoms->group[GROUP_TEMPERATURE][site] &&
          atoms->group[GROUP_COM_REMOVAL][water[i]] == atoms->group[GROUP_COM_REMOVAL][site];
  }
  return can;
}

static saltus_status choose_fused(Draft *draft, Arena *scratch, saltus_error *error) {
  const Parameters *parameters = &draft->input->parameters;
  if (!parameters_are_dynamical(parameters) || parameters_deform(parameters) || draft->atoms_move_again)
    return SALTUS_OK;
  TermList waters;
  const int32_t **free_water = NULL; /* for each oxygen, its water, until that has a fused site */
  TRY(topology_expand_terms(&draft->input->topology, INTERACTION_SETTLE, scratch, &waters, error));
  ALLOCATE(scratch, free_water, draft->atoms->count, error);
  for (size_t w = 0; w < (size_t)waters.count; w++) free_water[waters.atoms[3 * w]] = waters.atoms + 3 * w;
  for (Entry *entry = draft->entries; entry < draft->entries + draft->list->count; entry++) {
    const int32_t **water = &free_water[draft->list->parents[entry->site.first_parent].atom];
    entry->is_fused = *water && can_fuse(draft, entry, *water);
    if (entry->is_fused) *water = NULL;
  }
  return SALTUS_OK;
}

static int compare_entries(const void *first, const void *second) {
  const Entry *a = first;
  const Entry *b = second;
  if (a->is_fused != b->is_fused) return a->is_fused - b->is_fused;
  if (a->leader != b->leader) return a->leader - b->leader;
  return a->depth != b->depth ? a->depth - b->depth : a->site.atom - b->site.atom;
}

static void form_families(Draft *draft) {
  SiteList *list = draft->list;
  Entry *entries = draft->entries;
  for (int e = 0; e < list->count; e++) entries[e].leader = find_leader(draft->leader_of, e);
  qsort(entries, (size_t)list->count, sizeof *entries, compare_entries);
  for (int e = 0; e < list->count; e++) {
    list->sites[e] = entries[e].site;
    if (e == 0 || entries[e].leader != entries[e - 1].leader) list->families[list->family_count++] = e;
    if (entries[e].is_fused) list->fused_site_of[list->parents[entries[e].site.first_parent].atom] = e;
    list->fused_count += entries[e].is_fused;
  }
  list->families[list->family_count] = list->count;
}

static saltus_status fill(Draft *draft, size_t terms, Arena *scratch, saltus_error *error) {
  ALLOCATE(scratch, draft->entries, terms, error);
  ALLOCATE(scratch, draft->leader_of, terms, error);
  ALLOCATE(scratch, draft->entry_of, draft->atoms->count, error);
  for (int atom = 0; atom < draft->atoms->count; atom++) draft->entry_of[atom] = -1;
  for (InteractionType type = INTERACTION_VSITE_1; type <= INTERACTION_VSITE_N; type++)
    TRY(add_terms(draft, type, scratch, error));
  for (int atom = 0; atom < draft->atoms->count; atom++) {
    if (draft->entry_of[atom] >= 0 || draft->atoms->mass[atom] > 0) continue;
    if (draft->atoms->particle[atom] == PARTICLE_SHELL && draft->input->topology.has_shells) continue;
    return FAIL(
        error, SALTUS_ERROR_UNSUPPORTED,
        "Saltus does not support [ atoms ] without mass, such as atom %d, that are not virtual sites or shells.",
        atom + 1);
  }
  if (terms == 0) return SALTUS_OK;
  for (int pass = 0, sunk = 0; (sunk = relate(draft)) >= 0; pass++) {
    if (pass < MAX_SITE_DEPTH) continue;
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED,
                "The virtual site %d rests on a circle of sites, or on more than %d layers of them.",
                draft->entries[sunk].site.atom + 1, MAX_SITE_DEPTH);
  }
  TRY(choose_fused(draft, scratch, error));
  form_families(draft);
  return SALTUS_OK;
}

saltus_status site_list_create(const RunInput *input, const FlatAtoms *atoms, bool atoms_move_again, Arena *arena,
                               SiteList *list, saltus_error *error) {
  *list = (SiteList){0};
  int64_t terms = 0;
  for (InteractionType type = INTERACTION_VSITE_1; type <= INTERACTION_VSITE_N; type++)
    terms += topology_term_count(&input->topology, type);
  if (terms > INT32_MAX / FIXED_PARENTS)
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "The system has too many virtual sites.");
  if (terms > 0) {
    ALLOCATE(arena, list->sites, terms, error);
    ALLOCATE(arena, list->parents, terms * FIXED_PARENTS, error);
    ALLOCATE(arena, list->families, terms + 1, error);
    ALLOCATE(arena, list->fused_site_of, atoms->count, error);
    for (int atom = 0; atom < atoms->count; atom++) list->fused_site_of[atom] = -1;
  }
  SCRATCH_ARENA(scratch);
  return fill(&(Draft){.atoms_move_again = atoms_move_again, .input = input, .atoms = atoms, .list = list},
              (size_t)terms, scratch, error);
}

static void select_site(const SiteList *whole, const Locals *locals, Site site, SiteList *own) {
  Site *copy = &own->sites[own->count++];
  *copy = site;
  copy->atom = local_place(locals, site.atom);
  copy->first_parent = own->parent_count;
  for (int k = site.first_parent; k < site.end_parent; k++) {
    own->parents[own->parent_count] = whole->parents[k];
    own->parents[own->parent_count++].atom = local_place(locals, whole->parents[k].atom);
  }
  copy->end_parent = own->parent_count;
}

saltus_status site_list_select(const SiteList *whole, const Locals *locals, Arena *arena, SiteList *own,
                               saltus_error *error) {
  *own = (SiteList){0};
  ALLOCATE(arena, own->sites, min_int(whole->count, locals->home), error);
  ALLOCATE(arena, own->families, min_int(whole->count, locals->home) + 1, error);
  ALLOCATE(arena, own->parents, whole->parent_count, error);
  for (int f = 0; f < whole->family_count; f++) {
    if (home_place(locals, whole->sites[whole->families[f]].atom) < 0) continue;
    for (int s = whole->families[f]; s < whole->families[f + 1]; s++) select_site(whole, locals, whole->sites[s], own);
    own->families[++own->family_count] = own->count;
    own->fused_count += f >= whole->family_count - whole->fused_count;
  }
  return SALTUS_OK;
}
