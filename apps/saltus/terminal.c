#include "terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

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

static void describe_share(FILE *line, const saltus_progress *progress, bool with_bar) {
  const int64_t steps = progress->last_step - progress->first_step;
  const double share = steps > 0 ? (double)(progress->step - progress->first_step) / (double)steps : 1;
  if (with_bar) {
    for (int i = 0; i < BAR_WIDTH; i++) (void)fprintf(line, "%s", i + 1 <= share * BAR_WIDTH ? "#" : "-");
    (void)fprintf(line, " ");
  }
  (void)fprintf(line, "%3d%% ", (int)(100 * share));
}

static void describe_end(FILE *line, double seconds) {
  if (seconds > longest_forecast) return;
  /* Of "Fri Dec 25 18:30:00 2026", the time of day is enough for today. */
  enum { TIME_AT = 11, TIME_LENGTH = 8, DAY_AT = 4, DAY_AND_MINUTE_LENGTH = 12 };
  const Date end = date_in(seconds);
  if (seconds < SECONDS_PER_DAY / 2.0) {
    (void)fprintf(line, ", ends %.*s", TIME_LENGTH, end.text + TIME_AT);
  } else {
    (void)fprintf(line, ", ends %.*s", DAY_AND_MINUTE_LENGTH, end.text + DAY_AT);
  }
  if (seconds < 2 * SECONDS_PER_MINUTE) {
    (void)fprintf(line, " (%.0f s)", seconds);
  } else if (seconds < 2 * SECONDS_PER_HOUR) {
    (void)fprintf(line, " (%.0f min)", seconds / SECONDS_PER_MINUTE);
  } else {
    (void)fprintf(line, " (%.0f h)", seconds / SECONDS_PER_HOUR);
  }
}

static void describe(FILE *line, const saltus_progress *progress, bool with_bar) {
  if (progress->last_step >= 0) describe_share(line, progress, with_bar);
  (void)fprintf(line, "step %" PRId64, progress->step);
  if (!isnan(progress->potential)) (void)fprintf(line, ", potential %.6e kJ/mol", progress->potential);
  if (progress->seconds_per_step <= 0) return;
  (void)fprintf(line, ", %.1f ns/day", progress->ns_per_step * SECONDS_PER_DAY / progress->seconds_per_step);
  if (progress->last_step >= 0 && !progress->done) {
    describe_end(line, progress->seconds_per_step * (double)(progress->last_step - progress->step));
  }
}

static int terminal_columns(void) {
  struct winsize size;
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_COLUMNS;
}

void terminal_progress(void *self, const saltus_progress *progress) {
  Terminal *terminal = self;
  const double now = wall_seconds();
  if (!progress->done && now - terminal->shown_at < terminal->pause) return;
  terminal->shown_at = now;
  char text[256] = "";
  FILE *line = fmemopen(text, sizeof text - 1, "w");
  if (!line) return;
  describe(line, progress, terminal->interactive);
  (void)fclose(line);
  /* A line that wraps could not be redrawn. */
  const int room = terminal->interactive ? terminal_columns() - 1 : (int)sizeof text;
  (void)fprintf(stderr, terminal->interactive ? "\r%.*s\033[K" : "%.*s\n", room, text);
  terminal->bar_showing = terminal->interactive;
}
