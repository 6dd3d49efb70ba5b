/* Models as ONNX graphs and as C. Nothing here is collective. */
#ifndef LKS_LAUNCH_EXPORT_H
#define LKS_LAUNCH_EXPORT_H
#include "io/onnx/onnx.h"

/* From TMVA XML or ONNX. The caller frees *out, after a failure too. */
lks_status lks_load_graph(const char *path, lks_scorer_output output, lks_onnx **out, lks_error *err);
/* C also gets a header, with .h in place of the path's ending. */
lks_status lks_export_onnx(const char *model, lks_scorer_output output, const char *path, bool overwrite,
                           lks_error *err);
lks_status lks_export_c(const char *model, lks_scorer_output output, const char *path, bool overwrite, lks_error *err);

/* Feeds each of the model's inputs from the dataset of its name in `data`, and writes each output under its name. */
lks_status lks_predict_whole(const char *model, lks_scorer_output output, const char *data, const char *path,
                             bool overwrite, lks_error *err);

#endif
