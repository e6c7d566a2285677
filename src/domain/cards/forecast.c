#include "domain/cards/forecast.h"

#include <math.h>

#include "domain/cards/layout.h"

/* A position goes out as a float4, and a force comes back as three ints. At a list build each card gets all sorted
 * clusters, 32 bytes for about three atoms, and the first reads an int for each copy. */
static const double BYTES_OUT = 16, BYTES_BACK = 12, SORTED_BYTES = 11.4, PLACE_BYTES = 4;

/* On an H100, for each copy of an atom: the first card's time to pick it and add its force, and the other's to pack
 * that. */
static const double FIRST_HANDLING = 40e-12, OTHER_HANDLING = 17e-12;

/* Assumed: from one kernel of a graph to the next, in which the link idles. */
static const double GAP = 1.2e-6;

/* The same at a list build, for each atom of the system: the first card's time for each other, and that one's own,
 * with its wait for the borders. */
static const double FIRST_AT_BUILD = 9e-12, OTHER_AT_BUILD = 155e-12;

/* Assumed: for two events between cards and three short kernels in a row. A list build loses it once more. */
static const double LATENCY = 25e-6;

/* Each card more must save this share of the time. */
static const double LEAST_GAIN = 0.08;

/* What each of the other cards is sent at a time, does, and returns. */
typedef struct Round {
  double sent, seconds, returned;
} Round;

/* Until the other cards' last forces are back. Messages queue for the link in the order of schedule.c, each way. */
static double time_of_others(Workload work, int others, double link_rate, Forecast plan) {
  const double own = (1 - plan.first_share) / others;
  const double copies = plan.divides_bonded ? work.bonded_copies * work.atoms / others : 0;
  Round rounds[1 + PIECES] = {{copies, plan.divides_bonded ? work.bonded / others : 0, copies}};
  for (int piece = 0; piece < PIECES; piece++) {
    const double share = own * (piece_start(piece + 1) - piece_start(piece)) / PIECE_PARTS;
    rounds[1 + piece] = (Round){work.atoms * (share + (piece == 0 ? work.halo : 0)), work.pairs * share,
                                work.atoms * (share + (piece == PIECES - 1 ? work.halo : 0))};
  }
  double back = 0;
  for (int last = 0; last <= PIECES; last++) {
    for (int card = 1; card <= others; card++) {
      double out = 0, done = 0;
      for (const Round *round = rounds; round <= rounds + last; round++) {
        const double message = round->sent > 0 ? GAP + round->sent * BYTES_OUT / link_rate : 0;
        done = fmax(done, out + card * message) + round->seconds + round->returned * OTHER_HANDLING;
        out += others * message;
      }
      if (rounds[last].returned > 0) back = fmax(back + GAP, done) + rounds[last].returned * BYTES_BACK / link_rate;
    }
  }
  const double build =
      LATENCY + work.atoms * (OTHER_AT_BUILD + (others * SORTED_BYTES + (own + work.halo) * PLACE_BYTES) / link_rate);
  return LATENCY + back + build / work.list_interval;
}

static double time_of_first(Workload work, int others, Forecast plan) {
  const double copies = 1 - plan.first_share + others * work.halo + (plan.divides_bonded ? work.bonded_copies : 0);
  return work.mesh + (plan.divides_bonded ? 0 : work.bonded) + plan.first_share * work.pairs +
         work.atoms * (copies * FIRST_HANDLING + others * FIRST_AT_BUILD / work.list_interval);
}

/* The best share makes the first card's time that of the others. */
static Forecast balance(Workload work, int others, double link_rate, bool divides_bonded) {
  enum { HALVINGS = 16 };
  Forecast plan = {.divides_bonded = divides_bonded};
  for (int n = 1; n <= HALVINGS; n++) {
    Forecast more = plan;
    more.first_share += ldexp(1, -n);
    if (time_of_first(work, others, more) < time_of_others(work, others, link_rate, more)) plan = more;
  }
  plan.first = time_of_first(work, others, plan);
  plan.others = time_of_others(work, others, link_rate, plan);
  plan.seconds = fmax(plan.first, plan.others) + work.update;
  return plan;
}

Forecast forecast_step(Workload work, int cards, double link_rate) {
  const double forces = work.pairs + work.bonded + work.mesh;
  if (cards == 1) return (Forecast){.seconds = forces + work.update, .first = forces, .first_share = 1};
  const Forecast kept = balance(work, cards - 1, link_rate, false);
  const Forecast divided = balance(work, cards - 1, link_rate, true);
  return divided.seconds < kept.seconds ? divided : kept;
}

int forecast_cards(Workload work, int most, double link_rate) {
  int best = 1;
  for (int cards = 2; cards <= most; cards++) {
    const double enough = forecast_step(work, best, link_rate).seconds * pow(1 - LEAST_GAIN, cards - best);
    if (forecast_step(work, cards, link_rate).seconds < enough) best = cards;
  }
  return best;
}
