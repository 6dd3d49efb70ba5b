/* Runs a graph once, on whole datasets. */
#include "core/tensor/tensor.h"
#include "io/data/writer.h"
#include "io/file.h"
#include "kernels/routine_engine.h"
#include "launch/export.h"

typedef struct {
    lks_scope scope;
    const char *data, *path;
    lks_onnx *onnx;
    lks_tape tape;
    hid_t file, dataset, space, type;
    lks_draft draft;
    lks_writer writer;
} whole_run;

static void close_dataset(whole_run *r)
{
    lks_h5_close(&r->type);
    lks_h5_close(&r->space);
    lks_h5_close(&r->dataset);
}

static void settle_shape(whole_run *r, lks_onnx_input *input)
{
    hsize_t dim[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(r->space, dim, nullptr);
    if (rank < 0 || rank > LKS_MAX_RANK || (input->rank != LKS_ANY_RANK && rank != input->rank))
        lks_scope_refuse(&r->scope, "%s: dataset %s has %d axes, but the model takes %s%d", r->data, input->name, rank,
                         input->rank < 0 ? "at most " : "", input->rank < 0 ? LKS_MAX_RANK : input->rank);
    double size = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (input->rank == rank && input->dim[axis] != LKS_FREE_SIZE && (hsize_t)input->dim[axis] != dim[axis])
            lks_scope_refuse(&r->scope, "%s: axis %d of dataset %s has size %llu, but the model takes %lld", r->data,
                             axis, input->name, (unsigned long long)dim[axis], (long long)input->dim[axis]);
        input->dim[axis] = (int64_t)dim[axis];
        size *= (double)dim[axis];
    }
    input->rank = rank;
    if (size > LKS_MAX_TENSOR_VALUES || H5Sget_simple_extent_type(r->space) == H5S_NULL)
        lks_scope_refuse(&r->scope, "%s: dataset %s has no shape, or more than the %d values that --whole takes",
                         r->data, input->name, LKS_MAX_TENSOR_VALUES);
}

static float *read_input(whole_run *r, lks_onnx_input *input)
{
    lks_number number;
    if ((r->dataset = H5Dopen2(r->file, input->name, H5P_DEFAULT)) < 0)
        lks_scope_refuse(&r->scope, "%s has no dataset %s, which is an input of the model", r->data, input->name);
    r->space = H5Dget_space(r->dataset);
    r->type = H5Dget_type(r->dataset);
    if (!lks_h5_number(r->type, &number))
        lks_scope_refuse(&r->scope, "%s: dataset %s does not hold plain numbers", r->data, input->name);
    settle_shape(r, input);
    int64_t count = H5Sget_simple_extent_npoints(r->space), size = lks_number_size(number.kind);
    char *stored = lks_scope_new(&r->scope, count, (size_t)size);
    float *values = lks_scope_floats(&r->scope, count);
    if (H5Dread(r->dataset, r->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored) < 0)
        lks_scope_refuse(&r->scope, "cannot read dataset %s of %s: %s", input->name, r->data, lks_h5_cause().text);
    lks_stride_to_floats(&(lks_stride){number, 0, size, 0, 1, count}, stored, count * size, values, count, 1);
    close_dataset(r);
    return values;
}

/* A name with slashes makes groups. */
static void write_output(whole_run *r, const lks_tape_port *port, const float *values)
{
    hsize_t dim[LKS_MAX_RANK];
    for (int axis = 0; axis < port->tensor.rank; axis++)
        dim[axis] = (hsize_t)port->tensor.dim[axis];
    r->space = H5Screate_simple(port->tensor.rank, dim, nullptr);
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    r->dataset = H5Dcreate2(r->writer.file, port->name, port->tensor.integral ? H5T_NATIVE_INT64 : H5T_NATIVE_FLOAT,
                            r->space, links, H5P_DEFAULT, H5P_DEFAULT);
    bool written = r->dataset > 0 && H5Dwrite(r->dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    lks_status status = written
                            ? LKS_OK
                            : lks_fail(r->scope.err, r->dataset > 0 ? LKS_ERR_RUN : LKS_ERR_INPUT,
                                       "cannot write output %s to %s: %s", port->name, r->path, lks_h5_cause().text);
    lks_h5_close(&links);
    close_dataset(r);
    lks_scope_check(&r->scope, status);
}

/* Integers may decide shapes, so they are known while the graph is recorded. Returns the other inputs. */
static const float **record(whole_run *r)
{
    const lks_onnx_facts *facts = lks_onnx_describe(r->onnx);
    lks_onnx_input *inputs = lks_scope_new(&r->scope, facts->input_count, sizeof *inputs);
    const float **fed = lks_scope_new(&r->scope, facts->input_count, sizeof *fed), **next = fed;
    lks_scope_check(&r->scope, lks_h5_open(r->data, &r->file, r->scope.err));
    for (int i = 0; i < facts->input_count; i++) {
        inputs[i] = facts->input[i];
        *(inputs[i].integral ? &inputs[i].values : next++) = read_input(r, &inputs[i]);
    }
    lks_scope_check(&r->scope, lks_onnx_record(r->onnx, inputs, &r->tape, r->scope.err));
    return fed;
}

static void run(void *context)
{
    whole_run *r = context;
    lks_scope *scope = &r->scope;
    lks_tape_runner *runner;
    lks_scope_check(scope, lks_choose_tape_runner(&runner, scope->err));
    const float **inputs = record(r);
    float **outputs = lks_tape_arrays(scope, r->tape.output, r->tape.output_count);
    lks_scope_check(scope, lks_draft_begin(&r->draft, r->path, scope->err));
    lks_tape_run(&r->tape, runner, inputs, outputs, lks_scope_floats(scope, r->tape.arena));
    lks_scope_check(scope, lks_writer_open(&r->writer, r->draft.temporary, r->path, scope->err));
    for (int i = 0; i < r->tape.output_count; i++)
        write_output(r, &r->tape.output[i], outputs[i]);
}

lks_status lks_predict_whole(const char *model, lks_scorer_output output, const char *data, const char *path,
                             bool overwrite, lks_error *err)
{
    whole_run r = {.data = data, .path = path};
    LKS_TRY(lks_check_out(path, lks_same_file(path, model) || lks_same_file(path, data), overwrite, err));
    lks_status status = lks_load_graph(model, output, &r.onnx, err);
    status = status == LKS_OK ? lks_scope_try(&r.scope, run, &r, err) : status;
    close_dataset(&r);
    lks_h5_close(&r.file);
    status = lks_writer_close(&r.writer, status, err);
    status = status == LKS_OK ? lks_draft_commit(&r.draft, err) : status;
    lks_draft_discard(&r.draft);
    lks_tape_free(&r.tape);
    lks_scope_free(&r.scope);
    lks_onnx_free(r.onnx);
    return status;
}
