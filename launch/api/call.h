/* What every public function shares. */
#ifndef LKS_LAUNCH_API_CALL_H
#define LKS_LAUNCH_API_CALL_H
#include "core/lockstep.h"
#include "dist/dist.h"

/* This thread's message, which lks_last_error shows. */
lks_error *lks_api_error(void);

#define LKS_NEED(pointer)                                                                                              \
    do {                                                                                                               \
        if (!(pointer))                                                                                                \
            return lks_fail(lks_api_error(), LKS_ERR_INPUT, "%s: `%s` is NULL", __func__, #pointer);                   \
    } while (0)

/* Around work on HDF5 files. Threads take turns at it, unless HDF5 was built for them. */
void lks_api_lock_files(void);
void lks_api_unlock_files(void);

/* Collective. Unconfigured ranks for one job; `ranks` may be NULL. Hand them back with lks_ranks_take_back. */
lks_status lks_ranks_lend(lks_ranks *ranks, lks_dist **out, lks_error *err);
void lks_ranks_take_back(lks_ranks *ranks, lks_dist *dist);
/* Collective. The caller owns *out. */
lks_status lks_ranks_copy(const lks_ranks *ranks, lks_dist **out, lks_error *err);

#endif
