/* Prints what an OpenCL device without doubles would get of the program on the standard input. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/opencl/soft_doubles/translate.h"

int main(void) {
  char *text = NULL, *result = NULL;
  size_t room = 0;
  saltus_error error = {.message = "There is no program on the standard input."};
  const bool done =
      getdelim(&text, &room, '\0', stdin) > 0 && soft_doubles_translate(text, &result, &error) == SALTUS_OK;
  fprintf(done ? stdout : stderr, "%s\n", done ? result : error.message);
  free(text);
  free(result);
  return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
