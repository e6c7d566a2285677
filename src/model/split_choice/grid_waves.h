/* Sample waves in shells, each with the aliases that a grid gives it. The estimates of a mesh's errors are sums over
 * them (Hockney and Eastwood, Computer Simulation Using Particles, chapter 8). */
#pragma once

#include "model/box.h"
#include "model/grid_window.h"

/* The directions cover half a sphere. The shells reach three times as far as the coarsest axis's Nyquist wave. */
enum { WAVE_SHELLS = 128, WAVE_DIRECTIONS = 48 };
enum { AXIS_ANGLES = 128, AXIS_ALIASES = 2 * WINDOW_ALIASES };

typedef struct GridWaves {
  Box cell, reciprocal;
  double shell_width;
  /* Of GridWave and Alias, along one axis, at even angles from 0 to pi. */
  double kept[AXIS_ANGLES], ratio[AXIS_ANGLES][AXIS_ALIASES];
} GridWaves;

typedef struct Alias {
  double square; /* of its angular wave number */
  double ratio;  /* of its amplitude to the wave's */
  double shift;  /* its distance from the wave, which is a harmonic of the grid */
  int harmonic;  /* below 3 WINDOW_ALIASES, and the same for opposite shifts */
} Alias;

/* Aliases along two axes at once are too weak to count. A wave that the grid does not have is lost whole. */
typedef struct GridWave {
  double square;
  double kept; /* the share of its response that stays with it */
  int alias_count;
  Alias aliases[3 * AXIS_ALIASES];
} GridWave;

/* `cell` is that of the grid: the box's vectors over the numbers of points. */
void grid_waves_init(const Box *cell, GridWindow window, GridWaves *waves);

void grid_wave_at(const GridWaves *waves, int shell, int direction, GridWave *wave);

/* Its angular wave number. */
double shell_wave(double shell_width, int shell);
