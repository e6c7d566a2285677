#include "pairlist/buffers/conditions.h"

#include <math.h>

#include "base/units.h"

#define FALLBACK_TEMPERATURE 300.0

/* Only occupied cells take memory. */
saltus_status conditions_density(const State *state, double cutoff, Arena *scratch, Density *density,
                                 saltus_error *error) {
  const double most_density = 1000; /* ten times water's: more is an overlap that cannot last */
  const double(*box)[3] = state->box.m;
  double cells[3];
  for (int d = 0; d < 3; d++) cells[d] = fmin(fmax(round(box[d][d] / cutoff), 1), 0x1p20);
  const double cell_count = cells[0] * cells[1] * cells[2];
  int bits = 1;
  while (ldexp(1, bits) < 2 * fmin(cell_count, state->atom_count)) bits++;
  struct {
    uint64_t cell, atoms;
  } *table = NULL;
  ALLOCATE(scratch, table, (size_t)1 << bits, error);

  double neighbours = 0;
  for (int i = 0; i < state->atom_count; i++) {
    double x[3] = {state->x[i][0], state->x[i][1], state->x[i][2]};
    uint64_t cell = 0;
    for (int d = 2; d >= 0; d--) {
      double place = x[d] / box[d][d];
      if (!(place >= 0 && place < 1)) {
        const double turns = floor(place);
        for (int e = 0; e < d; e++) x[e] -= turns * box[d][e];
        place = place - turns < 1 ? place - turns : 0;
      }
      cell = cell << 20 | (uint32_t)(place * cells[d]);
    }
    size_t slot = cell * 0x9E3779B97F4A7C15U >> (64 - bits);
    while (table[slot].atoms && table[slot].cell != cell) slot = (slot + 1) & (((size_t)1 << bits) - 1);
    table[slot].cell = cell;
    neighbours += 2.0 * (double)table[slot].atoms++ / state->atom_count;
  }
  const double volume = box_volume(&state->box);
  density->mean = state->atom_count / volume;
  density->local = fmax(density->mean, fmin((neighbours + 1) * cell_count / volume, most_density));
  density->neighbours = fmax(density->mean, fmin(neighbours * cell_count / volume, most_density));
  return SALTUS_OK;
}

static double degrees_of_freedom(const RunInput *input) {
  double freedom = 0;
  for (int g = 0; g < input->parameters.temperature_group_count; g++) {
    freedom += input->parameters.temperature_groups[g].degrees_of_freedom;
  }
  return freedom > 0 ? freedom : 3.0 * input->topology.atom_count;
}

static double initial_temperature(const RunInput *input) {
  const Topology *topology = &input->topology;
  const float *v = *input->state.v;
  double twice_kinetic = 0;
  for (const MoleculeBlock *block = topology->blocks; block < topology->blocks + topology->block_count; block++) {
    const MoleculeType *molecule = &topology->molecule_types[block->type];
    for (int copy = 0; copy < block->molecule_count; copy++) {
      for (int i = 0; i < molecule->atom_count; i++, v += 3) {
        twice_kinetic += molecule->atoms[i].mass * ((double)v[0] * v[0] + (double)v[1] * v[1] + (double)v[2] * v[2]);
      }
    }
  }
  return twice_kinetic / (BOLTZMANN * degrees_of_freedom(input));
}

double conditions_temperature(const RunInput *input) {
  const double reference = parameters_bath_range(&input->parameters).highest;
  const double initial = initial_temperature(input);
  const double temperature = initial > 1.2 * reference ? initial : reference;
  return temperature > 0 ? temperature : FALLBACK_TEMPERATURE;
}
