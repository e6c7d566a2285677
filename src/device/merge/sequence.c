#include "device/merge/sequence.h"

#include <string.h>

/* Whether another of the commands that are known to be done follows that stream's. */
static bool is_implied(const Sequence *sequence, const Progress *progress, int stream) {
  for (int other = 0; other < MAX_CAPTURED_STREAMS; other++) {
    if (progress->commands[other] > 0 &&
        sequence->entries[progress->commands[other] - 1].progress->commands[stream] == progress->commands[stream])
      return true;
  }
  return false;
}

static saltus_status append(Sequence *sequence, Recorded *recorded, const ByteKernels *kernels, Arena *arena,
                            saltus_error *error) {
  const Progress *progress = &recorded->progress;
  Entry *entry = &sequence->entries[sequence->count++];
  *entry = (Entry){.priority = recorded->priority, .mark = recorded->mark, .progress = progress};
  int after[MAX_CAPTURED_STREAMS];
  for (int stream = 0; stream < MAX_CAPTURED_STREAMS; stream++) {
    if (progress->commands[stream] > 0 && !is_implied(sequence, progress, stream))
      after[entry->after_count++] = progress->commands[stream] - 1;
  }
  ALLOCATE_UNSET(arena, entry->after, entry->after_count, error);
  memcpy(entry->after, after, (size_t)entry->after_count * sizeof *after);
  return command_as_launch(kernels, &recorded->command, &entry->launch, error);
}

static Hash add_entry(Hash hash, const Entry *entry) {
  const Launch *launch = &entry->launch;
  const saltus_kernel_source *source = launch->kernel->source;
  const int32_t numbers[] = {(int32_t)launch->config.blocks,
                             launch->config.block_size,
                             (int32_t)launch->config.shared_bytes,
                             entry->priority,
                             entry->mark,
                             entry->after_count};
  hash = hash_add(hash, &launch->kernel->identity, sizeof launch->kernel->identity);
  hash = hash_add(hash, numbers, sizeof numbers);
  hash = hash_add(hash, entry->after, (size_t)entry->after_count * sizeof *entry->after);
  for (int i = 0; i < source->parameter_count; i++)
    hash = hash_add(hash, launch->arguments[i], source->parameters[i].size);
  return hash;
}

saltus_status sequence_create(saltus_graph *graph, const ByteKernels *kernels, saltus_error *error) {
  NEW(&graph->arena, Sequence, sequence, 1, error);
  ALLOCATE_UNSET(&graph->arena, sequence->entries, graph->command_count, error);
  for (Recorded *recorded = graph->first; recorded; recorded = recorded->next)
    TRY(append(sequence, recorded, kernels, &graph->arena, error));
  Entry *entries = sequence->entries;
  sequence->digest = hash_start();
  for (int e = sequence->count - 1; e >= 0; e--) {
    if (e + 1 < sequence->count && entries[e + 1].mark == entries[e].mark) entries[e].left = entries[e + 1].left + 1;
    sequence->digest = add_entry(sequence->digest, &entries[e]);
  }
  graph->sequence = sequence;
  return SALTUS_OK;
}

/* How far the merging has come in one sequence. */
typedef struct Cursor {
  const Entry *entries;
  int next, count;
  int *node_of_entry;
} Cursor;

static const Entry *next_entry(const Cursor *cursor) {
  return cursor->next < cursor->count ? &cursor->entries[cursor->next] : NULL;
}

/* The one that is furthest behind. So a sequence does its extra commands while the others wait at the common ones. */
static const Entry *most_urgent(const Cursor *cursors, int count) {
  const Entry *best = NULL;
  for (int s = 0; s < count; s++) {
    const Entry *entry = next_entry(&cursors[s]);
    if (entry && (!best || entry->mark < best->mark || (entry->mark == best->mark && entry->left > best->left)))
      best = entry;
  }
  return best;
}

static bool can_merge(const Entry *a, const Entry *b) {
  const saltus_kernel *kernel = a->launch.kernel;
  const int block_size = a->launch.config.block_size;
  return a->mark == b->mark && kernel->identity == b->launch.kernel->identity &&
         block_size == b->launch.config.block_size && block_size <= kernel->merged.max_block;
}

static void add_to_node(Cursor *cursor, Node *nodes, int index) {
  Node *node = &nodes[index];
  const Entry *entry = next_entry(cursor);
  node->launches[node->count++] = &entry->launch;
  for (int a = 0; a < entry->after_count; a++) {
    const int earlier = cursor->node_of_entry[entry->after[a]];
    int known = 0;
    while (known < node->after_count && node->after[known] != earlier) known++;
    if (known == node->after_count) node->after[node->after_count++] = earlier;
  }
  cursor->node_of_entry[cursor->next++] = index;
}

saltus_status sequences_merge(const Sequence *const *sequences, int count, Arena *arena, Node **nodes, int *node_count,
                              saltus_error *error) {
  Cursor cursors[MAX_MERGED];
  size_t entries = 0, edges = 0;
  for (int s = 0; s < count; s++) {
    cursors[s] = (Cursor){.entries = sequences[s]->entries, .count = sequences[s]->count};
    ALLOCATE(arena, cursors[s].node_of_entry, cursors[s].count, error);
    entries += (size_t)cursors[s].count;
    for (int e = 0; e < cursors[s].count; e++) edges += (size_t)cursors[s].entries[e].after_count;
  }
  NEW(arena, int, after, edges, error);
  ALLOCATE_UNSET(arena, *nodes, entries, error);
  *node_count = 0;
  for (const Entry *urgent = NULL; (urgent = most_urgent(cursors, count)); ++*node_count) {
    Node *node = &(*nodes)[*node_count];
    *node = (Node){.priority = urgent->priority, .after = after};
    int room = urgent->launch.kernel->merged.max_launches - 1;
    for (Cursor *cursor = cursors; cursor < cursors + count; cursor++) {
      const Entry *entry = next_entry(cursor);
      if (entry == urgent || (entry && can_merge(urgent, entry) && room-- > 0))
        add_to_node(cursor, *nodes, *node_count);
    }
    after += node->after_count;
  }
  return SALTUS_OK;
}
