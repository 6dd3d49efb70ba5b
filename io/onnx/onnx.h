/* ONNX files: written from a model, and recorded on a tape to be run or turned into C. Nothing here is collective. */
#ifndef LKS_IO_ONNX_ONNX_H
#define LKS_IO_ONNX_ONNX_H
#include "core/autoencoder.h"
#include "core/tensor/routine.h"

#include <stdio.h>

typedef struct lks_onnx lks_onnx;

/* By its name or its first byte. */
bool lks_onnx_recognise(const char *path);

/* The caller frees *out, after a failure too. Errors name the file. Weights kept in files beside it are read in. */
lks_status lks_onnx_read(const char *path, lks_onnx **out, lks_error *err);
/* The same for bytes in memory, which may name no other file; `name` is for messages. */
lks_status lks_onnx_parse(const void *bytes, size_t size, const char *name, lks_onnx **out, lks_error *err);
/* A graph from raw inputs to that output, with a free first axis. A reconstruction needs lks_chain_find_inverses. */
lks_status lks_onnx_from_model(const lks_model *model, lks_scorer_output output, const char *name, lks_onnx **out,
                               lks_error *err);
/* The caller checks the stream for errors. */
lks_status lks_onnx_print(const lks_onnx *onnx, FILE *out, lks_error *err);
/* Accepts NULL. */
void lks_onnx_free(lks_onnx *onnx);

enum { LKS_FREE_SIZE = -1, LKS_ANY_RANK = -1 };

typedef struct {
    const char *name;
    bool integral;
    int rank;
    int64_t dim[LKS_MAX_RANK];
    const float *values; /* NULL, unless they are known when the graph is recorded */
} lks_onnx_input;

typedef struct {
    const char *name, *producer; /* the first is the file's */
    int64_t opset, nodes, weights;
    const lks_onnx_input *input; /* as declared */
    int input_count;
    lks_pairs metadata;
} lks_onnx_facts;

const lks_onnx_facts *lks_onnx_describe(const lks_onnx *onnx);

/* Records the graph for these inputs, one for each that it declares, and finishes the tape. Those with values do not
 * become the tape's inputs. A tape with no budget gets one in proportion to the file. The caller frees the tape,
 * after a failure too. Errors name the file and the node. */
lks_status lks_onnx_record(const lks_onnx *onnx, const lks_onnx_input *inputs, lks_tape *tape, lks_error *err);

/* Refuses a graph with a free first axis that mixes events. The caller frees the routine, after a failure too. */
lks_status lks_onnx_prepare(const lks_onnx *onnx, lks_tape_runner *runner, lks_routine *routine, lks_error *err);

/* Gives an empty model the names that lockstep recorded, if any: the inputs' as variables, the outputs' as targets. */
lks_status lks_onnx_names(const lks_onnx *onnx, lks_model *model, lks_error *err);
/* Gives an empty model the graph's inputs, and what lockstep recorded of their names and selectors. It has no layers,
 * and counts as a regression whose targets are the values of all outputs. */
lks_status lks_onnx_outline(const lks_onnx *onnx, const lks_routine *routine, lks_model *model, lks_error *err);

#endif
