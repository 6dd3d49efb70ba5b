/* The planner's work between layers: dropout, changes of form, and the sum of gradients where a value has several
 * readers. */
#ifndef LKS_CORE_PORTS_H
#define LKS_CORE_PORTS_H
#include "core/builder.h"

enum { LKS_MOVES = 6 };

/* One operation on the way from a value to its reader, and the one that takes the gradient back. */
typedef struct {
    lks_op back;
    lks_value from;
} lks_move;

/* The way from one value to one reader. */
typedef struct {
    const lks_site *source;
    int64_t size;
    bool source_packed, last_reader;
    lks_set source_set, set; /* what the source's rows are masked by, and what the reader packs its inputs by */
    double dropout;
    int dropout_stream;

    lks_value start; /* as the source left it, but with a gradient that only this port writes */
    lks_move move[LKS_MOVES];
    int move_count;
} lks_port;

/* Returns the source's value as `want`. */
lks_value lks_port_forward(lks_builder *b, lks_port *port, lks_form want);
/* Ports of one source go back from its last reader to its first. */
void lks_port_backward(lks_builder *b, const lks_port *port);

#endif
