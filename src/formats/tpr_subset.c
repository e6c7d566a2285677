/* gmx convert-tpr -n makes one molecule, named after the system, of an index group. It cuts down the atoms, terms and
 * exclusions, and leaves the rest as it was for the whole system: the degrees of freedom, the atoms' and methods'
 * groups, the restraints' positions and the terms between molecules. Nothing marks such a file but these leftovers. */
#include <string.h>

#include "formats/method_formats.h"
#include "formats/tpr_parts.h"

bool tpr_excuse_leftover(const TprFile *file) {
  file->subset->found |= file->may_be_subset;
  return file->may_be_subset;
}

int tpr_leftover_atom_count(const TprFile *file, int atom_count) {
  return file->may_be_subset ? MAX_ATOMS : atom_count;
}

saltus_status tpr_settle_leftovers(const TprFile *file, RunInput *input) {
  Topology *topology = &input->topology;
  for (int m = 0; m < METHOD_INPUT_COUNT; m++) {
    if (input->parameters.method_inputs[m] && METHOD_FORMATS[m]->check_subset)
      TRY(METHOD_FORMATS[m]->check_subset(input, file->reader->error));
  }
  for (int type = 0; type < INTERACTION_COUNT; type++) {
    const TermList *list = &topology->intermolecular[type];
    file->subset->found |=
        tpr_any_atom_beyond(list->atoms, (size_t)list->count * interaction_info[type].atom_count, topology->atom_count);
  }
  /* The one molecule has its own copy of those that are left. */
  if (file->subset->found) memset(topology->intermolecular, 0, sizeof topology->intermolecular);
  return SALTUS_OK;
}
