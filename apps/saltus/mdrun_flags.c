#include "mdrun_flags.h"

#include "base/arena.h"

#define PLACEMENTS "auto|cpu|gpu"
#define HONOURED(flag, of_kind, ...) \
  { .name = (flag), .kind = FLAG_##of_kind, .use = FLAG_HONOURED, __VA_ARGS__ }
#define IGNORED(flag, of_kind) \
  { .name = (flag), .kind = FLAG_##of_kind, .use = FLAG_IGNORED }
#define IGNORED_CHOICE(flag, list) \
  { .name = (flag), .kind = FLAG_CHOICE, .use = FLAG_IGNORED, .choices = (list) }
#define IGNORED_INTEGER(flag, from) \
  { .name = (flag), .kind = FLAG_INTEGER, .use = FLAG_IGNORED, .least = (from) }
#define REFUSED(flag, of_kind, method) \
  { .name = (flag), .kind = FLAG_##of_kind, .use = FLAG_REFUSED, .help = (method) }
#define METHOD_OUTPUT(option, flag, file, on_request, text) \
  [MDRUN_##option] = HONOURED(flag, FILE, .preset = (file), .help = (text), .choices = ".xvg"),

enum { MAX_THREADS = 4096 };

/* A file's `choices` are its extensions: those that Saltus handles, a space, and those that only GROMACS does. */
const Flag mdrun_flags[] = {
    [MDRUN_DEFFNM] = HONOURED("deffnm", TEXT, .help = "the stem of every file that is not named"),
    [MDRUN_S] = HONOURED("s", FILE, .preset = "topol.tpr", .help = "run input", .choices = ".tpr"),
    [MDRUN_CPI] = HONOURED("cpi", FILE, .preset = "state.cpt", .help = "go on from this checkpoint, if it exists",
                           .choices = ".cpt"),
    [MDRUN_RERUN] = HONOURED("rerun", FILE, .preset = "rerun.xtc",
                             .help = "evaluate the frames of an .xtc, .trr, .gro, .pdb or .g96",
                             .choices = ".xtc.trr.gro.g96.pdb .cpt.tng.h5md"),
    [MDRUN_G] = HONOURED("g", FILE, .preset = "md.log", .help = "log", .choices = ".log"),
    [MDRUN_E] = HONOURED("e", FILE, .preset = "ener.edr", .help = "energies", .choices = ".edr"),
    [MDRUN_X] = HONOURED("x", FILE, .preset = "traj_comp.xtc", .help = "compressed trajectory", .choices = ".xtc .tng"),
    [MDRUN_O] = HONOURED("o", FILE, .preset = "traj.trr", .help = "full trajectory", .choices = ".trr .cpt.tng.h5md"),
    [MDRUN_C] = HONOURED("c", FILE, .preset = "confout.gro", .help = "final structure, .gro, .pdb or .g96",
                         .choices = ".gro.pdb.g96.brk.ent .esp"),
    [MDRUN_AWH] = HONOURED("awh", FILE, .preset = "awhinit.xvg", .help = "a first PMF and target for awh-user-data",
                           .choices = ".xvg"),
    [MDRUN_XVG] = HONOURED("xvg", CHOICE, .preset = "xmgrace", .choices = "xmgrace|xmgr|none",
                           .help = "none: only numbers in those files; otherwise xmgrace's header"),
    [MDRUN_CPO] = HONOURED("cpo", FILE, .preset = "state.cpt", .help = "checkpoint", .choices = ".cpt"),
    [MDRUN_TABLEB] =
        HONOURED("tableb", FILES, .help = "tables of bonded terms, which end in _bN.xvg, _aN.xvg or _dN.xvg"),
    [MDRUN_PLUMED] = HONOURED("plumed", FILE, .preset = "plumed.dat", .choices = ".dat",
                              .help = "input for PLUMED, whose kernel PLUMED_KERNEL names"),
    [MDRUN_MULTIDIR] = HONOURED("multidir", FILES, .help = "run a simulation in each of these folders, all at once"),
    [MDRUN_REPLEX] = HONOURED("replex", INTEGER, .help = "steps between replica exchanges among those"),
    [MDRUN_NEX] = HONOURED("nex", INTEGER, .help = "random pairs to try at each exchange; 0: neighbours"),
    [MDRUN_RESEED] = HONOURED("reseed", INTEGER, .preset = "-1", .least = INT64_MIN, .most = INT64_MAX,
                              .help = "seed of the exchanges; -1: the first input's ld-seed"),
    [MDRUN_HREX] = HONOURED("hrex", SWITCH, .help = "let the replicas have different topologies"),
    [MDRUN_V] = HONOURED("v", SWITCH, .help = "show the set-up, progress, speed and finishing time"),
    [MDRUN_STEPOUT] = HONOURED("stepout", INTEGER, .preset = "100", .help = "steps between updates of -v", .least = 1),
    [MDRUN_NSTEPS] = HONOURED("nsteps", INTEGER, .preset = "-2", .least = -2, .most = INT64_MAX,
                              .help = "steps from the start or checkpoint; -1: endless; -2: as in the input"),
    [MDRUN_MAXH] = HONOURED("maxh", REAL, .help = "stop with a checkpoint after 0.99 times this many hours"),
    [MDRUN_CPT] = HONOURED("cpt", REAL, .preset = "15", .help = "minutes between checkpoints; -1: none"),
    [MDRUN_CPNUM] = HONOURED("cpnum", SWITCH, .help = "keep every checkpoint, as NAME_stepN.cpt"),
    [MDRUN_APPEND] =
        HONOURED("append", SWITCH, .preset = "yes", .help = "continue the old outputs; no: write NAME.partNNNN.*"),
    [MDRUN_BACKUP] =
        HONOURED("backup", SWITCH, .preset = "yes", .help = "move old outputs to #NAME.N#, up to GMX_MAXBACKUP or 99"),
    [MDRUN_DEVICE] = HONOURED("device", TEXT, .preset = "auto",
                              .help = "cpu, gpu[:N], cuda[:N], hip[:N] or opencl[:N]; auto is the fastest"),
    [MDRUN_NB] = HONOURED("nb", CHOICE, .preset = "auto", .help = "where the whole run goes", .choices = PLACEMENTS),
    [MDRUN_GPU_ID] = HONOURED("gpu_id", TEXT, .help = "GPUs for one system, or for a machine's ranks and simulations"),
    [MDRUN_NT] = HONOURED("nt", INTEGER, .help = "threads of a process on the CPU; by default its share of all",
                          .most = MAX_THREADS),
    [MDRUN_NTOMP] =
        HONOURED("ntomp", INTEGER, .help = "without -nt: threads for each rank or simulation", .most = MAX_THREADS),
    [MDRUN_NTMPI] =
        HONOURED("ntmpi", INTEGER, .help = "multiplies -ntomp; -dd or mpirun starts ranks", .most = MAX_THREADS),
    [MDRUN_PIN] = HONOURED("pin", CHOICE, .preset = "auto", .choices = "auto|on|off|inherit",
                           .help = "keep each thread on one CPU; auto: if the run has the whole machine"),
    [MDRUN_PINOFFSET] = HONOURED("pinoffset", INTEGER, .help = "allowed CPUs to skip before the first thread"),
    [MDRUN_PINSTRIDE] = HONOURED("pinstride", INTEGER, .help = "CPUs from thread to thread; 0: a core, if they fit"),
    [MDRUN_DD] = HONOURED("dd", VECTOR, .help = "domains along each axis, in this process or as mpirun's ranks"),
    [MDRUN_NPME] = HONOURED("npme", INTEGER, .preset = "-1", .least = -1,
                            .help = "with domains: ranks that do only PME; -1: Saltus chooses"),
    [MDRUN_DLB] = HONOURED("dlb", CHOICE, .preset = "auto", .choices = "auto|no|yes",
                           .help = "with domains: move the domains' borders to balance the work"),
    [MDRUN_TUNEPME] = HONOURED("tunepme", SWITCH, .preset = "yes",
                               .help = "shorten the Coulomb cut-off at the same accuracy; no: the input's Ewald sum"),
    [MDRUN_REPROD] = HONOURED("reprod", SWITCH, .help = "give the same bits on every run, as Saltus always does"),
    [MDRUN_CONFOUT] = HONOURED("confout", SWITCH, .preset = "yes", .help = "write the final structure and checkpoint"),
    [MDRUN_RESETSTEP] = HONOURED("resetstep", INTEGER, .help = "measure the speed from this many steps in", .least = -1,
                                 .most = INT64_MAX),
    [MDRUN_RESETHWAY] =
        HONOURED("resethway", SWITCH, .help = "measure the speed from halfway through the steps or -maxh"),
    [MDRUN_PROFILE] =
        HONOURED("profile", SWITCH, .help = "end the log with the time of each kernel; slower, same bits"),
    [MDRUN_PROFILE_TRACE] =
        HONOURED("profile-trace", TEXT, .help = "write a timeline of the streams to this file, for Perfetto"),
    [MDRUN_AUDIT] =
        HONOURED("audit", SWITCH, .help = "compare the pair list with exact searches; much slower, same bits"),
    [MDRUN_PFORCE] =
        HONOURED("pforce", REAL, .preset = "-1", .help = "show the forces from this size up, in every step"),
    [MDRUN_FALLBACK] =
        HONOURED("fallback", SWITCH, .help = "have GROMACS run what Saltus refuses; or SALTUS_FALLBACK=1"),
    [MDRUN_H] = HONOURED("h", SWITCH, .help = "show this"),
    [MDRUN_VERSION] = HONOURED("version", SWITCH, .help = "show the version"),

    /* How GROMACS spreads and tunes its work. */
    [MDRUN_GPUTASKS] = IGNORED("gputasks", TEXT),
    [MDRUN_GCOM] = IGNORED_INTEGER("gcom", -1),
    IGNORED_CHOICE("pme", PLACEMENTS),
    IGNORED_CHOICE("pmefft", PLACEMENTS),
    IGNORED_CHOICE("bonded", PLACEMENTS),
    IGNORED_CHOICE("update", PLACEMENTS),
    IGNORED_CHOICE("nbfe", PLACEMENTS),
    IGNORED_INTEGER("nstlist", 0),
    IGNORED_INTEGER("ntomp_pme", 0),
    IGNORED_CHOICE("ddorder", "interleave|pp_pme|cartesian"),
    IGNORED("ddcheck", SWITCH),
    IGNORED("ddbondcomm", SWITCH),
    IGNORED("ddcsx", TEXT),
    IGNORED("ddcsy", TEXT),
    IGNORED("ddcsz", TEXT),
    IGNORED("dds", REAL),
    IGNORED("rdd", REAL),
    IGNORED("rcon", REAL),

    /* How GROMACS presents and debugs itself. Saltus always names the atoms of a force that runs away. */
    IGNORED("debug", LEVEL),
    IGNORED("fpexcept", SWITCH),
    IGNORED_INTEGER("nice", -20),
    IGNORED("quiet", SWITCH),
    IGNORED("copyright", SWITCH),
    IGNORED("hidden", SWITCH),

    /* Files that only a method of the run input reads or writes. Such an input is refused. */
    IGNORED("table", FILE),
    IGNORED("tablep", FILE),

    REFUSED("ei", FILE, "essential dynamics"),
    REFUSED("eo", FILE, "essential dynamics"),
    REFUSED("membed", FILE, "embedding in a membrane"),
    REFUSED("mp", FILE, "embedding in a membrane"),
    REFUSED("mn", FILE, "embedding in a membrane"),
    REFUSED("mtx", FILE, "normal modes"),
    REFUSED("ra", FILE, "the angles of single slabs"),
    REFUSED("rs", FILE, "the centres of single slabs"),
    REFUSED("rt", FILE, "the torques of single slabs"),
    REFUSED("swap", FILE, "ion swapping"),
    REFUSED("if", FILE, "interactive MD"),
    REFUSED("imdport", INTEGER, "interactive MD"),
    REFUSED("imdwait", SWITCH, "interactive MD"),
    REFUSED("imdterm", SWITCH, "interactive MD"),
    REFUSED("imdpull", SWITCH, "interactive MD"),
    REFUSED("rerunvsite", SWITCH, "rebuilding virtual sites in a rerun"),

    OUTPUT_ROWS(METHOD_OUTPUT)};

const int mdrun_flag_count = COUNT_OF(mdrun_flags);
_Static_assert(COUNT_OF(mdrun_flags) <= MDRUN_MAX_FLAGS, "raise MDRUN_MAX_FLAGS");
