/* The steps before and between the FFT library's transforms. Each block takes `share` consecutive elements. */
#include "forces/ewald/influence.h"

KERNEL(pme_convert, OUT(int, charge), OUT(float, real), OUT(Status, status), VALUE(int, share), VALUE(Step, step_now)) {
  CONSTANTS(Ewald, ewald);
  const int end = min_int((BLOCK + 1) * share, ewald->size[0] * ewald->size[1] * ewald->size[2]);
  float largest = 0;
  for (int i = BLOCK * share + THREAD; i < end; i += BLOCK_SIZE) {
    const float units = (float)charge[i];
    charge[i] = 0;
    real[i] = units * ewald->charge_unit;
    largest = fabsf(units) > largest ? fabsf(units) : largest;
  }
  check_grid_points(largest, step_now, status);
}

KERNEL(pme_solve, OUT(float2, spectrum), IN(WaveX, along_x), IN(WaveLine, lines), IN(Cell, cell), OUT(Tally, tally),
       OUT(Status, status), VALUE(int, share), VALUE(Step, step_now)) {
  CONSTANTS(Ewald, ewald);
  SHARED_ARRAY(PartialSum, partial, WAVE_SUM_ROOM);
  const Lanes lanes = LANES();
  const Influence influence = influence_of(ewald, *cell);
  const bool tallied = step_now.flags & STEP_VIRIAL;
  const int line_count = ewald->size[1] * (ewald->size[2] / 2 + 1);
  const int end = min_int((BLOCK + 1) * share, ewald->size[0] * line_count);
  WaveSums sums = no_wave_sums();
  for (int i = BLOCK * share + THREAD; i < end; i += BLOCK_SIZE) {
    const float2 amplitude = spectrum[i];
    if (i == 0) check_total_charge(ewald, amplitude.x, step_now, status);
    const float response =
        wave_response(ewald, influence, along_x[i / line_count], lines[i % line_count], amplitude, tallied, &sums);
    spectrum[i] = make_float2(response * amplitude.x, response * amplitude.y);
  }
  if (tallied) tally_waves(ewald, influence, lanes, sums, BLOCK == 0, partial, step_now, tally);
}

PROGRAM(pme_solving, pme_convert, pme_solve)
