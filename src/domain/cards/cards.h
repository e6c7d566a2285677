/* The GPUs that one process divides a system's pairs among, and which domains each has. */
#pragma once

#include <stdio.h>

#include "domain/split.h"
#include "pairlist/pair_list.h"

enum { MOST_LOCAL_DOMAINS = 32 };

/* The bonded terms that every step needs, and the copies of atoms that they would need on other cards. */
typedef struct BondedLoad {
  size_t terms, copies;
} BondedLoad;

/* Starts as zeros. */
typedef struct Cards {
  int count, domain_count, grid[3];
  bool ignores_flags; /* the split had those that only ranks have a use for */
  Device *first;      /* the simulation's own */
  Device others[MOST_LOCAL_DOMAINS - 1];
  double first_share;  /* of the pairs */
  bool divides_bonded; /* among all domains but the first */
  double link_rate;    /* the slowest, in bytes a second */
  saltus_error why_no_more;
} Cards;

/* For the system of `list`, which is on the first card. A `split` of several domains spreads them over that and the
 * `more`, and fails if one cannot take part. Otherwise each card has one, and as many are used as pay. Close them after
 * a failure too, and after the first. */
saltus_status cards_open(const PairList *list, int list_interval, BondedLoad bonded, Split split, GpuList more,
                         Cards *cards, saltus_error *error);
void cards_close(Cards *cards);

Device *cards_device_of(Cards *cards, int domain);
/* Of the pairs. */
double cards_share_of(const Cards *cards, int domain);

/* Nothing for a card that was to be alone. */
void cards_describe(const Cards *cards, FILE *out);
