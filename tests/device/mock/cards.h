/* A mock of NVIDIA's driver with several cards. A program that links it gets it in place of libcuda and NVRTC.
 *
 * It ends the program at a call that breaks a rule of cuda.h about contexts, peer access or capture. Kernels run as the
 * host's code, and only once the host waits for them. Work that no event orders is then shuffled, so a missing wait
 * changes the result. */
#pragma once

#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

enum { MOCK_CARDS = 4 };

/* How other cards reach this one's memory. The last two report no error. */
typedef enum MockLink { LINK_WORKS, LINK_ABSENT, LINK_LOSES_WRITES, LINK_READS_ZEROS } MockLink;

typedef struct MockCard {
  const char *name;
  int architecture, multiprocessors, shared_kilobytes;
  MockLink link;
} MockCard;

/* To be changed only while no card is open. They start as H100s. */
EXPORTED extern MockCard mock_cards[MOCK_CARDS];

typedef struct MockCounts {
  int kernels[MOCK_CARDS];      /* that each card has run */
  int graphs_across_cards;      /* launches of them */
  int open_cards, live_objects; /* now */
} MockCounts;

EXPORTED extern MockCounts mock_counts;
