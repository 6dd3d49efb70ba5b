/* TrainingStrategy: phases separated by |, keys by commas, lists by +. */
#include "core/options/keys.h"
#include "core/options/parts.h"
#include "core/options/text.h"
#include "core/options/words.h"
#include "core/util.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A phase as typed, with the keys of every optimiser. */
typedef struct {
    lks_phase phase;
    lks_optimizer typed[LKS_METHOD_COUNT];
    double momentum;
} draft;

/* A plus sign in an exponent separates nothing. */
static char *next_chance(char **rest)
{
    char *entry = lks_text_next(rest, "+");
    if (entry != nullptr && *rest != nullptr && strchr("eE", entry[strlen(entry) - 1]) != nullptr) {
        entry[strlen(entry)] = '+';
        strsep(rest, "+");
    }
    return entry;
}

static lks_status read_dropout(void *settings, char *value, lks_error *err)
{
    lks_phase *phase = &((draft *)settings)->phase;
    double chance[LKS_MAX_LAYERS];
    int count = 0, used = 0;
    for (char *entry; (entry = next_chance(&value)) != nullptr; count++) {
        if (count == LKS_MAX_LAYERS)
            return lks_fail(err, LKS_ERR_INPUT, "it has more than %d entries", LKS_MAX_LAYERS);
        LKS_TRY(lks_text_real(entry, 0, 1, &chance[count], err));
        if (chance[count] == 1)
            return lks_fail(err, LKS_ERR_INPUT, "entry %d would drop every input; it must be below 1", count);
        if (chance[count] > 0)
            used = count + 1;
    }
    double *copy = malloc(((size_t)used + 1) * sizeof *copy);
    if (copy == nullptr)
        return lks_out_of_memory(err);
    free(phase->dropout);
    phase->dropout = memcpy(copy, chance, (size_t)used * sizeof *copy);
    phase->dropout_count = used;
    return LKS_OK;
}

static void print_dropout(const void *settings, FILE *out)
{
    const lks_phase *phase = &((const draft *)settings)->phase;
    for (int i = 0; i < lks_max(phase->dropout_count, 1); i++)
        fprintf(out, "%s%s", i > 0 ? "+" : "",
                lks_number_format(i < phase->dropout_count ? phase->dropout[i] : 0).text);
}

static const char *const pretrain_names[] = {"None", "All", nullptr};

static lks_status read_pretrained(void *settings, char *value, lks_error *err)
{
    int word = lks_word_find(value, pretrain_names);
    double layer = 0;
    if (word < 0 && lks_text_whole(value, 0, LKS_MAX_LAYERS - 1, &layer, err) != LKS_OK)
        return lks_fail(err, LKS_ERR_INPUT, "\"%.80s\" is neither All nor the number of a layer, from 0", value);
    ((draft *)settings)->phase.pretrained = word < 0 ? (int)layer + 1 : word * LKS_EACH_LAYER;
    return LKS_OK;
}

static void print_pretrained(const void *settings, FILE *out)
{
    int layer = ((const draft *)settings)->phase.pretrained;
    fputs(layer > 0 ? lks_number_format(layer - 1).text : pretrain_names[layer == LKS_EACH_LAYER], out);
}

static const char *const schedule_names[] = {"Constant", "Cosine", "Plateau", nullptr};

#define FIELD(kind, member) .type = LKS_KEY_##kind, .offset = offsetof(draft, member)
#define EPSILON(method) FIELD(REAL, typed[method].epsilon), .min = 1e-37, .max = 1e6
enum { MAX_COUNT = 1000000000 };

const lks_key lks_strategy_keys[] = {
    {"Optimizer", "ADAM", FIELD(WORD, phase.optimizer.method), .words = lks_method_names},
    {"LearningRate", "1e-5", FIELD(REAL, phase.learning_rate), .max = FLT_MAX},
    {"BatchSize", "30", FIELD(WHOLE, phase.batch_size), .min = 1, .max = LKS_MAX_BATCH_SIZE},
    {"MaxEpochs", "2000", FIELD(WHOLE, phase.max_epochs), .min = 1, .max = MAX_COUNT},
    {"TestRepetitions", "7", FIELD(WHOLE, phase.test_repetitions), .min = 1, .max = MAX_COUNT},
    {"ConvergenceSteps", "100", FIELD(WHOLE, phase.convergence_steps), .max = MAX_COUNT},
    {"Regularization", "None", FIELD(WORD, phase.optimizer.penalty), .words = lks_penalty_names},
    {"WeightDecay", "0", FIELD(REAL, phase.optimizer.weight_decay), .max = FLT_MAX},
    {"DropConfig", nullptr, .type = LKS_KEY_CUSTOM, .read = read_dropout, .print = print_dropout},
    {"Momentum", "0.3", FIELD(REAL, momentum), .max = 1},
    {"ADAM_beta1", "0.9", FIELD(FRACTION, typed[LKS_ADAM].first_decay)},
    {"ADAM_beta2", "0.999", FIELD(FRACTION, typed[LKS_ADAM].second_decay)},
    {"ADAM_eps", "1e-7", EPSILON(LKS_ADAM)},
    {"ADAGRAD_eps", "1e-8", EPSILON(LKS_ADAGRAD)},
    {"RMSPROP_rho", "0.9", FIELD(FRACTION, typed[LKS_RMSPROP].second_decay)},
    {"RMSPROP_eps", "1e-7", EPSILON(LKS_RMSPROP)},
    {"ADADELTA_rho", "0.95", FIELD(FRACTION, typed[LKS_ADADELTA].second_decay)},
    {"ADADELTA_eps", "1e-8", EPSILON(LKS_ADADELTA)},
    {"WarmupEpochs", "0", FIELD(REAL, phase.warmup_epochs), .max = MAX_COUNT, .ours = true},
    {"Schedule", "Constant", FIELD(WORD, phase.schedule), .words = schedule_names, .ours = true},
    {"MinLearningRate", "0", FIELD(REAL, phase.min_learning_rate), .max = FLT_MAX, .ours = true},
    {"PlateauFactor", "0.5", FIELD(FRACTION, phase.plateau_factor), .ours = true},
    {"PlateauEpochs", "5", FIELD(WHOLE, phase.plateau_epochs), .min = 1, .max = MAX_COUNT, .ours = true},
    {"ClipNorm", "0", FIELD(REAL, phase.optimizer.clip_norm), .max = FLT_MAX, .ours = true},
    {"DecoupledDecay", "0", FIELD(REAL, phase.optimizer.decoupled_decay), .max = FLT_MAX, .ours = true},
    {"Pretrain", "None", .type = LKS_KEY_CUSTOM, .read = read_pretrained, .print = print_pretrained, .ours = true},
    {"Repetitions", .type = LKS_KEY_DEAD},
    {"DropRepetitions", .type = LKS_KEY_DEAD},
    {"Multithreading", .type = LKS_KEY_DEAD},
    {0}};
static_assert(LKS_COUNT(lks_strategy_keys) <= LKS_MAX_KEYS, "raise LKS_MAX_KEYS");

static bool uses_momentum(lks_method method)
{
    return method == LKS_SGD || method == LKS_RMSPROP;
}

static bool has_effect(const lks_key *key, const lks_phase *phase)
{
    const char *method = lks_method_names[phase->optimizer.method];
    if (strchr(key->name, '_') != nullptr)
        return strncmp(key->name, method, strlen(method)) == 0;
    if (strcmp(key->name, "Momentum") == 0)
        return uses_momentum(phase->optimizer.method);
    if (strcmp(key->name, "WeightDecay") == 0)
        return phase->optimizer.penalty != LKS_NO_PENALTY;
    if (strcmp(key->name, "MinLearningRate") == 0)
        return phase->schedule != LKS_RATE_CONSTANT;
    if (strncmp(key->name, "Plateau", strlen("Plateau")) == 0)
        return phase->schedule == LKS_RATE_PLATEAU;
    return key->type != LKS_KEY_DEAD;
}

static lks_status read_again(const lks_key *key, draft *d, char *value, lks_error *err)
{
    char *before = nullptr, *after = nullptr;
    lks_status status = lks_key_text(key, d, &before, err);
    if (status == LKS_OK)
        status = lks_key_read(key, d, value, err);
    if (status == LKS_OK)
        status = lks_key_text(key, d, &after, err);
    if (status == LKS_OK && strcmp(before, after) != 0)
        status = lks_fail(err, LKS_ERR_INPUT, "%s is given twice, as %.80s and as %.80s; keep one", key->name, before,
                          after);
    free(before);
    free(after);
    return status;
}

static lks_status check_phase(const lks_phase *phase, const bool *given, lks_error *err)
{
    for (int i = 0; lks_strategy_keys[i].name != nullptr; i++) {
        const lks_key *key = &lks_strategy_keys[i];
        if (given[i] && key->ours && !has_effect(key, phase))
            return lks_fail(err, LKS_ERR_INPUT, "%s does nothing with Schedule=%s", key->name,
                            schedule_names[phase->schedule]);
    }
    if (phase->min_learning_rate > phase->learning_rate)
        return lks_fail(err, LKS_ERR_INPUT, "MinLearningRate is above LearningRate");
    if (phase->pretrained != 0 && phase->dropout_count > 0)
        return lks_fail(err, LKS_ERR_INPUT, "DropConfig does nothing with Pretrain; CorruptionLevel masks the inputs");
    if (phase->plateau_factor == 0)
        return lks_fail(err, LKS_ERR_INPUT, "PlateauFactor must be above 0");
    if (phase->learning_rate * phase->optimizer.decoupled_decay >= 1)
        return lks_fail(err, LKS_ERR_INPUT, "DecoupledDecay times LearningRate must be below 1");
    return LKS_OK;
}

static lks_status read_phase(char *text, draft *d, lks_error *err)
{
    bool given[LKS_MAX_KEYS] = {false};
    LKS_TRY(lks_keys_reset(lks_strategy_keys, d, err));
    for (char *item; (item = lks_text_next(&text, ",")) != nullptr;) {
        const lks_key *key = nullptr;
        char *value = nullptr;
        if (strchr(item, '=') == nullptr && strchr("0123456789.", *item) != nullptr)
            return lks_fail(err, LKS_ERR_INPUT, "\"%.80s\" has no key; decimals take a point, and lists take +", item);
        LKS_TRY(lks_key_split(lks_strategy_keys, item, &key, &value, err));
        bool *seen = &given[key - lks_strategy_keys];
        LKS_TRY(*seen ? read_again(key, d, value, err) : lks_key_read(key, d, value, err));
        *seen = true;
    }
    lks_optimizer *optimizer = &d->phase.optimizer;
    const lks_optimizer *typed = &d->typed[optimizer->method];
    optimizer->first_decay = uses_momentum(optimizer->method) ? d->momentum : typed->first_decay;
    optimizer->second_decay = typed->second_decay;
    optimizer->epsilon = typed->epsilon;
    return check_phase(&d->phase, given, err);
}

lks_status lks_strategy_copy(const lks_options *options, lks_options *copy, lks_error *err)
{
    copy->phase_count = 0;
    copy->phase = calloc(LKS_MAX_PHASES, sizeof *copy->phase);
    if (copy->phase == nullptr)
        return lks_out_of_memory(err);
    for (const lks_phase *from = options->phase; from < options->phase + options->phase_count; from++) {
        lks_phase *to = &copy->phase[copy->phase_count++];
        *to = *from;
        to->dropout = calloc((size_t)from->dropout_count + 1, sizeof *to->dropout);
        if (to->dropout == nullptr)
            return lks_out_of_memory(err);
        for (int i = 0; i < from->dropout_count; i++)
            to->dropout[i] = from->dropout[i];
    }
    return LKS_OK;
}

void lks_strategy_free(lks_options *options)
{
    for (int i = 0; i < options->phase_count; i++)
        free(options->phase[i].dropout);
    free(options->phase);
    options->phase = nullptr;
    options->phase_count = 0;
}

lks_status lks_strategy_read(lks_options *options, char *text, lks_error *err)
{
    lks_strategy_free(options);
    options->phase = calloc(LKS_MAX_PHASES, sizeof *options->phase);
    if (options->phase == nullptr)
        return lks_out_of_memory(err);
    bool several = strchr(text, '|') != nullptr;
    for (char *part; (part = lks_text_next(&text, "|")) != nullptr;) {
        if (options->phase_count == LKS_MAX_PHASES)
            return lks_fail(err, LKS_ERR_INPUT, "it has more than %d phases", LKS_MAX_PHASES);
        draft d = {};
        lks_status status = read_phase(part, &d, err);
        options->phase[options->phase_count++] = d.phase;
        if (status != LKS_OK && several)
            lks_error_prefix(err, "phase %d", options->phase_count);
        LKS_TRY(status);
    }
    return options->phase_count > 0 ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "a value is missing");
}

lks_status lks_phase_describe(const lks_phase *phase, const char *prefix, lks_pairs *pairs, lks_error *err)
{
    draft d = {.phase = *phase, .momentum = phase->optimizer.first_decay};
    d.typed[phase->optimizer.method] = phase->optimizer;
    char *text = nullptr;
    lks_status status = LKS_OK;
    for (const lks_key *key = lks_strategy_keys; key->name != nullptr && status == LKS_OK; key++) {
        char name[80];
        snprintf(name, sizeof name, "%s%s", prefix, key->name);
        status = lks_key_text(key, &d, &text, err);
        if (status == LKS_OK && has_effect(key, phase) && !(key->ours && strcmp(text, key->fallback) == 0))
            status = lks_pairs_set(pairs, name, text, err);
    }
    free(text);
    return status;
}
