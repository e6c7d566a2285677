#include "domain/cards/forecast.h"

#include <math.h>

/* A position goes out as a float4, and a force comes back as three ints. */
static const double BYTES_OUT = 16, BYTES_BACK = 12;

/* On an H100, for each atom that another card is sent: the first card's time to pick it and add its force, and the
 * other's to pack that. */
static const double FIRST_HANDLING = 40e-12, OTHER_HANDLING = 15e-12;

/* Assumed: for two events between cards and three short kernels in a row. */
static const double LATENCY = 25e-6;

/* Each card more must save this share of the time. */
static const double LEAST_GAIN = 0.08;

/* The last card waits for all positions to be sent. The others have then returned their forces by the time it does. Its
 * time and the first card's are linear in the share, and the best share makes them equal. */
Forecast forecast_step(Workload work, int cards, double link_rate) {
  if (cards == 1) return (Forecast){work.pairs + work.beside + work.update, 1};
  const double others = cards - 1;
  const double on_first = work.atoms * FIRST_HANDLING;
  const double on_the_way = work.atoms * (BYTES_OUT / link_rate + (BYTES_BACK / link_rate + OTHER_HANDLING) / others);
  const double first_keeps_none = work.beside + on_first * (1 + others * work.halo);
  const double first_slope = fmax(work.pairs - on_first, 0);
  const double others_take_none = LATENCY + on_the_way * others * work.halo;
  const double others_slope = work.pairs / others + on_the_way;
  const double even = (others_take_none + others_slope - first_keeps_none) / (first_slope + others_slope);
  const double share = fmin(fmax(even, 0), 1);
  const double forces = fmax(first_keeps_none + share * first_slope, others_take_none + (1 - share) * others_slope);
  return (Forecast){forces + work.update, share};
}

int forecast_cards(Workload work, int most, double link_rate) {
  int best = 1;
  for (int cards = 2; cards <= most; cards++) {
    const double enough = forecast_step(work, best, link_rate).seconds * pow(1 - LEAST_GAIN, cards - best);
    if (forecast_step(work, cards, link_rate).seconds < enough) best = cards;
  }
  return best;
}
