#include "domain/cards/cards.h"

#include <math.h>

#include "device/identical.h"
#include "domain/cards/forecast.h"
#include "domain/cards/link.h"

/* Seconds on an H100, from the benchmark inputs. The first is for each atom in a cube of the inner list's radius around
 * each atom. */
static const double PAIRS_A_NEIGHBOUR = 5.4e-12;
static const double BONDED_A_TERM = 19e-12, UPDATE_AN_ATOM = 50e-12, MESH_AN_ATOM = 105e-12, MESH_A_POINT = 17e-12;

/* A halo is thicker than the list's radius, since clusters are staged whole and a border has a step. */
static const double HALO_RADII = 1.2;

/* Cards that were asked for get some work, even where it does not pay. */
static const double MOST_FIRST_SHARE = 0.8;

static Workload workload_of(const PairList *list, int list_interval, BondedLoad bonded) {
  const RunInput *input = list->system->input;
  const int *grid = input->parameters.fourier_n;
  const double atoms = list->system->atoms.count;
  const double neighbours = atoms / box_volume(&input->state.box) * pow(list->shape.pruning.radius, 3);
  const double mesh = MESH_AN_ATOM * atoms + MESH_A_POINT * grid[0] * grid[1] * grid[2];
  return (Workload){.pairs = PAIRS_A_NEIGHBOUR * atoms * neighbours,
                    .mesh = parameters_use_pme_grid(&input->parameters) ? mesh : 0,
                    .bonded = BONDED_A_TERM * (double)bonded.terms,
                    .update = UPDATE_AN_ATOM * atoms,
                    .atoms = atoms,
                    .halo = fmin(HALO_RADII * list->shape.outer_radius / input->state.box.m[2][2], 1),
                    .bonded_copies = (double)bonded.copies / atoms,
                    .list_interval = list_interval};
}

/* Cards of one model have lists of one shape. */
static saltus_status open_alike(const Device *first, const char *label, Device *other, double *rate,
                                saltus_error *error) {
  *other = (Device){.tuning = first->tuning};
  TRY(device_open(other, label, 1, error));
  if (!device_is_same_model(saltus_device_get_info(other->handle), saltus_device_get_info(first->handle)))
    return FAIL(error, SALTUS_ERROR_UNSUPPORTED, "It is of another model than the first.");
  return link_open(first, other, rate, error);
}

static saltus_status add_card(Cards *cards, int number, saltus_error *error) {
  char label[32];
  (void)snprintf(label, sizeof label, "%s:%d",
                 saltus_backend_name(saltus_device_get_info(cards->first->handle)->backend), number);
  Device *other = &cards->others[cards->count - 1];
  double rate = 0;
  const saltus_status status = open_alike(cards->first, label, other, &rate, error);
  if (status == SALTUS_OK) {
    cards->link_rate = cards->count++ == 1 ? rate : fmin(cards->link_rate, rate);
  } else {
    device_close(other);
    error_prefix(error, "%s cannot share this system. ", label);
  }
  return status;
}

static saltus_status open_as_asked(Cards *cards, Split split, GpuList more, saltus_error *error) {
  if (cards->first->simd != SIMD_NONE) return FAIL(error, SALTUS_ERROR_ARGUMENT, "On a CPU, each domain needs a rank.");
  if (split_domain_count(split) > MOST_LOCAL_DOMAINS)
    return FAIL(error, SALTUS_ERROR_ARGUMENT, "-dd asks for %lld domains, and one process has at most %d on GPUs.",
                (long long)split_domain_count(split), MOST_LOCAL_DOMAINS);
  cards->domain_count = (int)split_domain_count(split);
  cards->ignores_flags = split.mesh_ranks > 0 || split.fixed_borders;
  for (int axis = 0; axis < 3; axis++) cards->grid[axis] = max_int(split.grid[axis], 1);
  for (int g = 0; g < more.count && cards->count < cards->domain_count; g++)
    TRY(add_card(cards, more.numbers[g], error));
  return SALTUS_OK;
}

static bool is_new(const Cards *cards, GpuList more, int g) {
  for (int earlier = 0; earlier < g; earlier++) {
    if (more.numbers[earlier] == more.numbers[g]) return false;
  }
  return more.numbers[g] != saltus_device_get_info(cards->first->handle)->index;
}

/* Opening a card takes a while, so only those are tried that would pay over NVLink. Layers along z have the least halo,
 * since a tile stages what lies above it. */
static void open_those_that_pay(Cards *cards, Workload work, GpuList more) {
  const int most = forecast_cards(work, min_int(1 + more.count, MOST_LOCAL_DOMAINS), NVLINK_RATE);
  for (int g = 0; g < more.count && cards->count < most; g++) {
    if (is_new(cards, more, g)) (void)add_card(cards, more.numbers[g], &cards->why_no_more);
  }
  cards->domain_count = cards->grid[2] = forecast_cards(work, cards->count, cards->link_rate);
  while (cards->count > cards->domain_count) device_close(&cards->others[--cards->count - 1]);
  if (cards->count <= more.count && cards->why_no_more.status == SALTUS_OK)
    error_set(&cards->why_no_more, SALTUS_ERROR_UNSUPPORTED, "More of those listed would not pay for this system.");
}

saltus_status cards_open(const PairList *list, int list_interval, BondedLoad bonded, Split split, GpuList more,
                         Cards *cards, saltus_error *error) {
  *cards = (Cards){.count = 1, .domain_count = 1, .grid = {1, 1, 1}, .first = list->device};
  const Workload work = workload_of(list, list_interval, bonded);
  if (split_domain_count(split) > 1) {
    TRY(open_as_asked(cards, split, more, error));
  } else {
    open_those_that_pay(cards, work, more);
  }
  const Forecast forecast = forecast_step(work, cards->count, cards->link_rate);
  cards->first_share = forecast.first_share;
  /* Domains that share a card are there to be tested. */
  cards->divides_bonded = bonded.terms > 0 && (forecast.divides_bonded || cards->domain_count > cards->count);
  if (cards->count > 1) cards->first_share = fmin(cards->first_share, MOST_FIRST_SHARE);
  return SALTUS_OK;
}

void cards_close(Cards *cards) {
  while (cards->count > 1) device_close(&cards->others[--cards->count - 1]);
}

/* Neighbours share a card. */
static int card_of(const Cards *cards, int domain) {
  return domain * cards->count / cards->domain_count;
}

Device *cards_device_of(Cards *cards, int domain) {
  const int card = card_of(cards, domain);
  return card == 0 ? cards->first : &cards->others[card - 1];
}

double cards_share_of(const Cards *cards, int domain) {
  int sharers = 0;
  for (int other = 0; other < cards->domain_count; other++) sharers += card_of(cards, other) == card_of(cards, domain);
  return (card_of(cards, domain) == 0 ? cards->first_share : (1 - cards->first_share) / (cards->count - 1)) / sharers;
}

void cards_describe(const Cards *cards, FILE *out) {
  if (cards->domain_count > 1) {
    fprintf(out, "The pairs are divided among %d domains, as %d x %d x %d, on %s", cards->domain_count, cards->grid[0],
            cards->grid[1], cards->grid[2], saltus_device_get_info(cards->first->handle)->label);
    for (int card = 1; card < cards->count; card++)
      fprintf(out, ", %s", saltus_device_get_info(cards->others[card - 1].handle)->label);
    fprintf(out, "\n");
  }
  if (cards->count > 1)
    fprintf(out, "The first GPU has %.0f%% of them, and the rest of the step.\n", 100 * cards->first_share);
  if (cards->divides_bonded) fprintf(out, "All domains but the first share the bonded terms.\n");
  if (cards->ignores_flags) fprintf(out, "-npme and -dlb have no effect on the GPUs of one process.\n");
  if (cards->link_rate > 0) fprintf(out, "Peer access: %.0f GB/s\n", 1e-9 * cards->link_rate);
  if (cards->why_no_more.status != SALTUS_OK) fprintf(out, "GPUs: %d. %s\n", cards->count, cards->why_no_more.message);
}
