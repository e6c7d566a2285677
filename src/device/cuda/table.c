#include "device/cuda/table.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_ALIGNMENT = 16 };

static size_t round_up(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

TableLayout table_layout(const saltus_kernel_source *kernel) {
  TableLayout layout = {0};
  size_t end = sizeof(uint32_t);
  for (int i = 0; i < kernel->parameter_count; i++) {
    const saltus_parameter *parameter = &kernel->parameters[i];
    layout.offsets[i] = round_up(end, parameter->kind == SALTUS_ARGUMENT_STRUCT ? ROW_ALIGNMENT : parameter->size);
    end = layout.offsets[i] + parameter->size;
  }
  layout.row_bytes = round_up(end, ROW_ALIGNMENT);
  const size_t rows = MAX_TABLE_BYTES / layout.row_bytes;
  layout.rows = rows < MAX_MERGED ? (int)rows : MAX_MERGED;
  return layout;
}

void table_fill(const Node *node, char *table) {
  const saltus_kernel_source *kernel = node->launches[0]->kernel->source;
  const TableLayout layout = table_layout(kernel);
  memset(table, 0, layout.row_bytes * (size_t)layout.rows);
  for (int n = 0; n < node->count; n++) {
    char *row = table + layout.row_bytes * (size_t)n;
    const uint32_t blocks = (uint32_t)node->launches[n]->config.blocks;
    memcpy(row, &blocks, sizeof blocks);
    for (int i = 0; i < kernel->parameter_count; i++)
      memcpy(row + layout.offsets[i], node->launches[n]->arguments[i], kernel->parameters[i].size);
  }
}

bool table_is_possible(const Nvrtc *nvrtc) {
  return !*nvrtc->amd_architecture && !nvrtc->ptx && nvrtc->architecture >= 70;
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* Where the rewriting of a module's PTX stands. */
typedef struct Rewriter {
  FILE *out;
  const saltus_kernel_source *kernel; /* whose entry this is, or NULL */
  TableLayout layout;
  char parameter[256]; /* how the name of each starts */
  bool in_body;
} Rewriter;

static void begin_entry(Rewriter *self, const saltus_program_source *source, const char *name) {
  const size_t length = strcspn(name, "(");
  self->kernel = NULL;
  self->in_body = false;
  for (int k = 0; k < source->kernel_count; k++) {
    if (strlen(source->kernels[k]->name) == length && starts_with(name, source->kernels[k]->name))
      self->kernel = source->kernels[k];
  }
  if (!self->kernel) return;
  self->layout = table_layout(self->kernel);
  (void)snprintf(self->parameter, sizeof self->parameter, "%s_param_", self->kernel->name);
  fprintf(self->out, ".param .align %d .b8 saltus_table[%zu]\n", ROW_ALIGNMENT,
          self->layout.row_bytes * (size_t)self->layout.rows);
}

static void begin_body(Rewriter *self) {
  self->in_body = true;
  fprintf(self->out,
          ".reg .b64 %%saltus_row;\n.reg .b32 %%saltus_index, %%saltus_blocks;\n.reg .pred %%saltus_idle;\n"
          "mov.b64 %%saltus_row, saltus_table;\nmov.u32 %%saltus_index, %%ctaid.y;\n"
          "mad.wide.u32 %%saltus_row, %%saltus_index, %zu, %%saltus_row;\n"
          "ld.param.u32 %%saltus_blocks, [%%saltus_row];\nmov.u32 %%saltus_index, %%ctaid.x;\n"
          "setp.ge.u32 %%saltus_idle, %%saltus_index, %%saltus_blocks;\n@%%saltus_idle ret;\n",
          self->layout.row_bytes);
}

/* A parameter is loaded as [name] or [name+offset], or a mov takes its address. Any other use is left as it is, and
 * fails to compile. */
static void rewrite_instruction(const Rewriter *self, const char *line) {
  static const char grid_size[] = "%nctaid.x";
  const char *grid = strstr(line, grid_size), *name = strstr(line, self->parameter);
  char *rest = NULL;
  const unsigned long index = name ? strtoul(name + strlen(self->parameter), &rest, 10) : SALTUS_MAX_PARAMETERS;
  if (grid) {
    fprintf(self->out, "%.*s%%saltus_blocks%s\n", (int)(grid - line), line, grid + strlen(grid_size));
  } else if (index < SALTUS_MAX_PARAMETERS && starts_with(line, "ld.param")) {
    const size_t within = *rest == '+' ? strtoul(rest + 1, &rest, 10) : 0;
    fprintf(self->out, "%.*s%%saltus_row+%zu%s\n", (int)(name - line), line, self->layout.offsets[index] + within,
            rest);
  } else if (index < SALTUS_MAX_PARAMETERS && starts_with(line, "mov.")) {
    const char *target = strchr(line, '%');
    fprintf(self->out, "add.u64 %.*s%%saltus_row, %zu%s\n", (int)(name - target), target, self->layout.offsets[index],
            rest);
  } else {
    fprintf(self->out, "%s\n", line);
  }
}

/* Drops the module's head, and its line numbers, whose tables are at its end. */
static void rewrite_module(const saltus_program_source *source, char *ptx, FILE *out) {
  static const char entry[] = ".visible .entry ";
  Rewriter self = {.out = out};
  char *unread = NULL;
  for (const char *whole = strtok_r(ptx, "\n", &unread); whole; whole = strtok_r(NULL, "\n", &unread)) {
    const char *line = whole + strspn(whole, " \t");
    if (starts_with(line, ".file")) return;
    if (starts_with(line, ".loc\t") || starts_with(line, ".loc ") || starts_with(line, "//") ||
        starts_with(line, ".version") || starts_with(line, ".target") || starts_with(line, ".address_size"))
      continue;
    if (self.kernel && self.in_body) {
      rewrite_instruction(&self, line);
    } else if (!self.kernel || !starts_with(line, ".param")) {
      fprintf(out, "%s\n", line);
    }
    if (starts_with(line, entry)) begin_entry(&self, source, line + strlen(entry));
    if (self.kernel && !self.in_body && *line == '{') begin_body(&self);
  }
}

/* The same assembler must make both forms, and NVRTC's takes PTX only as inline assembly within a function. So that
 * assembly ends one empty kernel, has the module, and begins another. */
saltus_status table_compile(const Nvrtc *nvrtc, const saltus_program_source *source, const char *text, Blob *image,
                            saltus_error *error) {
  Nvrtc to_ptx = *nvrtc;
  to_ptx.ptx = true;
  Blob ptx = {0}, wrapped = {0};
  TRY(nvrtc_compile(&to_ptx, text, &ptx, error));
  FILE *out = open_memstream(&wrapped.bytes, &wrapped.size);
  bool is_written = out != NULL;
  if (out) {
    if (nvrtc_is_always_merged(text)) fputs(ALWAYS_MERGED_LINE, out);
    fputs("extern \"C\" __global__ void saltus_first() { asm volatile(R\"ptx(ret;\n}\n", out);
    rewrite_module(source, ptx.bytes, out);
    fputs(".visible .entry saltus_last()\n{)ptx\"); }\n", out);
    is_written = !ferror(out);
    is_written &= fclose(out) == 0;
  }
  free(ptx.bytes);
  const saltus_status status = is_written ? nvrtc_compile(nvrtc, wrapped.bytes, image, error)
                                          : FAIL(error, SALTUS_ERROR_MEMORY, "Out of memory.");
  free(wrapped.bytes);
  return status;
}

/* The kernel's machine code, or nothing. */
static Blob find_code(Blob cubin, const char *kernel) {
  static const char prefix[] = ".text.";
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)cubin.bytes;
  if (cubin.size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return (Blob){0};
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(cubin.bytes + header->e_shoff);
  for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
    const char *name = cubin.bytes + sections[header->e_shstrndx].sh_offset + section->sh_name;
    if (starts_with(name, prefix) && strcmp(name + strlen(prefix), kernel) == 0)
      return (Blob){cubin.bytes + section->sh_offset, section->sh_size};
  }
  return (Blob){0};
}

/* Since compute capability 7.0, an instruction has 16 bytes, and its operation is in the lowest 9 bits. */
static int count_operations(Blob code, int operation) {
  int count = 0;
  for (size_t at = 0; at + 16 <= code.size; at += 16)
    count += ((uint8_t)code.bytes[at] | (code.bytes[at + 1] & 1) << 8) == operation;
  return count;
}

static bool have_as_many(Blob a, Blob b, int operation) {
  return count_operations(a, operation) == count_operations(b, operation);
}

/* Fusing takes an addition and most often a product away. The assembler may also repeat one kind, to save a register.
 */
bool table_rounds_alike(Blob plain, Blob merged, const char *kernel) {
  static const struct { int add, multiply, fused; } precisions[] = {{0x21, 0x20, 0x23}, {0x29, 0x28, 0x2b}};
  const Blob a = find_code(plain, kernel), b = find_code(merged, kernel);
  bool alike = a.size > 0 && b.size > 0;
  for (int p = 0; p < 2; p++) {
    alike &= have_as_many(a, b, precisions[p].add) &&
             (have_as_many(a, b, precisions[p].multiply) || have_as_many(a, b, precisions[p].fused));
  }
  return alike;
}
