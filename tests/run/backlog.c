/* Which simulations of a device start when. */
#include "multisim/backlog.h"

#include "formats/samples.h"

static int allowed(Backlog *backlog, BacklogStage stage) {
  int count = 0;
  while (count < backlog->count && backlog_allows((Ticket){backlog, count}, stage)) count++;
  return count;
}

TEST(the_count_and_the_memory_limit_what_runs) {
  const uint64_t bytes[] = {10, 10, 10, 70, 500, 10};
  const int at_first[] = {[DEFERRAL_ANY] = 2, [DEFERRAL_FOR_MEMORY] = 4, [DEFERRAL_NEVER] = 6};
  for (Deferral deferral = DEFERRAL_ANY; deferral <= DEFERRAL_NEVER; deferral++) {
    Backlog backlog;
    OK(backlog_create(6, 2, 100, arena, &backlog, error));
    for (int t = 0; t < 6; t++) backlog_ask((Ticket){&backlog, t}, bytes[t], t == 1 ? deferral : DEFERRAL_ANY);
    assert_int_equal(allowed(&backlog, BACKLOG_RUN), at_first[deferral]);
    const int later[] = {3, 4, 4, 5, 6}; /* the fifth is too large for any company */
    for (int t = 0; deferral == DEFERRAL_ANY && t < 5; t++) {
      backlog_leave((Ticket){&backlog, t});
      assert_int_equal(allowed(&backlog, BACKLOG_RUN), later[t]);
    }
    backlog_release(&backlog);
  }
}

TEST(the_next_is_set_up_while_one_ends_if_the_memory_has_room) {
  const uint64_t bytes[] = {10, 10, 10, 75, 10};
  /* Which ticket acts, whether it leaves or announces that, and how many may then be set up and run. */
  const int events[][4] = {{1, 0, 3, 2}, {1, 0, 3, 2}, {0, 0, 3, 2}, {1, 1, 4, 3}, {0, 1, 4, 4}, {2, 1, 5, 5}};
  Backlog backlog;
  OK(backlog_create(5, 2, 100, arena, &backlog, error));
  for (int t = 0; t < 5; t++) backlog_ask((Ticket){&backlog, t}, bytes[t], DEFERRAL_ANY);
  assert_int_equal(allowed(&backlog, BACKLOG_SET_UP), 2);
  for (size_t e = 0; e < COUNT_OF(events); e++) {
    (events[e][1] ? backlog_leave : backlog_announce_end)((Ticket){&backlog, events[e][0]});
    assert_int_equal(allowed(&backlog, BACKLOG_SET_UP), events[e][2]);
    assert_int_equal(allowed(&backlog, BACKLOG_RUN), events[e][3]);
  }
  backlog_release(&backlog);
}

TEST(after_a_failed_set_up_all_withdraw_and_wait_for_their_turn) {
  Backlog backlog;
  Ticket tickets[5];
  OK(backlog_create(5, 2, 100, arena, &backlog, error));
  for (int t = 0; t < 5; t++) backlog_ask(tickets[t] = (Ticket){&backlog, t}, 10, DEFERRAL_ANY);
  assert_int_equal(allowed(&backlog, BACKLOG_RUN), 2);
  for (int t = 0; t < 2; t++) backlog_announce_end(tickets[t]);
  for (int t = 2; t < 4; t++) backlog_wait_for_set_up(tickets[t]);
  assert_true(backlog_withdraw(tickets[2]));
  assert_false(backlog_wait_for_turn(tickets[3]));
  backlog_leave(tickets[0]);
  assert_false(backlog_allows(tickets[2], BACKLOG_SET_UP)); /* the other still holds its memory */
  assert_true(backlog_withdraw(tickets[3]));
  assert_int_equal(allowed(&backlog, BACKLOG_SET_UP), 3);
  backlog_wait_for_set_up(tickets[2]);
  assert_false(backlog_withdraw(tickets[2])); /* a second failure is final */
  backlog_leave(tickets[2]);
  assert_int_equal(allowed(&backlog, BACKLOG_SET_UP), 4);
  backlog_release(&backlog);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_count_and_the_memory_limit_what_runs),
                                     cmocka_unit_test(the_next_is_set_up_while_one_ends_if_the_memory_has_room),
                                     cmocka_unit_test(after_a_failed_set_up_all_withdraw_and_wait_for_their_turn)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
