#include <stdlib.h>

#include "device/mock/driver.h"

static Work *newest;

Work *work_create(int card, void (*run)(const Work *), void *details, Work *const *after, int after_count) {
  Work *work = zeros(sizeof *work + (size_t)after_count * sizeof(Work *));
  *work = (Work){.older = newest, .run = run, .card = card, .details = details};
  for (int a = 0; a < after_count; a++)
    if (after[a]) work->after[work->after_count++] = after[a];
  return newest = work;
}

/* The same on every run. */
static int random_below(int count) {
  static uint32_t state;
  state = state * 1664525 + 1013904223;
  return (int)(state >> 16) % count;
}

static void run_in(long pass, Work *work) {
  if (!work || work->done_in == pass) return;
  work->done_in = pass;
  const int count = work->after_count, first = count > 1 ? random_below(count) : 0;
  for (int a = 0; a < count; a++) run_in(pass, work->after[(first + a) % count]);
  if (work->run) work->run(work);
}

void work_finish(Work *work) {
  run_in(-1, work);
}

void work_repeat(Work *work) {
  static long passes;
  run_in(++passes, work);
}

void work_forget_all(void) {
  while (newest) {
    Work *work = newest;
    newest = work->older;
    free(work->details);
    free(work);
  }
}
