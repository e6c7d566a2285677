/* A step sums the groups, then any cylinders, works out each coordinate, and spreads its forces over the atoms. */
#include "methods/pull/geometry.h"

typedef struct Bodies {
  GLOBAL const PullBody *rows;
  GLOBAL const float4 *xq;
  GLOBAL const double *previous; /* the centres of the step before, or null to use the anchor atoms */
  GLOBAL const Sum *sums;
} Bodies;

FUNCTION double pull_sum(GLOBAL const Sum *sums, int index) {
  return sum_value(sums[index]) / PULL_SUM_SCALE;
}

FUNCTION void pull_add(Lanes lanes, GLOBAL Sum *sums, const double *own, int count) {
  NO_UNROLL for (int i = 0; i < count; i++) sum_add_lanes(lanes, sums + i, own[i] * PULL_SUM_SCALE);
}

FUNCTION Vec anchor_of(Bodies bodies, int group) {
  const int atom = bodies.rows[group].anchor;
  if (atom < 0) return vec(0, 0, 0);
  if (!bodies.previous) return vec_of(bodies.xq[atom]);
  GLOBAL const double *centre = bodies.previous + bodies.rows[group].previous;
  return vec((float)centre[0], (float)centre[1], (float)centre[2]);
}

FUNCTION void centre_of(Bodies bodies, int group, double *centre) {
  const Vec anchor = anchor_of(bodies, group);
  const int axis = bodies.rows[group].cosine_axis;
  double sums[3];
  for (int d = 0; d < 3; d++) sums[d] = pull_sum(bodies.sums, 3 * group + d);
  const double along = axis < 0 ? 0 : atan2f((float)sums[COSINE_SIN], (float)sums[COSINE_COS]) * sums[COSINE_LENGTH];
  for (int d = 0; d < 3; d++) centre[d] = vec_at(anchor, d) + (axis < 0 ? sums[d] : d == axis ? along : 0);
}

FUNCTION float share_now(PullMember member, GLOBAL const PullBody *body, GLOBAL const Lambdas *lambdas,
                         GLOBAL const Status *status, Step when) {
  if (member.share_slope == 0 && body->share_slope == 0) return member.share;
  const float lambda = lambda_now(lambdas, LAMBDA_MASS, step_number_of(status, when));
  return (member.share + lambda * member.share_slope) / (1 + lambda * body->share_slope);
}

FUNCTION float radian_length(const Cell *cell, int axis) {
  return (axis == 0 ? cell->a.x : axis == 1 ? cell->b.y : cell->c.z) / (float)(2 * PI);
}

/* What an atom adds to its group's sums. Cosine weighting is that of Engin, Villa, Sayar and Hess, J. Phys. Chem. B
 * 114, 11093 (2010). */
FUNCTION Vec offset_from(const Cell *cell, int cosine_axis, Vec x, Vec anchor) {
  if (cosine_axis < 0) return shortest_difference(cell, x, anchor);
  const float phase = vec_at(vec_sub(x, anchor), cosine_axis) / radian_length(cell, cosine_axis);
  return vec(cosf(phase), sinf(phase), radian_length(cell, cosine_axis));
}

/* Where the cylinder's centre would be with the coordinate at its reference. */
FUNCTION Vec cylinder_base(Bodies bodies, const PullRow *row, double time) {
  double base[3];
  centre_of(bodies, row->groups[1], base);
  for (int d = 0; d < 3; d++) base[d] -= row->axis[d] * pull_reference(row, time);
  return vec_rounded(base);
}

#define CHUNK_PARAMETERS VALUE(int, chunk_count), IN(PullChunk, chunks), IN(PullMember, members)
#define TIME_PARAMETERS VALUE(Step, when), IN(Lambdas, lambdas), IN(Status, status)

/* The mean offset from the anchor or, with `v`, the mean velocity. */
KERNEL(pull_sum_groups, CHUNK_PARAMETERS, TIME_PARAMETERS, IN(PullBody, rows), IN(float4, xq), IN(double, previous),
       IN(float4, v), IN(Cell, cells), OUT(Sum, sums)) {
  const Lanes lanes = LANES();
  const PullChunk chunk = chunks[min_int(GLOBAL_WARP, chunk_count - 1)];
  const Bodies bodies = {rows, xq, previous, sums};
  const Cell cell = *cells;
  const Vec anchor = anchor_of(bodies, chunk.group);
  double own[3] = {0, 0, 0};
  for (int m = chunk.first + LANE; m < chunk.end && GLOBAL_WARP < chunk_count; m += LANE_COUNT) {
    const PullMember member = members[m];
    if (member.atom < 0) continue;
    const Vec d =
        v ? vec_of(v[member.atom]) : offset_from(&cell, rows[chunk.group].cosine_axis, vec_of(xq[member.atom]), anchor);
    const float share = share_now(member, rows + chunk.group, lambdas, status, when);
    UNROLL for (int axis = 0; axis < 3; axis++) own[axis] += (double)share * vec_at(d, axis);
  }
  pull_add(lanes, sums + 3 * (int64_t)chunk.group, own, 3);
}

KERNEL(pull_sum_cylinders, CHUNK_PARAMETERS, TIME_PARAMETERS, VALUE(PullSettings, settings), IN(PullBody, rows),
       IN(PullRow, coordinates), IN(float4, xq), IN(double, previous), IN(Cell, cells), IN(Sum, sums),
       OUT(Sum, cylinder_sums)) {
  const Lanes lanes = LANES();
  const PullChunk chunk = chunks[min_int(GLOBAL_WARP, chunk_count - 1)];
  const Bodies bodies = {rows, xq, previous, sums};
  const Cell cell = *cells;
  const PullRow row = coordinates[chunk.coordinate];
  const Vec base = cylinder_base(bodies, &row, time_of(settings, status, when));
  double own[CYLINDER_SUMS] = {0, 0, 0, 0, 0, 0, 0, 0};
  for (int m = chunk.first + LANE; m < chunk.end && GLOBAL_WARP < chunk_count; m += LANE_COUNT) {
    const PullMember member = members[m];
    if (member.atom < 0) continue;
    const InCylinder at =
        in_cylinder(&cell, base, vec_rounded(row.axis), settings.cylinder_radius, vec_of(xq[member.atom]));
    const float share = share_now(member, rows + chunk.group, lambdas, status, when);
    own[CYLINDER_WEIGHT] += share * at.weight;
    own[CYLINDER_HEIGHT] += share * at.weight * at.height;
    UNROLL for (int d = 0; d < 3; d++) {
      own[CYLINDER_GRADIENT + d] += share * vec_at(at.gradient, d);
      own[CYLINDER_GRADIENT_HEIGHT + d] += share * vec_at(at.gradient, d) * at.height;
    }
  }
  pull_add(lanes, cylinder_sums + CYLINDER_SUMS * (int64_t)chunk.coordinate, own, CYLINDER_SUMS);
}

typedef struct Coordinate {
  PullRow row;
  double centres[PULL_SLOTS][3], links[PULL_SLOTS / 2][3];
  double reference, value, force;
  Term term;
} Coordinate;

/* Returns whether the links are short enough. */
FUNCTION bool measure_coordinate(const Cell *cell, Coordinate *at) {
  PullRow *row = &at->row;
  const double expected = row->geometry == PULL_GEOMETRY_DIRECTION_PERIODIC ? at->reference : 0;
  NO_UNROLL for (int l = 0; l < PULL_SLOTS / 2; l++) {
    pull_link(cell, row, at->centres[2 * (int64_t)l + 1], at->centres[2 * (int64_t)l], expected, at->links[l]);
    at->term.link[l] = vec_rounded(at->links[l]);
    at->term.gradient[l] = vec(0, 0, 0);
  }
  if (row->geometry == PULL_GEOMETRY_DIRECTION_RELATIVE) {
    const double span = sqrt(inner_product(at->links[1], at->links[1]) + TINY_SQUARE);
    for (int d = 0; d < 3; d++) row->axis[d] = at->links[1][d] / span;
  }
  at->value = pull_value(row, at->links[0], &at->term);
  bool fits = true;
  NO_UNROLL for (int l = 0; 2 * l < row->group_count; l++) fits &= !link_is_too_long(cell, row, at->links[l]);
  return fits;
}

FUNCTION void record_coordinate(const Coordinate *at, GLOBAL Sum *readings) {
  sum_set(readings + PULL_READING_VALUE, at->value * at->row.unit);
  sum_set(readings + PULL_READING_REFERENCE, at->reference * at->row.unit);
  sum_set(readings + PULL_READING_FORCE, at->force);
  NO_UNROLL for (int i = 0; i < 3 * at->row.group_count; i++) {
    if (i < 3 * (at->row.group_count / 2)) sum_set(readings + PULL_READING_LINKS + i, at->links[i / 3][i % 3]);
    sum_set(readings + PULL_READING_CENTRES + i, at->centres[i / 3][i % 3]);
  }
}

/* A periodic direction has no virial: its link does not scale with the box. */
FUNCTION void add_link_virial(const PullRow *row, GLOBAL Tally *tally, Vec link, Vec force) {
  if (row->geometry == PULL_GEOMETRY_DIRECTION_PERIODIC) return;
  NO_UNROLL for (int i = 0; i < 9; i++) sum_add(&tally->virial[i], -0.5 * vec_at(force, i / 3) * vec_at(link, i % 3));
}

FUNCTION void keep_wave(Bodies bodies, const Coordinate *at, int slot, GLOBAL PullAction *action) {
  const int group = at->row.groups[slot];
  if (bodies.rows[group].cosine_axis < 0) return;
  const double cosine = pull_sum(bodies.sums, 3 * group + COSINE_COS);
  const double sine = pull_sum(bodies.sums, 3 * group + COSINE_SIN);
  action->crest[slot] = (float)at->centres[slot][bodies.rows[group].cosine_axis];
  action->amplitude[slot] = (float)sqrt(cosine * cosine + sine * sine);
}

/* A thread for each coordinate. With `scalars`, which may be null, the actions are those of a force of 1: a launch that
 * `only_measures` starts the scalars, and a second is needed only for the readings and the tally. */
KERNEL(pull_coordinates, VALUE(PullSettings, settings), VALUE(Step, when), VALUE(int, first_reading),
       VALUE(int, only_measures), OUT(VariableState, scalars), IN(PullBody, rows), IN(PullRow, coordinates),
       IN(float4, xq), IN(double, previous), IN(Cell, cells), IN(Lambdas, lambdas), IN(Sum, sums),
       IN(Sum, cylinder_sums), OUT(PullAction, actions), OUT(Sum, readings), OUT(Tally, tally), OUT(Status, status)) {
  const int index = GLOBAL_THREAD;
  if (index >= settings.coordinate_count) return;
  const Bodies bodies = {rows, xq, previous, sums};
  const Cell cell = *cells;
  const double time = time_of(settings, status, when);
  Coordinate at;
  at.row = coordinates[index];
  at.reference = pull_reference(&at.row, time);
  NO_UNROLL for (int slot = 0; slot < PULL_SLOTS; slot++) centre_of(bodies, at.row.groups[slot], at.centres[slot]);
  for (int d = 0; d < 3 && rows[at.row.groups[0]].anchor < 0; d++) at.centres[0][d] = at.row.origin[d];

  GLOBAL PullAction *action = actions + index;
  GLOBAL const Sum *cylinder = cylinder_sums + CYLINDER_SUMS * (int64_t)index;
  const bool in_a_cylinder = at.row.geometry == PULL_GEOMETRY_CYLINDER;
  const double weight = in_a_cylinder ? pull_sum(cylinder, CYLINDER_WEIGHT) : 1;
  const double height = pull_sum(cylinder, CYLINDER_HEIGHT) / weight;
  if (in_a_cylinder) {
    action->base = cylinder_base(bodies, &at.row, time);
    for (int d = 0; d < 3; d++) at.centres[0][d] = at.centres[1][d] + at.row.axis[d] * (height - at.reference);
  }
  if (!measure_coordinate(&cell, &at) || !can_be_reached(&at.row, at.reference) || !(weight > 0)) {
    fault_raise(status, (Fault)settings.fault, when.offset, rows[at.row.groups[1]].anchor);
  }
  if (at.row.node_count > 0) at.value = scalars[index].value;

  double slope = 0;
  const double energy = pull_potential(&at.row, at.value, at.reference, &slope);
  const double k = pull_stiffness(&at.row, lambdas, status, when);
  at.force = scalars && !only_measures ? scalars[index].force : -k * slope;
  const int flags = only_measures ? 0 : when.flags;
  if (only_measures) {
    scalars[index].value = at.value;
    scalars[index].force = at.row.node_count > 0 ? 0 : at.force;
  } else {
    record_coordinate(&at, readings + first_reading + PULL_READING_COUNT * (int64_t)index);
  }
  if (flags & STEP_ENERGY) {
    sum_add(&tally->energy[INTERACTION_BIAS], k * energy);
    add_linear_slope(tally, LAMBDA_RESTRAINT, (at.row.kb - at.row.k) * energy);
  }
  const double acting = scalars ? 1 : at.force;
  NO_UNROLL for (int l = 0; 2 * l < at.row.group_count; l++) {
    action->force[2 * (int64_t)l] = vec_scale(at.term.gradient[l], (float)-acting);
    action->force[2 * (int64_t)l + 1] = vec_scale(at.term.gradient[l], (float)acting);
    if (flags & STEP_VIRIAL)
      add_link_virial(&at.row, tally, at.term.link[l], vec_scale(at.term.gradient[l], (float)at.force));
  }
  NO_UNROLL for (int slot = 0; slot < at.row.group_count; slot++) keep_wave(bodies, &at, slot, action);
  for (int d = 0; d < 3; d++) action->link[d] = at.links[0][d];
  if (!in_a_cylinder) return;
  double sideways[3];
  for (int d = 0; d < 3; d++) {
    sideways[d] = pull_sum(cylinder, CYLINDER_GRADIENT_HEIGHT + d) - height * pull_sum(cylinder, CYLINDER_GRADIENT + d);
  }
  action->centre = (float)height;
  action->pull = (float)(acting / weight);
  action->force[1] = vec_add_scaled(action->force[1], action->pull, vec_rounded(sideways));
}

/* Keeps the groups' centres, if there is a place for them, and clears the sums. One thread a sum will do. */
FUNCTION void finish_sums(PullSettings settings, int index, Bodies bodies, GLOBAL double *centres, GLOBAL Sum *sums,
                          GLOBAL Sum *cylinder_sums) {
  const Sum zero = {0, 0, 0, 0};
  if (index < CYLINDER_SUMS * settings.coordinate_count) cylinder_sums[index] = zero;
  if (index >= settings.group_count) return;
  double centre[3];
  centre_of(bodies, index, centre);
  for (int d = 0; d < 3; d++) {
    if (centres) centres[bodies.rows[index].previous + d] = centre[d];
    sums[3 * index + d] = zero;
  }
}

/* A thread for each member of each chunk. `centres` become the previous ones, and were so if `anchored` is 0. */
KERNEL(pull_apply, CHUNK_PARAMETERS, TIME_PARAMETERS, VALUE(PullSettings, settings), VALUE(int, anchored),
       IN(PullBody, rows), IN(PullRow, coordinates), IN(PullAction, actions), IN(VariableState, scalars),
       IN(float4, xq), IN(Cell, cells), OUT(double, centres), OUT(Sum, sums), OUT(Sum, cylinder_sums),
       OUT(int64_t, force), VALUE(float, force_scale)) {
  Bodies bodies = {rows, xq, centres, sums};
  if (anchored) bodies.previous = 0;
  finish_sums(settings, GLOBAL_THREAD, bodies, centres, sums, cylinder_sums);
  if (GLOBAL_THREAD / PULL_CHUNK_SIZE >= chunk_count) return;
  const PullChunk chunk = chunks[GLOBAL_THREAD / PULL_CHUNK_SIZE];
  if (chunk.first + GLOBAL_THREAD % PULL_CHUNK_SIZE >= chunk.end) return;
  const PullMember member = members[chunk.first + GLOBAL_THREAD % PULL_CHUNK_SIZE];
  if (member.atom < 0) return;
  GLOBAL const PullAction *action = actions + chunk.coordinate;
  GLOBAL const PullRow *row = coordinates + chunk.coordinate;
  Vec f = action->force[chunk.slot];
  if (chunk.slot == 0 && row->geometry == PULL_GEOMETRY_CYLINDER) {
    const Cell cell = *cells;
    const Vec axis = vec((float)row->axis[0], (float)row->axis[1], (float)row->axis[2]);
    const InCylinder at = in_cylinder(&cell, action->base, axis, settings.cylinder_radius, vec_of(xq[member.atom]));
    f = vec_scale(vec_add_scaled(vec_scale(axis, at.weight), at.height - action->centre, at.gradient), -action->pull);
  } else if (rows[chunk.group].cosine_axis >= 0) {
    const Cell cell = *cells;
    const float crest = action->crest[chunk.slot];
    const Vec wave =
        offset_from(&cell, rows[chunk.group].cosine_axis, vec_of(xq[member.atom]), vec(crest, crest, crest));
    f = vec_scale(f, vec_at(wave, COSINE_COS) / action->amplitude[chunk.slot]);
  }
  if (scalars) f = vec_scale(f, (float)scalars[chunk.coordinate].force);
  force_add(force, force_scale, member.atom,
            vec_scale(f, share_now(member, rows + chunk.group, lambdas, status, when)));
}

/* One round of SHAKE for a constraint; returns how far off it was. `drifts` are those of the groups' centres. */
FUNCTION double shake_centres(const PullRow *row, GLOBAL const PullBody *rows, double time, GLOBAL PullAction *action,
                              GLOBAL double *drifts, double *direction) {
  GLOBAL double *first = drifts + 3 * (int64_t)row->groups[0];
  GLOBAL double *second = drifts + 3 * (int64_t)row->groups[1];
  const double old[3] = {action->link[0], action->link[1], action->link[2]};
  const bool radial = row->geometry == PULL_GEOMETRY_DISTANCE;
  double link[3];
  for (int d = 0; d < 3; d++) {
    link[d] = old[d] + (second[d] - first[d]) * row->dim[d];
    direction[d] = radial ? old[d] / sqrt(inner_product(old, old)) : row->axis[d];
  }
  const double along = inner_product(link, direction);
  const double value = radial ? sqrt(inner_product(link, link)) : along;
  const double miss = pull_reference(row, time) - value;
  const double change = radial ? miss * value / along : miss;
  const double share = 1 / (rows[row->groups[0]].inverse_mass + rows[row->groups[1]].inverse_mass);
  for (int d = 0; d < 3; d++) {
    first[d] -= change * share * rows[row->groups[0]].inverse_mass * direction[d];
    second[d] += change * share * rows[row->groups[1]].inverse_mass * direction[d];
  }
  action->displacement += change * share;
  return fabs(miss);
}

/* One thread. From the groups' velocities in `sums`, which it clears, to the shifts of their centres. */
KERNEL(pull_solve, VALUE(PullSettings, settings), VALUE(PullCorrection, correction), VALUE(Step, when),
       VALUE(int, first_reading), IN(PullBody, rows), IN(PullRow, coordinates), OUT(Sum, sums),
       OUT(PullAction, actions), OUT(double, shifts), OUT(Sum, readings), OUT(Tally, tally), OUT(Status, status)) {
  if (GLOBAL_THREAD != 0) return;
  const double time = time_of(settings, status, when) + correction.lead;
  for (int i = 0; i < 3 * settings.group_count; i++) shifts[i] = correction.lead * pull_sum(sums, i);
  for (int c = 0; c < settings.coordinate_count; c++) actions[c].displacement = 0;
  bool done = false;
  bool last = false;
  NO_UNROLL for (int turn = 0; !last; turn++) {
    last = done || turn == 100;
    done = true;
    NO_UNROLL for (int c = 0; c < settings.coordinate_count; c++) {
      const PullRow row = coordinates[c];
      if (row.type != PULL_TYPE_CONSTRAINT) continue;
      double direction[3];
      const bool met = shake_centres(&row, rows, time, actions + c, shifts, direction) < settings.tolerance;
      done &= met;
      if (!last) continue;
      if (!met) fault_raise(status, (Fault)settings.fault, when.offset, rows[row.groups[1]].anchor);
      const double force = actions[c].displacement / (settings.dt * settings.dt);
      const double old[3] = {actions[c].link[0], actions[c].link[1], actions[c].link[2]};
      const Vec unit = vec_rounded(direction);
      GLOBAL Sum *own = readings + first_reading + PULL_READING_COUNT * (int64_t)c;
      sum_set(own + PULL_READING_FORCE, force);
      sum_set(own + PULL_READING_REFERENCE, pull_reference(&row, time));
      if (when.flags & STEP_VIRIAL) {
        add_link_virial(&row, tally, vec_scale(unit, (float)inner_product(old, direction)),
                        vec_scale(unit, (float)force));
      }
    }
  }
  for (int i = 0; i < 3 * settings.group_count; i++) {
    shifts[i] -= correction.lead * pull_sum(sums, i);
    sum_clear(sums + i);
  }
}

/* A thread for each member of each chunk. No atom is in two of them. */
KERNEL(pull_shift, CHUNK_PARAMETERS, VALUE(PullCorrection, correction), IN(double, shifts), OUT(float4, xq),
       OUT(float4, v)) {
  if (GLOBAL_THREAD / PULL_CHUNK_SIZE >= chunk_count) return;
  const PullChunk chunk = chunks[GLOBAL_THREAD / PULL_CHUNK_SIZE];
  if (chunk.first + GLOBAL_THREAD % PULL_CHUNK_SIZE >= chunk.end) return;
  const PullMember member = members[chunk.first + GLOBAL_THREAD % PULL_CHUNK_SIZE];
  if (member.atom < 0) return;
  GLOBAL const double *of_centre = shifts + 3 * (int64_t)chunk.group;
  const Vec shift = vec_scale(vec((float)of_centre[0], (float)of_centre[1], (float)of_centre[2]), member.mobility);
  xq[member.atom] = vec_with(vec_add_scaled(vec_of(xq[member.atom]), correction.to_position, shift), xq[member.atom].w);
  v[member.atom] = vec_with(vec_add_scaled(vec_of(v[member.atom]), correction.to_velocity, shift), v[member.atom].w);
}

PROGRAM(pull, pull_sum_groups, pull_sum_cylinders, pull_coordinates, pull_apply, pull_solve, pull_shift)
