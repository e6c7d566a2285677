/* A method, such as a bias, declares here all that the rest of Saltus must know of it. Checkpoints, roll-back, replica
 * exchange, the output files and `saltus check` go by these declarations. model/method_table.h lists the modules,
 * and CONTRIBUTING.md has an example. */
#pragma once

#include "device/backend/cache.h"
#include "forces/term.h"
#include "formats/edr.h"
#include "methods/host.h"
#include "methods/rules.h"
#include "saltus/saltus.h"

typedef struct ModuleTerm {
  ForceTermCreate *create;
  bool own_stream; /* a chain of small launches, which should not wait for the bonded terms */
} ModuleTerm;

/* An .xvg file's columns are listed by one function, for its legends and for each row. */
typedef struct Columns {
  const RunInput *input;
  Buffer *out;
  int count;
  /* For a row: */
  const char *format;
  double time;
  const double *readings; /* the module's own */
  const double *terms;    /* by InteractionType, if the file needs energies */
  const Box *box;         /* likewise */
} Columns;

/* The rest is a format for the legend, and its values. */
#define COLUMN(columns, value, ...)                                         \
  do {                                                                      \
    if ((columns)->format) {                                                \
      buffer_printf((columns)->out, (columns)->format, (double)(value));    \
    } else {                                                                \
      buffer_printf((columns)->out, "@ s%d legend \"", (columns)->count++); \
      buffer_printf((columns)->out, __VA_ARGS__);                           \
      buffer_printf((columns)->out, "\"\n");                                \
    }                                                                       \
  } while (0)

/* Rows that go into the energy file's frames. Checkpoints have a place for those of one series. */
typedef struct SampledSeries {
  bool (*is_chosen)(const Parameters *parameters); /* in place of the .xvg file */
  int (*width)(const Parameters *parameters);
  double (*value)(const Columns *row, int column);
  /* For each frame. Sets the samples' count to 0, unless they must wait for the next. */
  saltus_status (*write)(const Parameters *parameters, Samples *samples, EnergyBlocks *out, saltus_error *error);
} SampledSeries;

/* An .xvg file that grows by a row now and then. */
typedef struct Series {
  saltus_run_option option; /* that of its OUTPUT in the table of methods; with 0 it is named after the log */
  const char *suffix;       /* tells it from other files of the same name */
  bool keeps_name;          /* those others give way */
  bool on_request;          /* it is written only if it was given a name */
  bool needs_energies;
  const char *title, *quantity, *format;
  const char *abscissa;                                      /* NULL for the time */
  int (*interval)(const Parameters *parameters, bool rerun); /* in steps; 0 for no file */
  void (*list)(Columns *columns);
  void (*write_subtitle)(const Parameters *parameters, Buffer *out); /* may be NULL */
  /* Whether a row is made from the mean of the readings of all steps since the last. May be NULL. */
  bool (*is_averaged)(const Parameters *parameters);
  const char *averaged_title;
  const SampledSeries *sampled; /* may be NULL */
} Series;

/* Takes a row of the module's `files`. */
typedef struct Rows {
  void *self;
  saltus_status (*add)(void *self, int file, double abscissa, const double *readings, saltus_error *error);
} Rows;

/* What a method does with the frames of -rerun, in place of their energies. The run then writes only its files. */
typedef struct FrameAnalysis {
  int (*atom_count)(const RunInput *input); /* of a frame */
  saltus_status (*create)(const System *system, Device *device, void **self, saltus_error *error);
  saltus_status (*take)(void *self, double time, const Box *box, const float (*x)[3], const Rows *rows,
                        saltus_error *error);
  saltus_status (*conclude)(void *self, const Rows *rows, Buffer *summary, saltus_error *error);
} FrameAnalysis;

/* Something in which replicas may not differ: a field of Parameters, or what a function adds to a digest. */
typedef struct SharedSetting {
  const char *name;
  Hash (*add)(Hash hash, const RunInput *input);
  size_t offset, size;
} SharedSetting;

#define SHARED_FIELD(name, field) \
  { name, NULL, offsetof(Parameters, field), sizeof((Parameters *)NULL)->field }
#define SHARED_DIGEST(name, add) \
  { name, add, 0, 0 }
#define HASH_ADD(hash, value) hash_add(hash, &(value), sizeof(value))

/* Files that mdrun's flags name, and that a module reads if its input says so. */
typedef struct MethodFiles {
  const char *awh;
} MethodFiles;

/* Numbers of a module's state that the simulations of -multidir add up: see multisim/walkers.h. */
typedef struct WalkersPart {
  Hash digest;   /* of what those of a group must have in common */
  int64_t group; /* those with the same positive one share it */
  int first, count;
} WalkersPart;

/* Numbers of a module's input that a program may set between steps. Its terms then get CHANGE_MODULE. */
typedef struct ModuleSetting {
  saltus_force_parameter parameter;
  const char *name;
  size_t (*size)(const RunInput *input);
  void (*read)(const RunInput *input, double time, double *values);
  /* `old` are the present values. */
  saltus_status (*check)(const RunInput *input, const double *old, const double *values, saltus_error *error);
  void (*write)(RunInput *input, double time, const double *values);
} ModuleSetting;

enum { MAX_MODULE_TERMS = 4, MAX_MODULE_FILES = 2 };

/* Only the first two are needed. For an input that it turns down, only its refusals and `shared` are used. */
typedef struct Module {
  const char *name; /* in messages */
  bool (*is_on)(const RunInput *input);
  ModuleTerm terms[MAX_MODULE_TERMS];
  HostMethodOpen *open_host; /* for a method on the host, of which a run may have one */
  bool spans_ranks;          /* its terms work on each rank's share */
  /* Or the first rank computes its terms alone, which then name atoms by number, and may have no hook but `compute` and
   * an `after_move` that touches no atom. This marks all those whose positions or forces they use. */
  saltus_status (*mark_atoms)(const System *system, bool *is_used, Arena *scratch, saltus_error *error);
  bool is_bias; /* it adds forces that are not the topology's */
  /* What it needs of a step of dynamics: STEP_ bits, and for work that only some steps have, ModuleSlots.step_flag,
   * which is `own`, and the bit after it. */
  int (*step_flags)(const Parameters *parameters, int64_t step, int own);

  /* Completes an input that was not refused, from files of its own and by whether it is run with others. */
  saltus_status (*complete_input)(RunInput *input, const MethodFiles *names, bool in_ensemble, Arena *arena,
                                  saltus_error *error);

  /* Doubles on the device that one step leaves for the next, zero in a fresh run. A checkpoint takes them after its
   * step's `compute`, which a run that cannot replay does again: change them there only in a way that bears
   * repeating, and otherwise in `after_move`. Raise the version when their meaning changes. */
  struct {
    const char *name;
    int version;
    int (*count)(const RunInput *input);
    /* Checks a checkpoint's, or converts an earlier version. May be NULL. */
    saltus_status (*restore)(const RunInput *input, ModuleState *state, saltus_error *error);
    /* Adapts them when a program replaces the positions. May be NULL. */
    void (*follow)(const RunInput *input, const float (*from)[3], const float (*to)[3], double *values);
  } state;

  const ModuleSetting *setting;

  /* Its own term of the potential, and which of GROMACS's terms it brings into the energy file. */
  const char *energy_name;
  bool (*has_energy)(const Parameters *parameters, InteractionType type);

  /* Numbers that its kernels leave for the host. In a step with energies, `finish` completes them and the `terms`. */
  int (*reading_count)(const RunInput *input);
  void (*finish)(const Parameters *parameters, int64_t step, double *terms, double *readings);
  /* From those: the energy in another lambda state, less this one's; or NaN. */
  double (*foreign_energy)(const Parameters *parameters, const double *readings, int lambda_state);

  Series files[MAX_MODULE_FILES];
  const FrameAnalysis *analysis;
  /* Output from its state, as that is after the forces of each step that `is_due`. Only a step with an energy frame
   * keeps the blocks. */
  struct {
    bool (*is_due)(const Parameters *parameters, int64_t step, bool last);
    saltus_status (*write)(const RunInput *input, int64_t step, const double *state, EnergyBlocks *blocks, Buffer *log,
                           saltus_error *error);
  } history;
  /* Lines for the log on what has just happened, if anything, from the readings of a step with energies. */
  void (*write_news)(const Parameters *parameters, int64_t step, const double *readings, Buffer *log);
  /* Blocks of the energy file, from the readings of every `interval` steps, or with 0 of none. A step for which the
   * file takes no energies gets a frame of blocks alone. */
  struct {
    int (*interval)(const Parameters *parameters);
    void (*write)(const RunInput *input, const double *readings, EnergyBlocks *out);
  } blocks;

  /* Its refusals, which are also its rows of the support page; and the options that it honours, for that page. */
  void (*visit_rules)(const RunInput *input, bool evaluate_only, const RuleVisitor *visitor);
  const char *options;
  struct {
    const char *options, *reason;
  } without_effect;
  const char *ensemble_limit; /* the words with which -multidir refuses it, or NULL */
  /* Refusals that name an atom. Needs no device. */
  saltus_status (*check_atoms)(const RunInput *input, const FlatAtoms *atoms, Arena *scratch, saltus_error *error);
  const char *atom_groups; /* those that gmx convert-tpr -n does not renumber */
  struct {
    const char *what, *cure;
  } fault;

  struct {
    int64_t (*interval)(const Parameters *parameters); /* 0 if it shares nothing */
    int (*part_count)(const Parameters *parameters);
    /* It may first complete the numbers in `state`, which is NULL before the run. */
    WalkersPart (*part)(const RunInput *input, int index, double *state);
    const char *part_name, *condition; /* a sentence: what simulations need for equal intervals and counts */
  } walkers;

  /* For replica exchange: what keeps a run from equilibrium, always or if `disturbs` says so; and a list that ends with
   * {0}. */
  const char *disturbance;
  bool (*disturbs)(const Parameters *parameters);
  const SharedSetting *shared;
} Module;
