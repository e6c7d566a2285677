#include "model/split_choice/grid_waves.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

/* 1, -1, 2, -2, ... */
static int alias_number(int alias) {
  return alias % 2 ? -(alias / 2 + 1) : alias / 2 + 1;
}

void grid_waves_init(const Box *cell, GridWindow window, GridWaves *waves) {
  double longest = 0;
  for (int d = 0; d < 3; d++) longest = fmax(longest, sqrt(dot3(cell->m[d], cell->m[d])));
  waves->cell = *cell;
  waves->reciprocal = box_reciprocal(cell, 2 * PI);
  waves->shell_width = 3 * PI / longest / WAVE_SHELLS;
  for (int n = 0; n < AXIS_ANGLES; n++) {
    const double angle = PI * (n + 0.5) / AXIS_ANGLES;
    const double own = window_transform(window, angle);
    waves->kept[n] = own * own * window_gain(window, 2 * n + 1, 4 * AXIS_ANGLES);
    for (int alias = 0; alias < AXIS_ALIASES; alias++)
      waves->ratio[n][alias] = window_transform(window, angle + 2 * PI * alias_number(alias)) / own;
  }
}

double shell_wave(double shell_width, int shell) {
  return (shell + 0.5) * shell_width;
}

void grid_wave_at(const GridWaves *waves, int shell, int direction, GridWave *wave) {
  /* A spiral with the golden angle. */
  const double height = (direction + 0.5) / WAVE_DIRECTIONS;
  const double turn = (direction + shell * WAVE_DIRECTIONS) * PI * (3 - sqrt(5));
  const double length = shell_wave(waves->shell_width, shell), radius = length * sqrt(1 - height * height);
  const double k[3] = {radius * cos(turn), radius * sin(turn), length * height};
  wave->square = dot3(k, k);
  wave->kept = 1;
  wave->alias_count = 0;
  int place[3];
  for (int d = 0; d < 3; d++) {
    place[d] = (int)fmin(fabs(dot3(k, waves->cell.m[d])) / PI * AXIS_ANGLES, AXIS_ANGLES);
    wave->kept *= place[d] < AXIS_ANGLES ? waves->kept[place[d]] : 0;
  }
  for (int d = 0; d < 3 && wave->kept > 0; d++) {
    const double step2 = dot3(waves->reciprocal.m[d], waves->reciprocal.m[d]);
    const double along = copysign(1, dot3(k, waves->cell.m[d])) * dot3(k, waves->reciprocal.m[d]);
    for (int alias = 0; alias < AXIS_ALIASES; alias++) {
      const int m = alias_number(alias);
      wave->aliases[wave->alias_count++] = (Alias){.square = fabs(wave->square + m * (2 * along + m * step2)),
                                                   .ratio = waves->ratio[place[d]][alias],
                                                   .shift = abs(m) * sqrt(step2),
                                                   .harmonic = d * WINDOW_ALIASES + alias / 2};
    }
  }
}
