/* Between the ranks' meshes and the slabs. See forces/ewald/window.h. The last two calls are for all ranks. */
#ifndef SALTUS_FORCES_EWALD_WINDOWS_H
#define SALTUS_FORCES_EWALD_WINDOWS_H

#include "forces/ewald/slab.h"

typedef struct Windows Windows;

/* `slab` must outlive them. */
saltus_status windows_create(const Slab *slab, Windows **windows, saltus_error *error);

/* Finds this step's windows, and moves the charge that was spread in them. */
saltus_status windows_collect_charge(Windows *windows, Queue queue, saltus_error *error);
saltus_status windows_return_potential(const Windows *windows, Queue queue, saltus_error *error);

#endif
