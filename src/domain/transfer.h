/* Sending device memory between ranks. All calls are for all ranks, and return when the sending is done.
 */
#pragma once

#include "device/sharing.h"
#include "system/decomposition.h"

/* A buffer that ends with a message for each rank, one after the other. */
typedef struct MessageBuffer {
  saltus_buffer *buffer;
  Message *messages;
} MessageBuffer;

/* Finds the most direct route between the ranks' devices. SALTUS_HALO_ROUTE may name one. */
saltus_status transfer_open(Decomposition *decomposition, saltus_error *error);
/* Before the devices are closed. A rank that has failed leaves it out.  */
void transfer_close(const Decomposition *decomposition);
/* For the log. */
const char *transfer_route(const Decomposition *decomposition);

/* What this rank has sent to others so far. */
typedef struct Traffic {
  int64_t messages, bytes;
} Traffic;

Traffic transfer_traffic(const Decomposition *decomposition);

/* These two are for this rank alone. Set the messages' `bytes`, and then lay them out. */
saltus_status message_buffer_create(const Decomposition *decomposition, MessageBuffer *packed, saltus_error *error);
saltus_status message_buffer_lay_out(const Decomposition *decomposition, MessageBuffer *packed, saltus_error *error);

/* After the stream's earlier work, and before its later. Only the ranks that have messages for each other wait for each
 * other. */
saltus_status transfer_messages(const Decomposition *decomposition, saltus_stream *stream, const MessageBuffer *from,
                                const MessageBuffer *to, saltus_error *error);

/* Each rank gets the sums of all.  */
saltus_status transfer_sum(const Decomposition *decomposition, saltus_stream *stream, const SumRange *ranges, int count,
                           saltus_error *error);
