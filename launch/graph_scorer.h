/* A scorer's steps for an ONNX model. Nothing here is collective. */
#ifndef LKS_LAUNCH_GRAPH_SCORER_H
#define LKS_LAUNCH_GRAPH_SCORER_H
#include "launch/scorer.h"

/* Sets the scorer's routine, and the outline of its model. */
lks_status lks_scorer_load_graph(lks_scorer *scorer, const char *path, const lks_scorer_args *args, lks_error *err);

#endif
