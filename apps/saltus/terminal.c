#include "terminal.h"

#include <inttypes.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "formats/buffer.h"
#include "run/clock.h"

enum { BAR_WIDTH = 16, DEFAULT_COLUMNS = 80 };
static const double bar_pause = 0.1;
static const double line_pause = 2;
static const double longest_forecast = 100.0 * 365 * SECONDS_PER_DAY;

Terminal terminal_open(bool every_update) {
  const bool interactive = isatty(STDERR_FILENO) != 0;
  const double pause = interactive ? bar_pause : line_pause;
  return (Terminal){.interactive = interactive, .pause = every_update ? 0 : pause, .shown_at = -INFINITY};
}

void terminal_say(void *self, const char *text) {
  Terminal *terminal = self;
  (void)fprintf(stderr, "%s%s", terminal->bar_showing ? "\n" : "", text);
  terminal->bar_showing = false;
}

static void describe_share(Buffer *line, const Progress *progress, bool with_bar) {
  const int64_t steps = progress->last_step - progress->first_step;
  const double share = steps > 0 ? (double)(progress->step - progress->first_step) / (double)steps : 1;
  if (with_bar) {
    for (int i = 0; i < BAR_WIDTH; i++) buffer_printf(line, "%s", i + 1 <= share * BAR_WIDTH ? "#" : "-");
    buffer_printf(line, " ");
  }
  buffer_printf(line, "%3d%% ", (int)(100 * share));
}

static void describe_end(Buffer *line, double seconds) {
  if (seconds > longest_forecast) return;
  /* Of "Fri Dec 25 18:30:00 2026", the time of day is enough for today. */
  enum { TIME_AT = 11, TIME_LENGTH = 8, DAY_AT = 4, DAY_AND_MINUTE_LENGTH = 12 };
  const Date end = date_in(seconds);
  if (seconds < SECONDS_PER_DAY / 2.0) {
    buffer_printf(line, ", ends %.*s", TIME_LENGTH, end.text + TIME_AT);
  } else {
    buffer_printf(line, ", ends %.*s", DAY_AND_MINUTE_LENGTH, end.text + DAY_AT);
  }
  if (seconds < 2 * SECONDS_PER_MINUTE) {
    buffer_printf(line, " (%.0f s)", seconds);
  } else if (seconds < 2 * SECONDS_PER_HOUR) {
    buffer_printf(line, " (%.0f min)", seconds / SECONDS_PER_MINUTE);
  } else {
    buffer_printf(line, " (%.0f h)", seconds / SECONDS_PER_HOUR);
  }
}

static void describe(Buffer *line, const Progress *progress, bool with_bar) {
  if (progress->last_step >= 0) describe_share(line, progress, with_bar);
  buffer_printf(line, "step %" PRId64, progress->step);
  if (progress->energies) {
    buffer_printf(line, ", potential %.6e kJ/mol", progress->energies->term[INTERACTION_POTENTIAL_ENERGY]);
  }
  if (progress->seconds_per_step <= 0) return;
  buffer_printf(line, ", %.1f ns/day", progress->ns_per_step * SECONDS_PER_DAY / progress->seconds_per_step);
  if (progress->last_step >= 0 && !progress->done) {
    describe_end(line, progress->seconds_per_step * (double)(progress->last_step - progress->step));
  }
}

static int terminal_columns(void) {
  struct winsize size;
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_COLUMNS;
}

void terminal_progress(void *self, const Progress *progress) {
  Terminal *terminal = self;
  const double now = wall_seconds();
  if (!progress->done && now - terminal->shown_at < terminal->pause) return;
  terminal->shown_at = now;
  Buffer line = {0};
  describe(&line, progress, terminal->interactive);
  /* A line that wraps could not be redrawn. */
  const int room = terminal->interactive ? terminal_columns() - 1 : (int)line.size;
  const int length = (int)line.size < room ? (int)line.size : room;
  if (!line.failed) (void)fprintf(stderr, terminal->interactive ? "\r%.*s\033[K" : "%.*s\n", length, (char *)line.data);
  terminal->bar_showing = terminal->interactive;
  buffer_release(&line);
}
