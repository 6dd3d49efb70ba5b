#include "launch/export.h"

#include "io/code/code.h"
#include "io/file.h"
#include "io/xml/xml.h"
#include "kernels/routine_engine.h"

#include <errno.h>
#include <string.h>

lks_status lks_load_graph(const char *path, lks_scorer_output output, lks_onnx **out, lks_error *err)
{
    *out = nullptr;
    if (lks_onnx_recognise(path) && output != LKS_GIVE_SCORES)
        return lks_fail(err, LKS_ERR_INPUT, "--output %s needs an autoencoder's XML; what %s gives was fixed at export",
                        lks_scorer_output_names[output], path);
    if (lks_onnx_recognise(path))
        return lks_onnx_read(path, out, err);
    lks_model model;
    LKS_TRY(lks_xml_read(path, &model, err));
    lks_status status = lks_model_check_output(&model, output, path, err);
    if (status == LKS_OK && output == LKS_GIVE_RECONSTRUCTION)
        status = lks_chain_find_inverses(&model.transforms, err);
    status = status == LKS_OK ? lks_onnx_from_model(&model, output, path, out, err) : status;
    lks_model_free(&model);
    return status;
}

typedef struct {
    lks_onnx *onnx;
    lks_routine routine;
    lks_model names;
    lks_draft draft[2];
} exporter;

static lks_status prepare(exporter *e, lks_error *err)
{
    lks_tape_runner *runner;
    LKS_TRY(lks_choose_tape_runner(&runner, err));
    return lks_onnx_prepare(e->onnx, runner, &e->routine, err);
}

static lks_status finish(exporter *e, lks_status status)
{
    lks_draft_discard(&e->draft[0]);
    lks_draft_discard(&e->draft[1]);
    lks_model_free(&e->names);
    lks_routine_free(&e->routine);
    lks_onnx_free(e->onnx);
    return status;
}

/* Writes the ONNX, the source or the header. */
typedef lks_status printer(const void *what, FILE *file, lks_error *err);

static lks_status fill_draft(lks_draft *draft, const char *path, printer *print, const void *what, lks_error *err)
{
    LKS_TRY(lks_draft_begin(draft, path, err));
    FILE *file = fopen(draft->temporary, "we");
    lks_status status = file ? print(what, file, err) : LKS_OK;
    bool failed = !file || ferror(file);
    if (((file && fclose(file) != 0) || failed) && status == LKS_OK)
        return lks_fail(err, LKS_ERR_RUN, "cannot write %s: %s", path, strerror(errno));
    return status;
}

static lks_status print_onnx(const void *onnx, FILE *file, lks_error *err)
{
    return lks_onnx_print(onnx, file, err);
}

static lks_status print_source(const void *code, FILE *file, lks_error *err)
{
    return lks_code_source(code, file, err);
}

static lks_status print_header(const void *code, FILE *file, lks_error *)
{
    lks_code_header(code, file);
    return LKS_OK;
}

static lks_status write_onnx(exporter *e, const char *model, lks_scorer_output output, const char *path, lks_error *err)
{
    LKS_TRY(lks_load_graph(model, output, &e->onnx, err));
    if (lks_onnx_recognise(model))
        LKS_TRY(prepare(e, err));
    LKS_TRY(fill_draft(e->draft, path, print_onnx, e->onnx, err));
    return lks_draft_commit(e->draft, err);
}

lks_status lks_export_onnx(const char *model, lks_scorer_output output, const char *path, bool overwrite,
                           lks_error *err)
{
    exporter e = {};
    LKS_TRY(lks_check_out(path, lks_same_file(path, model), overwrite, err));
    return finish(&e, write_onnx(&e, model, output, path, err));
}

static lks_status write_c(exporter *e, const char *name, const char *path, const char *header, lks_error *err)
{
    lks_code code = {&e->routine, name, &e->names.variables, &e->names.targets};
    LKS_TRY(prepare(e, err));
    LKS_TRY(lks_onnx_names(e->onnx, &e->names, err));
    LKS_TRY(fill_draft(&e->draft[0], header, print_header, &code, err));
    LKS_TRY(fill_draft(&e->draft[1], path, print_source, &code, err));
    LKS_TRY(lks_draft_commit(&e->draft[0], err));
    return lks_draft_commit(&e->draft[1], err);
}

lks_status lks_export_c(const char *model, lks_scorer_output output, const char *path, bool overwrite, lks_error *err)
{
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path, *dot = strrchr(file, '.');
    if (!dot || dot == file || (dot[1] != 'c' && dot[1] != 'C') || strlen(path) >= PATH_MAX)
        return lks_fail(err, LKS_ERR_INPUT, "--out %.200s must name a source file, such as net.c or net.cpp", path);
    char name[PATH_MAX], header[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", (int)(dot - file), file);
    snprintf(header, sizeof header, "%.*s.h", (int)(dot - path), path);
    LKS_TRY(lks_check_out(path, lks_same_file(path, model), overwrite, err));
    LKS_TRY(lks_check_out(header, lks_same_file(header, model), overwrite, err));
    exporter e = {};
    lks_status status = lks_load_graph(model, output, &e.onnx, err);
    return finish(&e, status == LKS_OK ? write_c(&e, name, path, header, err) : status);
}
