#include "spelling.h"

#include <ctype.h>
#include <string.h>

#include "saltus/kernel.h"

enum { MAX_COMPARED = 32 };

/* Insertions, deletions, substitutions and swaps of neighbours count one each; case does not count. */
static int edit_distance(const char *a, const char *b) {
  const int rows = (int)strnlen(a, MAX_COMPARED);
  const int columns = (int)strnlen(b, MAX_COMPARED);
  int cost[MAX_COMPARED + 1][MAX_COMPARED + 1] = {{0}};
  for (int i = 0; i <= rows; i++) cost[i][0] = i;
  for (int j = 0; j <= columns; j++) cost[0][j] = j;
  for (int i = 1; i <= rows; i++) {
    for (int j = 1; j <= columns; j++) {
      const int differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
      cost[i][j] = min_int(cost[i - 1][j - 1] + differs, min_int(cost[i - 1][j], cost[i][j - 1]) + 1);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = min_int(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[rows][columns];
}

void nearest_consider(Nearest *nearest, const char *typed, const char *candidate) {
  const int distance = edit_distance(typed, candidate);
  if (!nearest->word || distance < nearest->distance) *nearest = (Nearest){candidate, distance};
}
