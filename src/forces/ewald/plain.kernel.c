#include "base/units.h"
#include "forces/ewald/influence.h"

/* Of each wave and its conjugate, the one that comes after the constant wave in the order of their numbers. */
FUNCTION Vec wave_numbers(int4 most, int wave) {
  const int size_y = 2 * most.y + 1;
  const int size_z = 2 * most.z + 1;
  const int index = wave + 1 + most.y * size_z + most.z;
  const int x = index / size_z / size_y;
  const int y = index / size_z % size_y;
  return vec((float)x, (float)(y - most.y), (float)(index % size_z - most.z));
}

FUNCTION float2 phase_factor(Vec h, float4 xq) {
  const float turns = vec_dot(h, vec_of(xq));
  const float angle = (float)(2 * PI) * (turns - rintf(turns));
  return make_float2(cosf(angle), sinf(angle));
}

FUNCTION_APART float2 structure_factor(Vec h, int atom_count, GLOBAL const float4 *xq) {
  double real = 0;
  double imaginary = 0;
  for (int atom = 0; atom < atom_count; atom++) {
    const float2 phase = phase_factor(h, xq[atom]);
    real += xq[atom].w * phase.x;
    imaginary += xq[atom].w * phase.y;
  }
  return make_float2((float)real, (float)imaginary);
}

/* A thread for each wave; `most.w` counts them. Leaves the potential's amplitudes. */
KERNEL(ewald_waves, VALUE(int4, most), VALUE(int, atom_count), VALUE(Step, when), IN(float4, xq), IN(Cell, cell),
       OUT(float2, spectrum), OUT(Tally, tally)) {
  CONSTANTS(Ewald, ewald);
  SHARED_ARRAY(PartialSum, partial, WAVE_SUM_ROOM);
  const Lanes lanes = LANES();
  const Influence influence = influence_of(ewald, *cell);
  const bool tallied = when.flags & STEP_VIRIAL;
  WaveSums sums = no_wave_sums();
  if (GLOBAL_THREAD < most.w) {
    const Vec m = wave_numbers(most, GLOBAL_THREAD);
    const float2 amplitude = structure_factor(reciprocal_combine(influence.reciprocal, m), atom_count, xq);
    const WaveX x = {m.x, 1};
    const WaveLine line = {m.y, m.z, 1, 1};
    const float response = wave_response(ewald, influence, x, line, amplitude, tallied, &sums);
    spectrum[GLOBAL_THREAD] = make_float2(response * amplitude.x, response * amplitude.y);
  }
  if (tallied) tally_waves(ewald, influence, lanes, sums, BLOCK == 0, partial, when, tally);
}

KERNEL(ewald_forces, VALUE(int4, most), VALUE(int, atom_count), IN(float4, xq), IN(Cell, cell), IN(float2, spectrum),
       OUT(int64_t, force)) {
  const int atom = GLOBAL_THREAD;
  if (atom >= atom_count || xq[atom].w == 0) return;
  const Reciprocal reciprocal = reciprocal_of(*cell);
  Vec field = vec(0, 0, 0);
  for (int wave = most.w - 1; wave >= 0; wave--) {
    const Vec h = reciprocal_combine(reciprocal, wave_numbers(most, wave));
    const float2 phase = phase_factor(h, xq[atom]);
    field = vec_add_scaled(field, spectrum[wave].x * phase.y - spectrum[wave].y * phase.x, h);
  }
  force_add(force, atom, vec_scale(field, (float)(4 * PI) * xq[atom].w));
}

PROGRAM(plain_ewald, ewald_waves, ewald_forces)
