#include "base/random.h"
#include "base/units.h"
#include "forces/lambda_walk.h"
#include "methods/expanded/weights.h"
#include "system/cell.h"

/* A state's energy over its kT, less that of the walk's own state. Tempering scales the velocities with the root of the
 * temperature, so the kinetic energy drops out. */
FUNCTION double reduced_energy(const ExpandedSettings *settings, GLOBAL const Lambdas *lambdas,
                               GLOBAL const double *temperatures, Cell cell, int state) {
  GLOBAL const LambdaWalk *walk = lambda_walk(lambdas);
  const double rise = lambda_energies(lambdas)[state];
  if (!temperatures) return rise / (BOLTZMANN * settings->temperature);
  const double enthalpy = walk->potential + settings->pressure * cell_volume(&cell) / BAR_PER_ENERGY_DENSITY;
  return (rise / temperatures[state] + enthalpy * (1 / temperatures[state] - 1 / temperatures[walk->state])) /
         BOLTZMANN;
}

/* What the chances of the other states leave over is that of staying. */
FUNCTION int draw_state(History history, int count, int from, GLOBAL double *chances, double fraction) {
  chances[from] = fmax(1 - total_of(chances, count), 0.0);
  int to = from;
  for (int s = 0; s < count; s++) {
    history.expected[from * count + s] += chances[s];
    if (fraction >= 0 && fraction < chances[s]) to = s;
    fraction -= chances[s];
  }
  return to;
}

FUNCTION void tell(News news, History history, int count, GLOBAL Sum *readings) {
  sum_set(readings, (int)news);
  for (int s = 0; s < count; s++) sum_set(readings + 1 + s, history.weights[s]);
}

/* One block, with a thread for each state where they have much to do. `room` has three numbers for each. The move is
 * made with the weights from before this visit. Only one rank has `readings`. */
KERNEL(expanded_move, VALUE(ExpandedSettings, settings), VALUE(Step, when), IN(double, temperatures), IN(Cell, cell),
       IN(Status, status), OUT(double, room), OUT(Lambdas, lambdas), OUT(double, module_state), OUT(Sum, readings)) {
  SHARED_ARRAY(int, walker, 2); /* its state, and how many moves it may try */
  const int count = settings.state_count;
  const int64_t step_number = step_number_of(status, when);
  const History history = history_at(module_state + settings.first_state, count);
  GLOBAL double *energies = room;
  GLOBAL double *odds = energies + count;
  GLOBAL double *chances = odds + count;
  for (int s = THREAD; s < count; s += BLOCK_SIZE) {
    energies[s] = reduced_energy(&settings, lambdas, temperatures, *cell, s);
    odds[s] = history.weights[s] - energies[s];
  }
  barrier_block();
  if (THREAD == 0) {
    const int state = lambda_walk(lambdas)->state;
    const News news = learn(&settings, history, step_number, state, energies, odds, chances);
    if (readings && news != NEWS_NONE) tell(news, history, count, readings + settings.first_reading);
    const int target = settings.move == LMC_MOVE_NO ? state : forced_target(&settings, history, state);
    walker[0] = target < 0 ? state : state + (target > state) - (target < state);
    walker[1] = target < 0 ? settings.repeats : 0;
  }
  barrier_block();
  const int repeats = walker[1];
  for (int repeat = 0; repeat < repeats; repeat++) {
    const int from = walker[0];
    for (int s = THREAD; s < count; s += BLOCK_SIZE) chances[s] = s == from ? 0 : move_chance(&settings, odds, from, s);
    barrier_block();
    if (THREAD == 0) {
      Random stream = random_start(settings.seed, RANDOM_LAMBDA_MOVE, step_number, repeat);
      walker[0] = draw_state(history, count, from, chances, random_uniform(&stream));
    }
    barrier_block();
  }
  barrier_block(); /* or, after a loop with barriers, PoCL 3.1 lets every thread take the first one's next branch */
  if (THREAD != 0) return;
  if (repeats > 0) history.observed[lambda_walk(lambdas)->state * count + walker[0]] += 1;
  history.head->state = walker[0];
  lambda_move_to(lambdas, module_state, walker[0]);
}

PROGRAM(expanded, expanded_move)
