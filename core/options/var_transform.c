/* VarTransform: names joined by commas or +, each with an optional list of columns in brackets. */
#include "core/options/parts.h"
#include "core/options/words.h"
#include "core/util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { IDENTITY = LKS_TRANSFORM_COUNT, SPELLINGS = 4 };

static const char *const spellings[][SPELLINGS] = {[LKS_TRANSFORM_NORMALISE] = {"N", "Norm", "Normalise", "Normalize"},
                                                   [LKS_TRANSFORM_STANDARDISE] = {"S", "Standardise", "Standardize"},
                                                   [LKS_TRANSFORM_DECORRELATE] = {"D", "Deco", "Decorrelate"},
                                                   [LKS_TRANSFORM_PCA] = {"P", "PCA"},
                                                   [LKS_TRANSFORM_GAUSS] = {"G", "Gauss"},
                                                   [LKS_TRANSFORM_UNIFORM] = {"U", "Uniform"},
                                                   [IDENTITY] = {"None", "I", "Ident", "Identity"}};

/* Targets go through one step unless the user names them, since TMVA's Reader undoes no more. */
static int default_columns(const lks_chain *chain, int earlier_steps, int kind)
{
    bool with_targets =
        kind == LKS_TRANSFORM_NORMALISE || kind == LKS_TRANSFORM_STANDARDISE || kind == LKS_TRANSFORM_UNIFORM;
    return chain->variables + (with_targets && lks_chain_target_steps(chain, earlier_steps) == 0 ? chain->targets : 0);
}

static lks_status read_kind(const char *name, int *kind, lks_error *err)
{
    const char *words[LKS_COUNT(spellings) * SPELLINGS + 1] = {};
    int meaning[LKS_COUNT(words)] = {}, count = 0, index = 0;
    for (int k = 0; k < LKS_COUNT(spellings); k++)
        for (int i = 0; i < SPELLINGS && spellings[k][i] != nullptr; i++) {
            words[count] = spellings[k][i];
            meaning[count++] = k;
        }
    LKS_TRY(lks_word_choose("transform", name, words, &index, err));
    *kind = meaning[index];
    return LKS_OK;
}

/* The typed name has lost its blanks. */
static bool names_match(const char *typed, const char *name, bool any_case)
{
    for (; *name != '\0'; name++) {
        if (isspace((unsigned char)*name))
            continue;
        if (*typed != *name && !(any_case && tolower((unsigned char)*typed) == tolower((unsigned char)*name)))
            return false;
        typed++;
    }
    return *typed == '\0';
}

static lks_status refuse_column(const lks_model *model, const char *name, lks_error *err)
{
    int count = model->variables.count + model->targets.count, index = 0;
    const char **names = calloc((size_t)count + 1, sizeof *names);
    if (names == nullptr)
        return lks_out_of_memory(err);
    for (int i = 0; i < count; i++)
        names[i] = lks_model_column(model, i)->label;
    lks_status status = lks_word_choose("variable", name, names, &index, err);
    free((void *)names);
    return status;
}

static lks_status pick_by_name(const lks_model *model, const char *name, bool *picked, lks_error *err)
{
    bool found = false;
    for (int any_case = 0; any_case < 2 && !found; any_case++)
        for (int i = 0; i < model->variables.count + model->targets.count; i++)
            if (names_match(name, lks_model_column(model, i)->label, any_case)) {
                picked[i] = true;
                found = true;
            }
    return found ? LKS_OK : refuse_column(model, name, err);
}

/* _V_ and _T_ are all variables and all targets; _V2_ and _T0_ are single ones. */
static lks_status pick(const lks_model *model, const char *name, bool *picked, lks_error *err)
{
    bool targets = strncasecmp(name, "_T", 2) == 0;
    if (!targets && strncasecmp(name, "_V", 2) != 0)
        return pick_by_name(model, name, picked, err);
    size_t digits = strspn(name + 2, "0123456789");
    if (strcmp(name + 2 + digits, "_") != 0)
        return pick_by_name(model, name, picked, err);
    int count = targets ? model->targets.count : model->variables.count;
    long index = strtol(name + 2, nullptr, 10);
    if (digits > 0 && index >= count)
        return lks_fail(err, LKS_ERR_INPUT, "there is no %.80s: the data has %d %s, counted from 0", name, count,
                        targets ? "targets" : "variables");
    picked += targets ? model->variables.count : 0;
    if (digits > 0)
        picked[index] = true;
    for (int i = 0; digits == 0 && i < count; i++)
        picked[i] = true;
    return LKS_OK;
}

/* As lks_text_next, but separators within brackets do not count. */
static char *next_outside_brackets(char **rest, const char *separators)
{
    char *piece = *rest + strspn(*rest, separators), *at = piece;
    for (int depth = 0; *at != '\0' && (depth > 0 || strchr(separators, *at) == nullptr); at++)
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    *rest = *at == '\0' ? at : at + 1;
    *at = '\0';
    return *piece == '\0' ? nullptr : piece;
}

/* Fitted to each row of a set apart, these would make the order of the rows matter. */
static lks_status refuse_sets(const lks_model *model, lks_transform_kind kind, const int *columns, int count,
                              lks_error *err)
{
    if (!lks_net_is_graph(&model->net))
        return LKS_OK;
    lks_value_role *roles = calloc((size_t)model->variables.count, sizeof *roles);
    if (roles == nullptr)
        return lks_out_of_memory(err);
    lks_net_value_roles(&model->net, roles);
    lks_status status = LKS_OK;
    for (int i = 0; i < count && status == LKS_OK; i++)
        if (columns[i] < model->variables.count && roles[columns[i]].in_set)
            status = lks_fail(err, LKS_ERR_INPUT,
                              "%s cannot take \"%.80s\", which is in a set of rows; use N or S for those, and list the "
                              "other variables, as in %s(a,b)",
                              lks_transform_names[kind], model->variables.item[columns[i]].label, spellings[kind][0]);
    free(roles);
    return status;
}

static lks_status add_step(lks_model *model, int kind, char *list, lks_error *err)
{
    lks_chain *chain = &model->transforms;
    int total = chain->variables + chain->targets, count = 0;
    int usual = default_columns(chain, chain->step_count, kind);
    bool *picked = calloc((size_t)total, sizeof *picked), everything = list == nullptr || *list == '\0';
    int *columns = calloc((size_t)total, sizeof *columns);
    lks_status status = picked == nullptr || columns == nullptr ? lks_out_of_memory(err) : LKS_OK;
    for (char *name; status == LKS_OK && !everything && (name = next_outside_brackets(&list, ",")) != nullptr;)
        status = pick(model, name, picked, err);
    for (int i = 0; status == LKS_OK && i < total; i++)
        if ((everything ? i < usual : picked[i]) && (i < chain->variables - chain->masks || i >= chain->variables))
            columns[count++] = i;
    if (status == LKS_OK && !lks_transform_rescales((lks_transform_kind)kind))
        status = refuse_sets(model, (lks_transform_kind)kind, columns, count, err);
    if (status == LKS_OK)
        status = lks_chain_add(chain, (lks_transform_kind)kind, columns, count, err);
    free(picked);
    free(columns);
    return status;
}

static lks_status read_step(char *text, lks_model *model, lks_error *err)
{
    char *list = strchr(text, '('), *class_name = nullptr;
    if (list != nullptr) {
        char *end = strrchr(list, ')');
        if (end == nullptr || (end[1] != '\0' && end[1] != '_'))
            return lks_fail(err, LKS_ERR_INPUT, "\"%.80s\" must end with a closing bracket", text);
        class_name = end[1] == '_' ? end + 2 : nullptr;
        *list++ = '\0';
        *end = '\0';
    }
    char *suffix = text;
    const char *name = strsep(&suffix, "_");
    int kind = 0;
    LKS_TRY(read_kind(name, &kind, err));
    class_name = suffix != nullptr ? suffix : class_name;
    if (class_name != nullptr && strcasecmp(class_name, "AllClasses") != 0)
        return lks_fail(err, LKS_ERR_INPUT,
                        "%s_%.80s is refused: TMVA's Reader ignores the class and would score with another transform "
                        "than was trained with; use %s",
                        name, class_name, name);
    return model == nullptr || kind == IDENTITY ? LKS_OK : add_step(model, kind, list, err);
}

lks_status lks_var_transform_read(const char *text, lks_model *model, lks_error *err)
{
    char *copy = strdup(text), *rest = copy;
    if (copy == nullptr)
        return lks_out_of_memory(err);
    if (model != nullptr) {
        lks_chain_free(&model->transforms);
        model->transforms = (lks_chain){.variables = model->variables.count, .targets = model->targets.count};
        model->transforms.masks = (int)(lks_shape_size(model->net.input) - lks_net_mask_offset(&model->net, 0));
    }
    lks_status status = LKS_OK;
    for (char *step; status == LKS_OK && (step = next_outside_brackets(&rest, ",+")) != nullptr;)
        status = read_step(step, model, err);
    free(copy);
    return status;
}

void lks_var_transform_print(const lks_chain *chain, FILE *out)
{
    if (chain->step_count == 0)
        fputs("None", out);
    for (int s = 0; s < chain->step_count; s++) {
        const lks_transform *step = &chain->step[s];
        fprintf(out, "%s%s", s > 0 ? "," : "", spellings[step->kind][0]);
        int usual = default_columns(chain, s, step->kind);
        if (step->count == usual - chain->masks && step->column[step->count - 1] < usual)
            continue;
        for (int i = 0; i < step->count; i++) {
            bool target = step->column[i] >= chain->variables;
            fprintf(out, "%c_%c%d_", i == 0 ? '(' : ',', target ? 'T' : 'V',
                    step->column[i] - (target ? chain->variables : 0));
        }
        fputc(')', out);
    }
}
