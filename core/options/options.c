/* The options of a booking string, separated by colons. */
#include "core/options/options.h"

#include "core/options/keys.h"
#include "core/options/parts.h"
#include "core/options/text.h"
#include "core/options/words.h"
#include "core/util.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static constexpr double LARGEST_EXACT_WHOLE = 9007199254740991.0;

static lks_status replace(char **field, const char *value, lks_error *err)
{
    char *copy = strdup(value);
    if (copy == nullptr)
        return lks_out_of_memory(err);
    free(*field);
    *field = copy;
    return LKS_OK;
}

static lks_status read_layout(void *settings, char *value, lks_error *err)
{
    LKS_TRY(lks_layout_check(value, err));
    return replace(&((lks_options *)settings)->layout, value, err);
}

static void print_layout(const void *settings, FILE *out)
{
    fputs(((const lks_options *)settings)->layout, out);
}

static lks_status read_transforms(void *settings, char *value, lks_error *err)
{
    LKS_TRY(lks_var_transform_read(value, nullptr, err));
    return replace(&((lks_options *)settings)->transforms, value, err);
}

static void print_transforms(const void *settings, FILE *out)
{
    fputs(((const lks_options *)settings)->transforms, out);
}

static lks_status read_input(void *settings, char *value, lks_error *err)
{
    lks_shape shape = {};
    double size = 1;
    bool all_zero = true;
    for (char *field; (field = lks_text_next(&value, "|")) != nullptr;) {
        double length = 0;
        if (shape.axes == LKS_MAX_AXES)
            return lks_fail(err, LKS_ERR_INPUT, "it takes at most three sizes: depth|height|width");
        LKS_TRY(lks_text_whole(field, 0, LKS_MAX_EVENT_VALUES, &length, err));
        all_zero = all_zero && length == 0;
        shape.dim[shape.axes++] = (int64_t)fmax(length, 1);
        size *= fmax(length, 1);
    }
    if (size > LKS_MAX_EVENT_VALUES)
        return lks_fail(err, LKS_ERR_INPUT, "it holds %.0f values, and the limit is %d", size, LKS_MAX_EVENT_VALUES);
    if (!all_zero)
        shape = lks_shape_as_image(shape);
    ((lks_options *)settings)->input =
        all_zero ? (lks_shape){} : lks_shape_from_image(shape.dim[0], shape.dim[1], shape.dim[2]);
    return LKS_OK;
}

static void print_input(const void *settings, FILE *out)
{
    lks_shape shape = ((const lks_options *)settings)->input;
    if (shape.axes > 0)
        shape = lks_shape_as_image(shape);
    fprintf(out, "%" PRId64 "|%" PRId64 "|%" PRId64, shape.dim[0], shape.dim[1], shape.dim[2]);
}

static lks_status read_loss(void *settings, char *value, lks_error *err)
{
    lks_options *options = settings;
    int index = 0;
    LKS_TRY(lks_word_choose("value", value, lks_loss_names, &index, err));
    options->loss = (lks_loss)index;
    options->loss_given = true;
    return LKS_OK;
}

static void print_loss(const void *settings, FILE *out)
{
    fputs(lks_loss_names[((const lks_options *)settings)->loss], out);
}

static lks_status read_seed(void *settings, char *value, lks_error *err)
{
    double seed = 0;
    LKS_TRY(lks_text_whole(value, 0, LARGEST_EXACT_WHOLE, &seed, err));
    ((lks_options *)settings)->seed = (uint64_t)seed;
    return LKS_OK;
}

static void print_seed(const void *settings, FILE *out)
{
    fprintf(out, "%" PRIu64, ((const lks_options *)settings)->seed);
}

static lks_status read_validation(void *settings, char *value, lks_error *err)
{
    lks_options *options = settings;
    char *percent = strchr(value, '%');
    bool is_percent = percent != nullptr && percent[1] == '\0';
    double size = 0;
    if (is_percent)
        *percent = '\0';
    LKS_TRY(lks_text_real(value, 0, LARGEST_EXACT_WHOLE, &size, err));
    if (is_percent)
        size /= 100;
    if (size == 0)
        return lks_fail(err, LKS_ERR_INPUT, "0 leaves the validation split empty");
    if (size >= 1 && is_percent)
        return lks_fail(err, LKS_ERR_INPUT, "%.80s%% leaves the training split empty", value);
    if (size >= 1 && size != floor(size))
        return lks_fail(err, LKS_ERR_INPUT, "%.80s is neither a fraction, a percentage nor a count of events", value);
    options->validation_fraction = size < 1 ? size : 0;
    options->validation_count = (int64_t)size;
    return LKS_OK;
}

static void print_validation(const void *settings, FILE *out)
{
    const lks_options *options = settings;
    fputs(lks_number_format(options->validation_fraction + (double)options->validation_count).text, out);
}

static const char *const architecture_names[] = {"CPU", "GPU", "REFERENCE", "STANDARD", "CUDNN", "OPENCL", nullptr};

static lks_status read_architecture(void *settings, char *value, lks_error *err)
{
    static const lks_architecture meaning[] = {LKS_CPU, LKS_GPU, LKS_REFERENCE, LKS_CPU, LKS_GPU, LKS_GPU};
    int index = 0;
    LKS_TRY(lks_word_choose("value", value, architecture_names, &index, err));
    ((lks_options *)settings)->architecture = meaning[index];
    return LKS_OK;
}

static void print_architecture(const void *settings, FILE *out)
{
    fputs(lks_architecture_names[((const lks_options *)settings)->architecture], out);
}

static lks_status read_strategy(void *settings, char *value, lks_error *err)
{
    return lks_strategy_read(settings, value, err);
}

/* These two are left out of the records of other nets. */
static void print_corruption(const void *settings, FILE *out)
{
    double level = ((const lks_options *)settings)->corruption;
    fputs(level > 0 ? lks_number_format(level).text : "", out);
}

static void print_tied(const void *settings, FILE *out)
{
    fputs(((const lks_options *)settings)->tied ? "True" : "", out);
}

/* For options that change only what is printed, and so are no part of a result. */
static void print_nothing(const void *, FILE *)
{
}

enum { LEVEL_VERBOSE = 2, LEVEL_WARNING = 4 };
static const char *const level_names[] = {"Default", "Debug", "Verbose", "Info", "Warning", "Error", "Fatal", nullptr};
static const char *const norm_mode_names[] = {"None", "NumEvents", "EqualNumEvents", nullptr};
static const char *const statistics_names[] = {"Global", "PerRank", nullptr};
static const char *const wire_names[] = {"FP32", "BF16", nullptr};

#define FIELD(kind, member) .type = LKS_KEY_##kind, .offset = offsetof(lks_options, member)
#define CUSTOM(name) .type = LKS_KEY_CUSTOM, .read = read_##name, .print = print_##name

const lks_key lks_option_keys[] = {
    {"InputLayout", nullptr, CUSTOM(input)},
    {"Layout", "DENSE|(N+100)*2|SOFTSIGN,DENSE|0|LINEAR", CUSTOM(layout)},
    {"VarTransform", "None", CUSTOM(transforms)},
    {"ErrorStrategy", nullptr, CUSTOM(loss), .words = lks_loss_names},
    {"WeightInitialization", "XAVIER", FIELD(WORD, init), .words = lks_init_names},
    {"RandomSeed", nullptr, CUSTOM(seed)},
    {"ValidationSize", "20%", CUSTOM(validation)},
    {"IgnoreNegWeightsInTraining", nullptr, FIELD(SWITCH, ignore_negative_weights)},
    {"Architecture", "CPU", CUSTOM(architecture), .words = architecture_names},
    {"Precision", "FP32", FIELD(WORD, precision), .words = lks_precision_names, .ours = true},
    {"NormMode", "NumEvents", FIELD(WORD, norm_mode), .words = norm_mode_names, .ours = true},
    {"BatchNormStatistics", "Global", FIELD(SWITCH, local_norm), .words = statistics_names, .ours = true},
    {"WirePrecision", "FP32", FIELD(SWITCH, bf16_wire), .words = wire_names, .ours = true},
    {"LocalSteps", "1", FIELD(WHOLE, local_steps), .min = 1, .max = 1e6, .ours = true},
    {"CorruptionLevel", nullptr, FIELD(FRACTION, corruption), .print = print_corruption, .ours = true},
    {"TiedWeights", nullptr, FIELD(SWITCH, tied), .print = print_tied, .ours = true},
    {"TrainingStrategy", "LearningRate=1e-3,Momentum=0,TestRepetitions=1", .type = LKS_KEY_CUSTOM,
     .read = read_strategy},
    {"V", nullptr, FIELD(SWITCH, verbose), .print = print_nothing},
    {"H", nullptr, FIELD(SWITCH, help), .print = print_nothing},
    {"VerbosityLevel", nullptr, FIELD(WORD, verbosity_level), .words = level_names, .print = print_nothing},
    {"CreateMVAPdfs", nullptr, FIELD(SWITCH, wants_pdfs), .print = print_nothing},
    {"BatchLayout", .type = LKS_KEY_DEAD},
    {0}};
static_assert(LKS_COUNT(lks_option_keys) <= LKS_MAX_KEYS, "raise LKS_MAX_KEYS");

/* TMVA lets a listed value stand for its option, as in :SUMOFSQUARES:. */
static const lks_key *key_of_value(const char *item)
{
    for (const lks_key *key = lks_option_keys; key->name != nullptr; key++)
        if (!key->ours && key->words != nullptr && lks_word_find(item, key->words) >= 0)
            return key;
    return nullptr;
}

/* A word that stands alone may be a switch or a listed value. */
static lks_status refuse_lone_word(const char *item, lks_error *err)
{
    const char *words[2 * LKS_MAX_KEYS] = {};
    int count = 0;
    for (const lks_key *key = lks_option_keys; key->name != nullptr; key++) {
        words[count++] = key->name;
        if (!key->ours && key->words != nullptr)
            words[count++] = lks_word_nearest(item, key->words);
    }
    return lks_word_choose("option", item, words, &count, err);
}

static lks_status apply_item(lks_options *options, char *item, lks_error *err)
{
    const lks_key *key = key_of_value(item);
    if (key != nullptr)
        return lks_key_read(key, options, item, err);
    bool negated = *item == '!';
    char *value = nullptr, truth[] = {negated ? 'F' : 'T', '\0'};
    item += negated;
    if (strchr(item, '=') == nullptr && lks_key_find(lks_option_keys, item) == nullptr)
        return refuse_lone_word(item, err);
    LKS_TRY(lks_key_split(lks_option_keys, item, &key, &value, err));
    bool is_switch = key->type == LKS_KEY_SWITCH && key->words == nullptr;
    if (negated && (!is_switch || value != nullptr))
        return lks_fail(err, LKS_ERR_INPUT, "%s: \"!\" goes only before a switch that has no value", key->name);
    return lks_key_read(key, options, is_switch && value == nullptr ? truth : value, err);
}

/* Bytes of white space at `text`: ASCII's, and the no-break space, zero-width space and byte-order mark that come with
 * text from web pages and editors. */
static size_t blank_length(const char *text, size_t left)
{
    static const char *const wide[] = {"\xC2\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF"};
    for (int i = 0; i < LKS_COUNT(wide); i++)
        if (left >= strlen(wide[i]) && memcmp(text, wide[i], strlen(wide[i])) == 0)
            return strlen(wide[i]);
    return isspace((unsigned char)*text) ? 1 : 0;
}

static void squeeze(const char *text, size_t size, bool has_comments, char *out)
{
    bool in_comment = false;
    for (size_t at = 0; at < size;) {
        size_t blank = blank_length(text + at, size - at);
        in_comment = text[at] == '#' ? has_comments : in_comment && text[at] != '\n' && text[at] != '\r';
        if (blank == 0 && !in_comment)
            *out++ = text[at];
        at += blank > 0 ? blank : 1;
    }
    *out = '\0';
}

static lks_status apply_text(lks_options *options, const char *text, size_t size, bool has_comments, lks_error *err)
{
    if (size > LKS_MAX_OPTIONS_BYTES)
        return lks_fail(err, LKS_ERR_INPUT, "the options are longer than %d bytes", LKS_MAX_OPTIONS_BYTES);
    if (size > 0 && memchr(text, '\0', size) != nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "it holds zero bytes, as UTF-16 does; save it as plain text in UTF-8");
    char *copy = malloc(size + 1), *rest = copy;
    if (copy == nullptr)
        return lks_out_of_memory(err);
    squeeze(text, size, has_comments, copy);
    lks_status status = LKS_OK;
    if (*copy == '"' || *copy == '\'')
        status =
            lks_fail(err, LKS_ERR_INPUT, "the options begin with a quotation mark; give the text inside the quotes");
    for (char *item; status == LKS_OK && (item = lks_text_next(&rest, ":")) != nullptr;)
        status = apply_item(options, item, err);
    free(copy);
    int level = options->verbose ? LEVEL_VERBOSE : options->verbosity_level;
    options->verbosity = level >= LEVEL_WARNING ? LKS_QUIET : LKS_NORMAL;
    if (level > 0 && level <= LEVEL_VERBOSE)
        options->verbosity = LKS_VERBOSE;
    return status;
}

lks_status lks_options_apply(lks_options *options, const char *text, lks_error *err)
{
    return apply_text(options, text, strlen(text), false, err);
}

lks_status lks_options_apply_file(lks_options *options, const char *bytes, size_t size, lks_error *err)
{
    return size > 0 ? apply_text(options, bytes, size, true, err) : lks_fail(err, LKS_ERR_INPUT, "it is empty");
}

lks_status lks_options_init(lks_options *options, lks_error *err)
{
    *options = (lks_options){.verbosity = LKS_NORMAL};
    return lks_keys_reset(lks_option_keys, options, err);
}

lks_status lks_options_copy(const lks_options *options, lks_options *copy, lks_error *err)
{
    *copy = *options;
    copy->notes = (lks_pairs){};
    copy->layout = strdup(options->layout);
    copy->transforms = strdup(options->transforms);
    LKS_TRY(lks_strategy_copy(options, copy, err));
    return copy->layout && copy->transforms ? LKS_OK : lks_out_of_memory(err);
}

void lks_options_free(lks_options *options)
{
    lks_strategy_free(options);
    lks_pairs_free(&options->notes);
    free(options->layout);
    free(options->transforms);
    *options = (lks_options){};
}
