/* Reads and writes the protobuf message, and finds what it says of itself. */
#include "io/file.h"

#include "core/util.h"
#include "io/onnx/message.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OLDEST_OPSET = 7, NEWEST_OPSET = 25, MOST_INPUTS = 1024, MOST_METADATA = 4096, LARGEST_FILE = INT32_MAX };

bool lks_onnx_recognise(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".onnx") == 0)
        return true;
    char first = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) {
        lks_read_at(descriptor, &first, 1, 0);
        close(descriptor);
    }
    return first == 8; /* the tag of ir_version */
}

static lks_onnx_input declared_input(lks_scope *scope, const Onnx__ValueInfoProto *info)
{
    lks_onnx_input input = {.name = lks_onnx_text(info->name), .rank = LKS_ANY_RANK};
    if (!info->type || info->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE || !info->type->tensor_type)
        lks_scope_refuse(scope, "input %s is not a tensor", input.name);
    const Onnx__TypeProto__Tensor *tensor = info->type->tensor_type;
    int type = tensor->elem_type;
    input.integral = type != LKS_ONNX_TYPE(FLOAT);
    if (type < LKS_ONNX_TYPE(FLOAT) || type > LKS_ONNX_TYPE(BOOL) || type == LKS_ONNX_TYPE(STRING))
        lks_scope_refuse(scope, "input %s has ONNX type %d; only float32, integers and booleans are supported",
                         input.name, type);
    if (!tensor->shape)
        return input;
    if (tensor->shape->n_dim > LKS_MAX_RANK)
        lks_scope_refuse(scope, "input %s has more than %d axes", input.name, LKS_MAX_RANK);
    for (input.rank = 0; input.rank < (int)tensor->shape->n_dim; input.rank++) {
        const Onnx__TensorShapeProto__Dimension *dim = tensor->shape->dim[input.rank];
        bool fixed = dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE && dim->dim_value >= 0;
        input.dim[input.rank] = fixed ? dim->dim_value : LKS_FREE_SIZE;
    }
    return input;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Older files list their weights as inputs too. */
static void find_inputs(lks_onnx *onnx)
{
    const Onnx__GraphProto *graph = onnx->model->graph;
    const char **weights = lks_scope_new(&onnx->scope, (int64_t)graph->n_initializer, sizeof *weights);
    for (size_t i = 0; i < graph->n_initializer; i++) {
        double size = 1;
        for (size_t axis = 0; axis < graph->initializer[i]->n_dims; axis++)
            size *= (double)graph->initializer[i]->dims[axis];
        onnx->facts.weights += size > 0 && size <= LKS_MAX_TENSOR_VALUES ? (int64_t)size : 0;
        weights[i] = lks_onnx_text(graph->initializer[i]->name);
    }
    qsort(weights, graph->n_initializer, sizeof *weights, by_text);
    lks_onnx_input *inputs = lks_scope_new(&onnx->scope, lks_min((int64_t)graph->n_input, MOST_INPUTS), sizeof *inputs);
    for (size_t i = 0; i < graph->n_input; i++) {
        const char *name = lks_onnx_text(graph->input[i]->name);
        if (bsearch(&name, weights, graph->n_initializer, sizeof *weights, by_text))
            continue;
        if (onnx->facts.input_count == MOST_INPUTS)
            lks_scope_refuse(&onnx->scope, "it has more than %d inputs", MOST_INPUTS);
        inputs[onnx->facts.input_count++] = declared_input(&onnx->scope, graph->input[i]);
    }
    onnx->facts.input = inputs;
}

static void find_facts(lks_onnx *onnx)
{
    const Onnx__ModelProto *model = onnx->model;
    lks_onnx_facts *facts = &onnx->facts;
    if (!model->graph || model->graph->n_output == 0)
        lks_scope_refuse(&onnx->scope, "it holds no ONNX graph with an output");
    for (size_t i = 0; i < model->n_opset_import; i++) {
        const char *domain = lks_onnx_text(model->opset_import[i]->domain);
        if (!*domain || strcmp(domain, "ai.onnx") == 0)
            facts->opset = model->opset_import[i]->version;
    }
    if (facts->opset < OLDEST_OPSET || facts->opset > NEWEST_OPSET)
        lks_scope_refuse(&onnx->scope, "it uses opset %" PRId64 "; export it with one from %d to %d", facts->opset,
                         OLDEST_OPSET, NEWEST_OPSET);
    if (model->n_metadata_props > MOST_METADATA)
        lks_scope_refuse(&onnx->scope, "it has more than %d entries of metadata", MOST_METADATA);
    for (size_t i = 0; i < model->n_metadata_props; i++)
        lks_scope_check(&onnx->scope, lks_pairs_set(&facts->metadata, lks_onnx_text(model->metadata_props[i]->key),
                                                    lks_onnx_text(model->metadata_props[i]->value), onnx->scope.err));
    facts->producer = lks_scope_print(&onnx->scope, "%s %s", lks_onnx_text(model->producer_name),
                                      lks_onnx_text(model->producer_version));
    facts->nodes = (int64_t)model->graph->n_node;
    onnx->bytes = (int64_t)onnx__model_proto__get_packed_size(model);
    find_inputs(onnx);
}

typedef struct {
    lks_onnx *onnx;
    const char *name;
    void (*fill)(lks_onnx *onnx, const void *context);
    const void *context;
} creation;

static void create(void *context)
{
    const creation *c = context;
    c->onnx->facts.name = lks_scope_print(&c->onnx->scope, "%s", c->name);
    c->fill(c->onnx, c->context);
    find_facts(c->onnx);
}

lks_status lks_onnx_create(const char *name, void (*fill)(lks_onnx *onnx, const void *context), const void *context,
                           lks_onnx **out, lks_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out)
        return lks_out_of_memory(err);
    lks_status status = lks_scope_try(&(*out)->scope, create, &(creation){*out, name, fill, context}, err);
    if (status != LKS_OK)
        lks_error_prefix(err, "%s", name);
    return status;
}

typedef struct {
    lks_scope *scope;
    uintptr_t first_frame;
} unpacking;

/* protobuf-c recurses as deep as the file nests, and allocates at each level: here alone can that be stopped. */
static void *allocate(void *context, size_t size)
{
    enum { MOST_STACK = 256 << 10 };
    const unpacking *u = context;
    if (u->first_frame - (uintptr_t)__builtin_frame_address(0) > MOST_STACK)
        lks_scope_refuse(u->scope, "its messages are nested too deeply");
    return lks_scope_new(u->scope, 1, size);
}

static void keep(void *, void *)
{
}

static const char *external_entry(const Onnx__TensorProto *tensor, const char *key, const char *fallback)
{
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        if (strcmp(lks_onnx_text(tensor->external_data[i]->key), key) == 0)
            return lks_onnx_text(tensor->external_data[i]->value);
    }
    return fallback;
}

/* `room` is how many more bytes may be read. */
static void read_external(lks_onnx *onnx, Onnx__TensorProto *tensor, int64_t *room)
{
    lks_scope *scope = &onnx->scope;
    const char *location = external_entry(tensor, "location", ""), *slash = strrchr(onnx->facts.name, '/');
    if (location[0] == '/' || strstr(lks_scope_print(scope, "/%s/", location), "/../"))
        lks_scope_refuse(scope, "its weights are said to be in %s, which is outside its folder", location);
    const char *path =
        lks_scope_print(scope, "%.*s%s", slash ? (int)(slash + 1 - onnx->facts.name) : 0, onnx->facts.name, location);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        lks_scope_refuse(scope, "its weights are in %s, which is missing; copy that file with it", path);
    int64_t offset = lks_max(strtoll(external_entry(tensor, "offset", "0"), nullptr, 10), 0);
    const char *given = external_entry(tensor, "length", nullptr);
    int64_t length = given ? strtoll(given, nullptr, 10) : file.st_size - offset;
    if (length < 0 || length > file.st_size - offset || (*room -= length) < 0)
        lks_scope_refuse(scope, "%s is too short for weight %s, or the weights pass 2 GiB", path,
                         lks_onnx_text(tensor->name));
    tensor->raw_data = (ProtobufCBinaryData){(size_t)length, lks_scope_new(scope, length, 1)};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool read = descriptor >= 0 && lks_read_at(descriptor, tensor->raw_data.data, (size_t)length, offset);
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    if (!read)
        lks_scope_refuse(scope, "cannot read %s: %s", path, strerror(cause));
    tensor->has_raw_data = true;
    tensor->has_data_location = false;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT;
    tensor->n_external_data = 0;
}

typedef struct {
    const void *bytes;
    size_t size;
    bool on_disk;
} source;

static void unpack(lks_onnx *onnx, const void *context)
{
    const source *from = context;
    unpacking u = {&onnx->scope, (uintptr_t)__builtin_frame_address(0)};
    onnx->model = onnx__model_proto__unpack(&(ProtobufCAllocator){allocate, keep, &u}, from->size, from->bytes);
    if (!onnx->model)
        lks_scope_refuse(&onnx->scope, "it is not an ONNX file, or it is cut short");
    const Onnx__GraphProto *graph = onnx->model->graph;
    int64_t room = LARGEST_FILE - (int64_t)from->size;
    for (size_t i = 0; from->on_disk && graph && i < graph->n_initializer; i++) {
        if (graph->initializer[i]->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
            read_external(onnx, graph->initializer[i], &room);
    }
}

lks_status lks_onnx_parse(const void *bytes, size_t size, const char *name, lks_onnx **out, lks_error *err)
{
    return lks_onnx_create(name, unpack, &(source){bytes, size, false}, out, err);
}

lks_status lks_onnx_read(const char *path, lks_onnx **out, lks_error *err)
{
    char *bytes = nullptr;
    size_t size = 0;
    *out = nullptr;
    LKS_TRY(lks_file_read(path, LARGEST_FILE, &bytes, &size, err));
    lks_status status = lks_onnx_create(path, unpack, &(source){bytes, size, true}, out, err);
    free(bytes);
    return status;
}

typedef struct {
    ProtobufCBuffer base;
    FILE *file;
} stream;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    if (size > 0)
        fwrite(bytes, 1, size, ((stream *)buffer)->file);
}

lks_status lks_onnx_print(const lks_onnx *onnx, FILE *out, lks_error *err)
{
    if (onnx->bytes > LARGEST_FILE)
        return lks_fail(err, LKS_ERR_INPUT, "%s would pass 2 GiB, which is the most that ONNX holds", onnx->facts.name);
    onnx__model_proto__pack_to_buffer(onnx->model, &(&(stream){{append}, out})->base);
    return LKS_OK;
}

void lks_onnx_free(lks_onnx *onnx)
{
    if (!onnx)
        return;
    lks_pairs_free(&onnx->facts.metadata);
    lks_scope_free(&onnx->scope);
    free(onnx);
}

const lks_onnx_facts *lks_onnx_describe(const lks_onnx *onnx)
{
    return &onnx->facts;
}
