/* What it takes to share a device with other devices, processes and libraries, beyond saltus/device.h. */
#pragma once

#include "base/error.h"
#include "device/backend/types.h"
#include "saltus/device.h"

/* With no work on it pending. The buffer keeps its memory if that suffices, and otherwise loses its contents and its
 * mirror. Either way it has room for one float4, even with a size of zero. */
saltus_status buffer_resize(saltus_buffer *buffer, size_t bytes, saltus_error *error);

/* With CUDA, its device address. */
void *buffer_handle(const saltus_buffer *buffer);
/* With CUDA, its CUstream. */
void *stream_handle(const saltus_stream *stream);

/* Around code of others that works on the device's buffers. With CUDA, the first makes the device current on this
 * thread, and the second brings back the context that the first returned. */
void *device_enter(const saltus_device *device);
void device_leave(const saltus_device *device, void *earlier);

/* From now on, kernels on `device` may be given the buffers of `other`, and the streams of each may wait for the
 * other's events, also in a graph. One device at most may reach another, and is closed before it. */
saltus_status device_reach(const saltus_device *device, saltus_device *other, saltus_error *error);

saltus_status buffer_export(const saltus_buffer *buffer, PeerKey *key, saltus_error *error);
/* Enables peer access between the two devices, or fails. */
saltus_status buffer_import(saltus_device *device, const PeerKey *key, size_t bytes, saltus_buffer **buffer,
                            saltus_error *error);

saltus_status fft_create_along(saltus_device *device, const int size[3], FftAxes axes, saltus_fft **fft,
                               saltus_error *error);
