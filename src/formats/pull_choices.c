#include "formats/pull_choices.h"

const char *const pull_type_names[] = {"umbrella",    "constraint",       "constant-force",
                                       "flat-bottom", "flat-bottom-high", "external-potential"};
const char *const pull_geometry_names[] = {"distance",           "direction",          "cylinder",
                                           "direction-periodic", "direction-relative", "angle",
                                           "dihedral",           "angle-axis",         "transformation"};
