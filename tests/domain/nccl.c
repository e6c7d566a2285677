/* The route by NCCL, among threads with a stand-in for it that works on the host's memory. */
#include "domain/nccl.h"

#include "comm/threads.h"
#include "formats/samples.h"

enum { RANKS = 3, ODD_RANK = 1, POLLS = 5, INVALID_USAGE = 5 };

/* What goes wrong on ODD_RANK. */
typedef enum Trouble { NO_TROUBLE, REFUSES, NEVER_JOINS, GARBLES, FAILS_LATER } Trouble;

typedef struct Communicator {
  Ranks *ranks;
  Trouble trouble;
  bool is_open, is_stuck;
  int polls_left;
  const void *from[RANKS];
  void *to[RANKS];
  Message sent[RANKS], received[RANKS];
  bool can; /* these three are the outcome */
  int32_t got[RANKS];
  saltus_error error;
} Communicator;

static _Thread_local Communicator *own;

static int get_unique_id(NcclId *id) {
  id->bytes[sizeof id->bytes - 1] = 42;
  return NCCL_SUCCESS;
}

static int init(void **communicator, int count, NcclId id, int rank, NcclConfig *config) {
  if (own->trouble == REFUSES || count != RANKS || id.bytes[sizeof id.bytes - 1] != 42 ||
      rank != ranks_index(own->ranks) || config->blocking)
    return INVALID_USAGE;
  *communicator = own;
  own->is_open = true;
  own->is_stuck = own->trouble == NEVER_JOINS;
  return NCCL_IN_PROGRESS;
}

static int group_start(void) {
  memset(own->sent, 0, sizeof own->sent);
  memset(own->received, 0, sizeof own->received);
  return NCCL_SUCCESS;
}

static int send(const void *from, size_t count, int type, int peer, void *communicator, void *stream) {
  (void)communicator, (void)stream;
  own->from[peer] = from;
  own->sent[peer].bytes = count;
  return type == NCCL_UINT8 ? NCCL_SUCCESS : INVALID_USAGE;
}

static int receive(void *to, size_t count, int type, int peer, void *communicator, void *stream) {
  (void)communicator, (void)stream;
  own->to[peer] = to;
  own->received[peer].bytes = count;
  return type == NCCL_UINT8 ? NCCL_SUCCESS : INVALID_USAGE;
}

static int group_end(void) {
  own->polls_left = POLLS;
  return NCCL_IN_PROGRESS;
}

static int deliver(void) {
  for (int peer = 0; peer < RANKS; peer++) {
    Message out[RANKS] = {{0}}, in[RANKS] = {{0}};
    const int to = (ranks_index(own->ranks) + peer) % RANKS, from = (ranks_index(own->ranks) + RANKS - peer) % RANKS;
    out[to] = own->sent[to];
    in[from] = own->received[from];
    if (ranks_exchange(own->ranks, own->from[to], out, own->to[from], in, NULL) != SALTUS_OK) return INVALID_USAGE;
    if (own->trouble == GARBLES && in[from].bytes) ((char *)own->to[from])[in[from].bytes - 1] ^= 1;
  }
  return NCCL_SUCCESS;
}

/* Nothing arrives before the last poll. */
static int get_async_error(void *communicator, int *state) {
  (void)communicator;
  if (own->is_stuck || own->polls_left > 1) {
    *state = NCCL_IN_PROGRESS;
  } else {
    *state = own->polls_left == 1 ? deliver() : NCCL_SUCCESS;
  }
  if (own->polls_left > 0) own->polls_left--;
  return NCCL_SUCCESS;
}

static int abort_communicator(void *communicator) {
  ((Communicator *)communicator)->is_open = false;
  return NCCL_SUCCESS;
}

static const char *error_string(int code) {
  (void)code;
  return "invalid usage";
}

static const NcclApi API = {get_unique_id, init, get_async_error, abort_communicator, group_start,
                            group_end,     send, receive,         error_string};

/* Rank r sends 10 r + p to each other rank p. */
static saltus_status exchange_words(const Device *device, Nccl *nccl, saltus_error *error) {
  const int rank = ranks_index(own->ranks);
  int32_t words[RANKS];
  Message messages[RANKS];
  for (int peer = 0; peer < RANKS; peer++) {
    words[peer] = 10 * rank + peer;
    messages[peer] = (Message){peer * sizeof *words, peer == rank ? 0 : sizeof *words};
  }
  saltus_buffer *outbox = NULL, *inbox = NULL;
  TRY(device_store(device, words, sizeof words, &outbox, error));
  TRY(device_store(device, NULL, sizeof words, &inbox, error));
  TRY(nccl_exchange(nccl, device->stream, outbox, messages, inbox, messages, error));
  return saltus_download(device->stream, own->got, inbox, 0, sizeof own->got, error);
}

static saltus_status use_route(Device *device, Trouble trouble, saltus_error *error) {
  const Decomposition decomposition = {.device = device, .ranks = own->ranks};
  Nccl *nccl = NULL;
  TRY(device_open(device, "cpu", 1, error));
  TRY(nccl_create(&decomposition, &API, trouble == NEVER_JOINS ? 0.05 : 60, &nccl, &own->can, error));
  if (!own->can) return SALTUS_OK;
  own->is_stuck = trouble == FAILS_LATER;
  saltus_status status = SALTUS_OK;
  if (own->trouble == FAILS_LATER) {
    status = FAIL(error, SALTUS_ERROR_FILE, "The disk is full.");
    ranks_alarm(own->ranks, error);
  } else {
    status = exchange_words(device, nccl, error);
  }
  nccl_close(nccl);
  return status;
}

static saltus_status be_rank(void *self, Ranks *world, saltus_error *error) {
  (void)error;
  Communicator *all = self;
  own = all + ranks_index(world);
  own->ranks = world;
  Device device = {0};
  (void)use_route(&device, all[ODD_RANK].trouble, &own->error);
  device_close(&device);
  return SALTUS_OK;
}

static const Communicator *run_with(Arena *arena, Trouble trouble) {
  Communicator *all = test_memory(arena, RANKS, sizeof *all);
  all[ODD_RANK].trouble = trouble;
  (void)ranks_run_as_threads(RANKS, be_rank, all, NULL);
  for (int rank = 0; rank < RANKS; rank++) assert_false(all[rank].is_open);
  return all;
}

TEST(each_rank_gets_what_the_others_sent_it) {
  const Communicator *all = run_with(arena, NO_TROUBLE);
  for (int rank = 0; rank < RANKS; rank++) {
    for (int peer = 0; peer < RANKS; peer++) assert_int_equal(all[rank].got[peer], peer == rank ? 0 : 10 * peer + rank);
  }
}

TEST(if_one_rank_cannot_use_it_all_go_on_without) {
  for (Trouble trouble = REFUSES; trouble <= GARBLES; trouble++) {
    const Communicator *all = run_with(arena, trouble);
    for (int rank = 0; rank < RANKS; rank++) {
      assert_false(all[rank].can);
      assert_int_equal(all[rank].error.status, SALTUS_OK);
    }
  }
}

TEST(those_that_wait_for_a_failed_rank_hear_why) {
  const Communicator *all = run_with(arena, FAILS_LATER);
  for (int rank = 0; rank < RANKS; rank++) CONTAINS(all[rank].error.message, "The disk is full.");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_rank_gets_what_the_others_sent_it),
                                     cmocka_unit_test(if_one_rank_cannot_use_it_all_go_on_without),
                                     cmocka_unit_test(those_that_wait_for_a_failed_rank_hear_why)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
