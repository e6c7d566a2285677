#include "run/large_forces.h"

#include <math.h>

int large_forces_needs(const Run *run) {
  return run->options->shows_large_forces ? REPORT_X | REPORT_F : 0;
}

/* The lines are GROMACS's. */
void large_forces_show(const Run *run, const Report *report) {
  if (!large_forces_needs(run)) return;
  SCRATCH(Buffer, lines, buffer_release);
  for (int i = 0; i < run->input.topology.atom_count; i++) {
    const float *x = report->x[i], *f = report->f[i];
    const double size = sqrt((double)f[0] * f[0] + (double)f[1] * f[1] + (double)f[2] * f[2]);
    if (size < run->options->least_shown_force) continue;
    buffer_printf(lines, "step %lld atom %6d  x %8.3f %8.3f %8.3f  force %12.5e\n", (long long)report->step, i + 1,
                  x[0], x[1], x[2], size);
  }
  if (lines->size > 0 && buffer_terminate(lines, NULL) == SALTUS_OK)
    run->options->console.say(run->options->console.self, (const char *)lines->data);
}
