/* How every Saltus call reports failure: it returns a status and fills in the caller's saltus_error. */
#ifndef SALTUS_ERROR_H
#define SALTUS_ERROR_H

typedef enum saltus_status {
  SALTUS_OK = 0,
  SALTUS_ERROR_ARGUMENT = 1,    /* the caller passed something invalid */
  SALTUS_ERROR_MEMORY = 2,      /* host or device memory ran out */
  SALTUS_ERROR_FILE = 3,        /* a file could not be opened, read or written */
  SALTUS_ERROR_FORMAT = 4,      /* a file is damaged or of an unknown kind */
  SALTUS_ERROR_UNSUPPORTED = 5, /* the input is valid but asks for something that Saltus cannot do */
  SALTUS_ERROR_DEVICE = 6,      /* a device, its driver or its compiler failed */
  SALTUS_ERROR_UNSTABLE = 7     /* the simulated system blew up */
} saltus_status;

/* Written only on failure. A call accepts NULL in place of one. */
typedef struct saltus_error {
  saltus_status status;
  char message[4092]; /* sentences that a user can act on, with no final newline */
} saltus_error;

/* Returns from the calling function if `call` fails. */
#define SALTUS_TRY(call)                                \
  do {                                                  \
    const saltus_status saltus_tried = (call);          \
    if (saltus_tried != SALTUS_OK) return saltus_tried; \
  } while (0)

#endif
