#include "model/split_choice/water_pairs.h"

#include <math.h>

#define DISTANCE_STEP 0.02 /* nm */
enum { DISTANCES = 55 };

/* From bench/validation/water_pairs.py. By the distance of two molecules' atoms: the products of their charges, in
 * thousandths of the sum of q^2, and those times the distance's slope by the logarithm of the box's size, in nm. */
static const short PRODUCTS[DISTANCES] = {
    0,    0,   0,   0,   0,   0,   0,  -4,   -186, -461, -189, 144, 311, 724, 958, -43, -769, -742, -363,
    -9,   158, 200, 235, 256, 186, 45, -116, -236, -266, -182, -28, 115, 178, 166, 116, 44,   -37,  -89,
    -110, -96, -41, 3,   44,  55,  39, 15,   -1,   -12,  -12,  -9,  -4,  0,   1,   1,   0};
static const short PARTING[DISTANCES] = {0,    0,    0,    0,    0,    0,   0,   -1, -49, -128, -59, 31,  81,  196,
                                         270,  1,    -210, -220, -126, -30, 26,  59, 96,  124,  104, 40,  -45, -117,
                                         -147, -112, -30,  56,   103,  106, 83,  40, -16, -58,  -80, -76, -37, -3,
                                         33,   44,   34,   14,   1,    -10, -11, -9, -4,  0,    1,   1,   0};
static const double MOLECULES_IN_A_CUBIC_NM = 33.3;

static const double HYDROGEN_CHARGE = 0.4238, OH_DISTANCE = 0.1, HH_DISTANCE = 0.1633;

static void add_pairs(double r, double products, double parting, WaterWaves *water) {
  for (int n = 0; n < STRUCTURE_POINTS; n++) {
    const double phase = STRUCTURE_STEP * n * r;
    const double sinc = n > 0 ? sin(phase) / phase : 1;
    water->energy.at[n] += products * sinc;
    water->virial.at[n] += products * sinc + (products - parting / r) * (cos(phase) - sinc);
  }
}

WaterWaves water_waves(void) {
  WaterWaves water = {.density = MOLECULES_IN_A_CUBIC_NM * 6 * HYDROGEN_CHARGE * HYDROGEN_CHARGE};
  for (int n = 0; n < STRUCTURE_POINTS; n++) water.energy.at[n] = water.virial.at[n] = 1;
  add_pairs(OH_DISTANCE, -8.0 / 6, 0, &water);
  add_pairs(HH_DISTANCE, 2.0 / 6, 0, &water);
  for (int place = 1; place < DISTANCES; place++)
    add_pairs(DISTANCE_STEP * place, 1e-3 * PRODUCTS[place], 1e-3 * PARTING[place], &water);
  return water;
}
