/* A model of a step's time when further cards take pairs and bonded terms from the first. It chooses how many to use
 * and their shares of the work, and no bit depends on either. */
#pragma once

#include <stdbool.h>

/* Of one card alone, in seconds a step. */
typedef struct Workload {
  double pairs;  /* with their lists; any card can do them */
  double bonded; /* either the first card does them, or the others do */
  double mesh;   /* the first card does it meanwhile */
  double update; /* with the lists' sorting; all others wait for it */
  double atoms;
  double halo;          /* the share of all atoms that a layer needs beyond its own */
  double bonded_copies; /* that the bonded terms need on other cards, for each atom */
  double list_interval; /* in steps */
} Workload;

typedef struct Forecast {
  double seconds;       /* a step */
  double first, others; /* seconds until they have done with its forces */
  double first_share;   /* of the pairs; the other cards share the rest evenly */
  bool divides_bonded;
} Forecast;

/* Bytes a second, each way: NVIDIA's 450 GB/s for an H100's NVLink, of which a kernel is taken to reach four fifths. */
#define NVLINK_RATE 360e9

/* With a layer of the box on each card. `link_rate` is the first card's to all others together. */
Forecast forecast_step(Workload work, int cards, double link_rate);

/* The fewest, up to `most`, that come near the best speed. */
int forecast_cards(Workload work, int most, double link_rate);
