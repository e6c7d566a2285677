/* A run input on a device, ready to be stepped, minimised or evaluated. It knows no file. */
#pragma once

#include "engine/options.h"
#include "engine/report.h"
#include "forces/term.h"

typedef struct Simulation Simulation;

/* SALTUS_ERROR_UNSUPPORTED, with every reason on a line of its own, unless Saltus honours all that `input` asks for. */
saltus_status simulation_check(const RunInput *input, bool evaluate_only, saltus_error *error);

/* About how much device memory a run takes. Needs no device. */
uint64_t simulation_estimate_bytes(const RunInput *input);

/* The input must have passed simulation_check, and outlive the simulation. Only its settings are checked again, since
 * one input may serve for dynamics, minimisation and evaluation. */
saltus_status simulation_create(const RunInput *input, const SimulationOptions *options, Simulation **simulation,
                                saltus_error *error);
void simulation_destroy(Simulation *simulation);

/* For each rank of `options->ranks` but the first. It takes part in that one's simulations, one at a time, until it is
 * dismissed. Of the options, only the ranks, the device, the threads and the requests count. `input` is the first
 * rank's, with its tables, but for nsteps. A blow-up or a report that fails is the first rank's to deal with. Any other
 * failure on any rank raises the alarm, so that this and the first rank's call both fail. With several ranks, an
 * observer has no `before`, and nothing can be previewed, retuned or added. */
saltus_status simulation_follow(const RunInput *input, const SimulationOptions *options, saltus_error *error);
/* For the first rank, once it has no simulation left. NULL is allowed. */
void simulation_dismiss(Ranks *ranks);

/* In ordinary running, lists are built at the first step and at each multiple of this. Where atoms move faster than the
 * input leads one to expect, they are built more often. */
int simulation_list_interval(const Simulation *simulation);

/* Dynamics from state->step to the step for which the observer says REPORT_LAST. With `fresh`, the state is that of a
 * run input, to be constrained first unless `continuation` is set; otherwise it comes from a checkpoint. A blow-up is
 * SALTUS_ERROR_UNSTABLE, with the step and the atom in the message. */
saltus_status simulation_run(Simulation *simulation, const State *state, bool fresh, const Observer *observer,
                             saltus_error *error);

/* The same in two parts. Advancing again goes on after the last step, as if there had been no pause. */
saltus_status simulation_load(Simulation *simulation, const State *state, bool fresh, saltus_error *error);
saltus_status simulation_advance(Simulation *simulation, const Observer *observer, saltus_error *error);
/* Does the next step, of which the observer must say REPORT_LAST, and takes it back. It changes no later bit. */
saltus_status simulation_preview(Simulation *simulation, const Observer *observer, saltus_error *error);
/* Straight after a preview with REPORT_X and REPORT_V: the state that it showed, after any first half of the kick. */
saltus_status simulation_read_previewed(Simulation *simulation, const State **state, saltus_error *error);
/* The state before the next step, and that at the start of the segment that blew up. Each holds until the simulation
 * is used again. */
saltus_status simulation_read_state(Simulation *simulation, const State **state, saltus_error *error);
saltus_status simulation_read_origin(Simulation *simulation, const State **state, saltus_error *error);

/* Takes the modules' part of a state that was just read and then changed, and begins a segment there. */
saltus_status simulation_amend(Simulation *simulation, const State *state, saltus_error *error);

/* Follows a change of the input's ref-t and ensemble-temperature. Load a state afterwards. */
saltus_status simulation_retune(Simulation *simulation, saltus_error *error);

/* Follows that change of the input. After a refusal, change it back and call this again. Load a state afterwards. */
saltus_status simulation_refresh(Simulation *simulation, Change change, saltus_error *error);

/* What a run does to a state before its first step, unless it is a continuation; and the virtual sites are built.
 * `*result` holds until the simulation is used again. Load a state afterwards. */
saltus_status simulation_constrain(Simulation *simulation, const State *state, const State **result,
                                   saltus_error *error);

/* For forces that come from outside the input. */
const System *simulation_system(const Simulation *simulation);
Device *simulation_device(Simulation *simulation);
StepContext simulation_context(const Simulation *simulation);
saltus_status simulation_add_term(Simulation *simulation, const ForceTerm *term, saltus_error *error);
/* After such a term has changed what it launches. */
saltus_status simulation_forget_graphs(Simulation *simulation, saltus_error *error);

/* Minimises from the input's positions. The observer is asked at the end of each step, where REPORT_LAST ends the
 * search, and hears of the accepted ones. */
saltus_status simulation_minimise(Simulation *simulation, const Observer *observer, Minimum *minimum,
                                  saltus_error *error);

/* Potential terms and forces at these positions. `report` holds until the simulation is used again. */
saltus_status simulation_evaluate(Simulation *simulation, const Box *box, const float (*x)[3], Report *report,
                                  saltus_error *error);

/* Tells a method on the host the step of the frame that is evaluated next. */
saltus_status simulation_begin_frame(Simulation *simulation, int64_t step, saltus_error *error);

/* The same at a state's step and with its modules, and with the virtual sites built. Of the observer, only `before`
 * counts. Load a state afterwards. */
saltus_status simulation_evaluate_pose(Simulation *simulation, const State *pose, const Observer *observer,
                                       Report *report, saltus_error *error);

/* For a step that blows up in a preview: its energies and forces with no move, from the velocities as they are and with
 * no virial of the constraints. Load a state afterwards. */
saltus_status simulation_evaluate_step(Simulation *simulation, int64_t step, Report *report, saltus_error *error);

/* After simulation_run: the step of its first fault, or -1; and the box, x and v of the last frame that the observer
 * wanted, also if its step had the fault. `report` holds until the simulation is used again. */
int64_t simulation_faulty_step(Simulation *simulation);
saltus_status simulation_last_frame(Simulation *simulation, Report *report, saltus_error *error);
/* Adds to the message of a blow-up at these positions the term with the largest force, its atoms and the likely cure.
 * `at_start`: they are those of the input, or nearly. */
void simulation_diagnose(const Simulation *simulation, const Box *box, const float (*x)[3], bool at_start,
                         saltus_error *error);

/* Lines for a log: the device and why it was chosen, each term, the lists, the integrator. */
void simulation_describe(const Simulation *simulation, FILE *out);
/* Device memory, the lists' efficiency and, with `profile`, the time of each region since the last reset. */
saltus_status simulation_describe_costs(Simulation *simulation, FILE *out, saltus_error *error);
/* What the user should know of how the force terms have fared. */
saltus_status simulation_summarise(Simulation *simulation, FILE *out, saltus_error *error);
/* Of the time since the last reset, as JSON for Perfetto. Needs the option `timeline`. */
saltus_status simulation_write_timeline(Simulation *simulation, FILE *out, saltus_error *error);
/* May be called from a report. An outside profiler collects from the first reset to the run's end. */
saltus_status simulation_reset_profile(Simulation *simulation, saltus_error *error);
