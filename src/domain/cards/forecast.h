/* A model of a step's time when further cards take pairs from the first. It chooses how many to use and their shares of
 * the work, and no bit depends on either. */
#pragma once

/* Of one card alone, in seconds a step. */
typedef struct Workload {
  double pairs;  /* with their lists; any card can do them */
  double beside; /* the mesh and the bonded terms, which the first card does meanwhile */
  double update; /* with the lists' sorting; all others wait for it */
  double atoms;
  double halo; /* the share of all atoms that lie within the list's radius of a plane */
} Workload;

typedef struct Forecast {
  double seconds;     /* a step */
  double first_share; /* of the pairs; the other cards share the rest evenly */
} Forecast;

/* Bytes a second, each way: NVIDIA's 450 GB/s for an H100's NVLink, of which a kernel is taken to reach four fifths. */
#define NVLINK_RATE 360e9

/* With a layer of the box on each card. `link_rate` is the first card's to all others together. */
Forecast forecast_step(Workload work, int cards, double link_rate);

/* The fewest, up to `most`, that come near the best speed. */
int forecast_cards(Workload work, int most, double link_rate);
