#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a handler can reach nothing else */
static atomic_int stop_requests;
static atomic_bool answering;
static saltus_run *_Atomic receiver;
/* NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables) */

static void request_stop(int number) {
  static const char *const replies[] = {"\nStopping at the next list build.\n", "\nStopping as soon as possible.\n",
                                        "\nAborting.\n"};
  enum { ABORTING = 2 };
  (void)number;
  const int earlier = atomic_fetch_add(&stop_requests, 1);
  if (receiver) saltus_run_request_stop(receiver);
  const char *reply = replies[earlier < ABORTING ? earlier : ABORTING];
  const int saved = errno;
  if (answering && write(STDERR_FILENO, reply, strlen(reply)) < 0)
    errno = saved; /* a hang-up takes the terminal with it */
  if (earlier >= ABORTING) _exit(EXIT_FAILURE);
}

static void request_checkpoint(int number) {
  (void)number;
  if (receiver) saltus_run_request_checkpoint(receiver);
}

static void handle(int number, void (*handler)(int)) {
  struct sigaction action = {.sa_flags = SA_RESTART};
  action.sa_handler = handler;
  sigemptyset(&action.sa_mask);
  sigaction(number, &action, NULL);
}

void signals_send_to(saltus_run *run, bool answers) {
  answering = answers;
  receiver = run;
  handle(SIGTERM, request_stop);
  handle(SIGINT, request_stop);
  handle(SIGUSR1, request_checkpoint);
  /* Under nohup, a hang-up must go on being ignored. */
  struct sigaction hang_up;
  if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) handle(SIGHUP, request_stop);
  /* A closed pipe is no reason to lose a run, and a file over its size limit fails as on a full disk, by name. */
  handle(SIGPIPE, SIG_IGN);
  handle(SIGXFSZ, SIG_IGN);
}
