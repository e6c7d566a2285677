#include "forces/bonded/owned.h"

saltus_status owned_terms_create(System *system, const Listing *whole, OwnedTerms *owned, saltus_error *error) {
  *owned = (OwnedTerms){.locals = &system->locals, .whole = whole};
  if (!system->ranks) return SALTUS_OK;
  ALLOCATE(&system->arena, owned->start, system->atoms.count + 1, error);
  ALLOCATE(&system->arena, owned->terms, whole->count, error);
  for (int t = 0; t < whole->count; t++) owned->start[whole->terms[t].atoms[0]]++;
  for (int atom = 0; atom < system->atoms.count; atom++) owned->start[atom + 1] += owned->start[atom];
  for (int t = whole->count - 1; t >= 0; t--) owned->terms[--owned->start[whole->terms[t].atoms[0]]] = t;
  return SALTUS_OK;
}

void owned_terms_want(const OwnedTerms *owned, Wants wants) {
  for (int place = 0; place < owned->locals->home; place++) {
    const int atom = owned->locals->atom_at[place];
    for (int at = owned->start[atom]; at < owned->start[atom + 1]; at++) {
      const ListedTerm *term = &owned->whole->terms[owned->terms[at]];
      for (int i = 1; i < term->atom_count; i++) wants.add(wants.self, term->atoms[i]);
    }
  }
}

saltus_status owned_terms_select(const OwnedTerms *owned, Arena *arena, Listing *own, int **numbers,
                                 saltus_error *error) {
  const Locals *locals = owned->locals;
  *own = *owned->whole;
  if (numbers) *numbers = NULL;
  if (!owned->start) return SALTUS_OK;
  int count = 0;
  for (int place = 0; place < locals->home; place++)
    count += owned->start[locals->atom_at[place] + 1] - owned->start[locals->atom_at[place]];
  ALLOCATE(arena, own->terms, count, error);
  if (numbers) ALLOCATE(arena, *numbers, count, error);
  own->count = 0;
  for (int place = 0; place < locals->home; place++) {
    for (int at = owned->start[locals->atom_at[place]]; at < owned->start[locals->atom_at[place] + 1]; at++) {
      if (numbers) (*numbers)[own->count] = owned->terms[at];
      ListedTerm *term = &own->terms[own->count++];
      *term = owned->whole->terms[owned->terms[at]];
      for (int i = 0; i < term->atom_count; i++) term->atoms[i] = locals->place_of[term->atoms[i]];
    }
  }
  return SALTUS_OK;
}
