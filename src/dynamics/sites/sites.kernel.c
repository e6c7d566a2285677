/* A thread takes a family of sites, in which a site comes after any that it is built from. */
#include "dynamics/sites/site.h"
#include "system/sums.h"

/* Of positions, which are periodic, or of velocities. */
FUNCTION Span span_of(Site site, GLOBAL const Parent *parents, GLOBAL const float4 *values, const Cell *cell,
                      bool periodic) {
  const Vec first = vec_of(values[parents[site.first_parent].atom]);
  Span span = {{0, 0, 0}, {0, 0, 0}};
  for (int k = site.first_parent + 1; k < site.end_parent; k++) {
    const Parent parent = parents[k];
    const Vec d = vec_sub(vec_of(values[parent.atom]), first);
    const Vec arm = periodic ? cell_follow(cell, d, d) : d;
    span.p = vec_add_scaled(span.p, parent.p, arm);
    span.q = vec_add_scaled(span.q, parent.q, arm);
  }
  return span;
}

FUNCTION float offset_rate(Site site, Span span, Span rate, Vec axis) {
  const Span slope = site_forces(site, span, axis);
  return vec_dot(slope.p, rate.p) + vec_dot(slope.q, rate.q);
}

/* Sets the positions if `places`, and the velocities unless `v` is null. */
KERNEL(build_sites, IN(int, families), IN(Site, sites), IN(Parent, parents), IN(Cell, cell_in), OUT(float4, xq),
       OUT(float4, v), VALUE(int, count), VALUE(int, places)) {
  if (GLOBAL_THREAD >= count) return;
  const Cell cell = *cell_in;
  for (int s = families[GLOBAL_THREAD]; s < families[GLOBAL_THREAD + 1]; s++) {
    const Site site = sites[s];
    const int first = parents[site.first_parent].atom;
    const Span span = span_of(site, parents, xq, &cell, true);
    if (places)
      xq[site.atom] = site_in_its_image(&cell, xq[site.atom], vec_add(vec_of(xq[first]), site_offset(site, span)));
    if (!v) continue;
    const Span rate = span_of(site, parents, v, &cell, false);
    const Vec relative = vec(offset_rate(site, span, rate, vec(1, 0, 0)), offset_rate(site, span, rate, vec(0, 1, 0)),
                             offset_rate(site, span, rate, vec(0, 0, 1)));
    v[site.atom] = vec_with(vec_add(vec_of(v[first]), relative), 0);
  }
}

/* This thread's atomics may have added to it. */
FUNCTION Vec take_force(GLOBAL int64_t *force, float force_scale, int atom) {
  GLOBAL int64_t *at = force + 3 * (int64_t)atom;
  const Vec f = vec((float)coherent_load(int64_t, at), (float)coherent_load(int64_t, at + 1),
                    (float)coherent_load(int64_t, at + 2));
  at[0] = at[1] = at[2] = 0;
  return vec_scale(f, 1 / force_scale);
}

/* The terms' virial has the force at the site, and should have it at the parents. For a linear site that is the same.
 */
FUNCTION_APART void spread_site(Site site, GLOBAL const Parent *parents, const Cell *cell, GLOBAL const float4 *xq,
                                GLOBAL int64_t *force, float force_scale, Vec *virial) {
  const Span span = span_of(site, parents, xq, cell, true);
  const Vec f = take_force(force, force_scale, site.atom);
  const Span on = site_forces(site, span, f);
  Vec rest = f;
  for (int k = site.first_parent + 1; k < site.end_parent; k++) {
    const Vec share = vec_add_scaled(vec_scale(on.p, parents[k].p), parents[k].q, on.q);
    force_add(force, force_scale, parents[k].atom, share);
    rest = vec_sub(rest, share);
  }
  force_add(force, force_scale, parents[site.first_parent].atom, rest);
  const Vec offset = site_offset(site, span);
  UNROLL for (int i = 0; i < 3; i++) {
    const Vec moment = vec_add_scaled(vec_scale(on.p, vec_at(span.p, i)), vec_at(span.q, i), on.q);
    virial[i] = vec_add_scaled(virial[i], -0.5F, vec_add_scaled(moment, -vec_at(offset, i), f));
  }
}

KERNEL(spread_sites, IN(int, families), IN(Site, sites), IN(Parent, parents), IN(Cell, cell_in), IN(float4, xq),
       OUT(int64_t, force), VALUE(float, force_scale), OUT(Tally, tally), VALUE(int, count), VALUE(int, with_virial)) {
  const Lanes lanes = LANES();
  const Cell cell = *cell_in;
  Vec virial[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
  const int each = TARGET_HOST ? HOST_SPREAD_FAMILIES : 1;
  if (each * GLOBAL_THREAD < count) {
    const int end = TARGET_HOST ? min_int(each * (GLOBAL_THREAD + 1), count) : GLOBAL_THREAD + 1;
    for (int s = families[end] - 1; s >= families[each * GLOBAL_THREAD]; s--)
      spread_site(sites[s], parents, &cell, xq, force, force_scale, virial);
  }
  if (!with_virial) return;
  double totals[9];
  UNROLL for (int i = 0; i < 9; i++) totals[i] = lane_sum_double(lanes, vec_at(virial[i / 3], i % 3));
  for (int i = 0; i < 9 && LANE == 0; i++) sum_add(tally->virial + i, totals[i]);
}

PROGRAM(sites, build_sites, spread_sites)
