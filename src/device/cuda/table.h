/* The merged form of a program's kernels, which does several launches in one. Its only parameter is a table with a row
 * for each, chosen by the second index of the block: that launch's number of blocks, and then its arguments.
 *
 * Both forms must round alike. Compiled from C twice, they would fuse other products with their sums. So the merged
 * form is made from the plain one's PTX, in which only the reading of the parameters changes. */
#pragma once

#include "device/backend/backend.h"
#include "device/cuda/nvrtc.h"

enum { MAX_TABLE_BYTES = 4096 }; /* what every driver allows for a kernel's parameters */

typedef struct TableLayout {
  size_t offsets[SALTUS_MAX_PARAMETERS], row_bytes;
  int rows;
} TableLayout;

TableLayout table_layout(const saltus_kernel_source *kernel);

/* `table` has MAX_TABLE_BYTES. */
void table_fill(const Node *node, char *table);

/* Whether this compiler makes machine code that table_rounds_alike can read. */
bool table_is_possible(const Nvrtc *nvrtc);

/* From the result of program_text(). The caller frees `image->bytes`. */
saltus_status table_compile(const Nvrtc *nvrtc, const saltus_program_source *source, const char *text, Blob *image,
                            saltus_error *error);

/* The assembler fuses some more products, and not always the same ones. This tells whether it has fused as many in
 * both cubins' forms of the kernel. */
bool table_rounds_alike(Blob plain, Blob merged, const char *kernel);
