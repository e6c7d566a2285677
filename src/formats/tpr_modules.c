/* The options that a .tpr keeps in a key-value tree: sections of modules, each with its own keys. */
#include <string.h>

#include "formats/tpr_parts.h"
#include "formats/tree.h"

static bool is_named(const TreeNode *node, const char *key) {
  return strcmp(node->key, key) == 0;
}

/* A module counts as active unless it says that it is not. */
static bool is_inactive(const TreeNode *module) {
  const TreeNode *active = tree_child(module, "active");
  const TreeNode *backend = is_named(module, "fmm") ? tree_child(module, "backend") : NULL;
  if (backend) return strcmp(backend->text, "inactive") == 0;
  return active ? active->type == 'b' && active->number == 0 : module->type == 'O' && module->child_count == 0;
}

/* False if the module holds anything but the known numbers. */
static bool read_electric_field(Reader *reader, const TreeNode *module, ElectricField fields[3]) {
  static const char *const axes[] = {"x", "y", "z"};
  static const char *const keys[] = {"E0", "omega", "t0", "sigma"};
  int unknown = module->child_count;
  for (int d = 0; d < 3; d++) {
    const TreeNode *axis = tree_child(module, axes[d]);
    if (!axis) continue;
    double values[COUNT_OF(keys)] = {0};
    unknown += axis->child_count - 1;
    for (size_t k = 0; k < COUNT_OF(keys); k++) {
      const TreeNode *value = tree_child(axis, keys[k]);
      if (!value || (value->type != 'f' && value->type != 'd')) continue;
      values[k] = reader_check(reader, value->number, ANY, "an electric-field value");
      unknown--;
    }
    fields[d] = (ElectricField){values[0], values[1], values[2], values[3]};
  }
  return unknown == 0;
}

static void note_module(Reader *reader, const TreeNode *module, Parameters *parameters) {
  if (is_named(module, "electric-field") ? read_electric_field(reader, module, parameters->electric_field)
                                         : is_inactive(module))
    return;
  parameters->active_modules[parameters->active_module_count++] = module->key;
}

saltus_status tpr_read_modules(const TprFile *file, Parameters *parameters) {
  Reader *reader = file->reader;
  TreeNode root;
  TRY(tree_read(reader, &root));
  size_t most = root.child_count;
  for (int s = 0; s < root.child_count; s++) most += root.children[s].child_count;
  ALLOCATE(reader->arena, parameters->active_modules, most, reader->error);
  for (int s = 0; s < root.child_count; s++) {
    const TreeNode *section = &root.children[s];
    if (is_named(section, "applied-forces") || is_named(section, "fast-multipole-method")) {
      for (int m = 0; m < section->child_count; m++) note_module(reader, &section->children[m], parameters);
    } else {
      note_module(reader, section, parameters);
    }
  }
  /* What grompp worked out for the active modules. */
  if (file->version >= TPR_INTERNAL_PARAMETERS) TRY(tree_read(reader, &root));
  return reader->status;
}
