/* Reads a weight file's frame and its descriptive sections. */
#include "core/options/words.h"
#include "io/xml/reader.h"
#include "io/xml/xml.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRIES = 4096, MAX_UNNAMED_VARIABLES = 1 << 18 };

static lks_status check_method(const xmlNode *root, lks_error *err)
{
    const char *method = lks_attribute(root, "Method", nullptr);
    if (!xmlStrEqual(root->name, BAD_CAST "MethodSetup") || method == nullptr)
        return lks_refuse(root, err, "it is not a TMVA weight file, which starts with MethodSetup and its Method");
    if (!lks_is_for_reader(root) && strncmp(method, LKS_XML_OWN_METHOD, strlen(LKS_XML_OWN_METHOD)) != 0)
        return lks_refuse(root, err, "its method is \"%.80s\", and only MethodDL's files can be read", method);
    const xmlNode *entry = lks_first_child(lks_first_child(root, "GeneralInfo"), "Info");
    for (int version = 0; entry != nullptr; entry = lks_next_sibling(entry, "Info")) {
        if (strcmp(lks_attribute(entry, "name", ""), LKS_XML_VERSION_KEY) == 0)
            LKS_TRY(lks_read_whole(entry, "value", 1, INT32_MAX, &version, err));
        if (version > LKS_XML_VERSION)
            return lks_refuse(entry, err, "its format is version %d, and this lockstep reads up to %d; use a newer one",
                              version, LKS_XML_VERSION);
    }
    return LKS_OK;
}

static lks_status read_letter(const xmlNode *node, const char *name, const char *letters, int *index, lks_error *err)
{
    const char *text = nullptr;
    LKS_TRY(lks_read_text(node, name, &text, err));
    const char *found = strlen(text) == 1 ? strchr(letters, *text) : nullptr;
    if (found == nullptr)
        return lks_refuse(node, err, "%s is \"%.20s\", but must be one of the characters %s", name, text, letters);
    *index = (int)(found - letters);
    return LKS_OK;
}

static lks_status read_settings(const xmlNode *weights, lks_model *model, lks_error *err)
{
    int task = 0, loss = 0, init = 0, penalty = 0, depth = 0, height = 0;
    LKS_TRY(read_letter(weights, "OutputFunction", LKS_XML_OUTPUTS, &task, err));
    LKS_TRY(read_letter(weights, "LossFunction", LKS_XML_LOSSES, &loss, err));
    LKS_TRY(read_letter(weights, "Initialization", LKS_XML_INITS, &init, err));
    LKS_TRY(read_letter(weights, "Regularization", LKS_XML_PENALTIES, &penalty, err));
    LKS_TRY(lks_read_number(weights, "WeightDecay", &model->weight_decay, err));
    LKS_TRY(lks_read_whole(weights, "BatchDepth", 0, INT32_MAX, &depth, err));
    LKS_TRY(lks_read_whole(weights, "BatchHeight", 0, INT32_MAX, &height, err));
    model->task = (lks_task)task;
    model->loss = model->task == LKS_REGRESSION ? LKS_SUMOFSQUARES : (lks_loss)loss;
    if (model->task == LKS_AUTOENCODER && model->loss == LKS_MUTUALEXCLUSIVE)
        return lks_refuse(weights, err, "LossFunction is that of classes, which an autoencoder lacks");
    model->init = (lks_init)init;
    model->penalty = (lks_penalty)penalty;
    model->batch_size = depth > 1 ? depth : height;
    return LKS_OK;
}

static lks_status keep_entry(const xmlNode *entry, const char *value, lks_pairs *pairs, lks_error *err)
{
    if (pairs->count == MAX_ENTRIES)
        return lks_refuse(entry, err, "there are more than %d entries of %s", MAX_ENTRIES, entry->name);
    return lks_pairs_set(pairs, lks_attribute(entry, "name", ""), value, err);
}

static lks_status read_record(const xmlNode *root, lks_model *model, lks_error *err)
{
    const xmlNode *entry = lks_first_child(lks_first_child(root, "GeneralInfo"), "Info");
    for (; entry != nullptr; entry = lks_next_sibling(entry, "Info")) {
        const char *name = lks_attribute(entry, "name", ""), *value = lks_attribute(entry, "value", "");
        bool analysis = strcmp(name, "AnalysisType") == 0;
        if (analysis && lks_word_find(value, lks_xml_analysis_types) != (int)model->task)
            return lks_refuse(entry, err, "AnalysisType is \"%.40s\", but the net's OutputFunction is that of %s",
                              value, lks_xml_analysis_types[model->task]);
        if (!analysis && strcmp(name, LKS_XML_VERSION_KEY) != 0)
            LKS_TRY(keep_entry(entry, value, &model->info, err));
    }
    entry = lks_first_child(lks_first_child(root, "Options"), "Option");
    for (; entry != nullptr; entry = lks_next_sibling(entry, "Option")) {
        bool has_text = entry->children != nullptr && entry->children->type == XML_TEXT_NODE;
        LKS_TRY(keep_entry(entry, has_text ? (char *)entry->children->content : "", &model->options, err));
    }
    return LKS_OK;
}

/* The range is only a record, so one that cannot be read is 0. */
static double range_end(const xmlNode *element, const char *name)
{
    double value = 0;
    lks_error ignored;
    return lks_read_number(element, name, &value, &ignored) == LKS_OK ? value : 0;
}

static lks_status read_variable(const xmlNode *element, lks_variables *list, lks_error *err)
{
    const char *name = nullptr;
    LKS_TRY(lks_read_text(element, "Expression", &name, err));
    lks_variable variable = {(char *)lks_attribute(element, LKS_XML_NAME, name),
                             (char *)lks_attribute(element, "Label", name),
                             (char *)lks_attribute(element, "Title", name),
                             (char *)lks_attribute(element, "Unit", ""),
                             (char *)lks_attribute(element, "Internal", name),
                             (char *)lks_attribute(element, "Type", "F"),
                             range_end(element, "Min"),
                             range_end(element, "Max")};
    return lks_at_line(element, lks_variables_add_copy(list, &variable, err), err);
}

static lks_status read_variables(const xmlNode *root, const lks_xml_list *names, lks_model *model, lks_error *err)
{
    const xmlNode *section = lks_first_child(root, names->element), *element = lks_first_child(section, names->child);
    int count = 0;
    if (section != nullptr)
        LKS_TRY(lks_read_count(section, names->count, names->child, &count, err));
    for (int i = 0; i < count; i++, element = lks_next_sibling(element, names->child)) {
        LKS_TRY(lks_read_expected(element, names->index, i, err));
        LKS_TRY(read_variable(element, (lks_variables *)((char *)model + names->offset), err));
    }
    return LKS_OK;
}

/* The signal is the class named Signal, or else the first; all others are background. */
static lks_status read_binary_classes(const xmlNode *section, lks_model *model, lks_error *err)
{
    const xmlNode *first = lks_first_child(section, "Class"), *signal = first;
    for (const xmlNode *element = first; element != nullptr; element = lks_next_sibling(element, "Class"))
        if (strcmp(lks_attribute(element, "Name", ""), "Signal") == 0)
            signal = element;
    const xmlNode *background = signal == first ? lks_next_sibling(first, "Class") : first;
    LKS_TRY(lks_model_add_class(model, lks_attribute(background, "Name", "Background"), err));
    return lks_model_add_class(model, lks_attribute(signal, "Name", "Signal"), err);
}

static lks_status read_classes(const xmlNode *root, lks_model *model, lks_error *err)
{
    const xmlNode *section = lks_first_child(root, "Classes"), *element = lks_first_child(section, "Class");
    int count = 0;
    if (model->task != LKS_MULTICLASS)
        return model->task == LKS_BINARY ? read_binary_classes(section, model, err) : LKS_OK;
    LKS_TRY(lks_read_child(root, "Classes", &section, err));
    LKS_TRY(lks_read_count(section, "NClass", "Class", &count, err));
    for (int i = 0; element != nullptr; i++, element = lks_next_sibling(element, "Class")) {
        const char *name = nullptr;
        LKS_TRY(lks_read_expected(element, "Index", i, err));
        LKS_TRY(lks_read_text(element, "Name", &name, err));
        LKS_TRY(lks_model_add_class(model, name, err));
    }
    return LKS_OK;
}

/* TMVA's Reader does without the list of variables, so we do too. */
static lks_status settle_variables(const xmlNode *root, const xmlNode *weights, lks_model *model, lks_error *err)
{
    int64_t inputs = lks_shape_size(model->net.input);
    bool unnamed = lks_first_child(root, "Variables") == nullptr && inputs <= MAX_UNNAMED_VARIABLES;
    for (int i = 0; unnamed && i < inputs; i++) {
        char name[24];
        snprintf(name, sizeof name, "x[%d]", i);
        LKS_TRY(lks_variables_add(&model->variables, name, err));
    }
    if (inputs != model->variables.count)
        return lks_refuse(weights, err, "the net takes %lld inputs, but the file lists %d variables", (long long)inputs,
                          model->variables.count);
    return LKS_OK;
}

static lks_status read_method(const xmlNode *root, lks_model *model, lks_error *err)
{
    const xmlNode *weights = nullptr;
    LKS_TRY(check_method(root, err));
    LKS_TRY(lks_read_child(root, "Weights", &weights, err));
    LKS_TRY(read_settings(weights, model, err));
    LKS_TRY(read_record(root, model, err));
    for (int i = 0; i < LKS_XML_LISTS; i++)
        if (i != LKS_XML_TARGETS || model->task == LKS_REGRESSION)
            LKS_TRY(read_variables(root, &lks_xml_lists[i], model, err));
    LKS_TRY(read_classes(root, model, err));
    LKS_TRY(lks_read_net(weights, model, err));
    LKS_TRY(settle_variables(root, weights, model, err));
    return lks_read_transforms(lks_first_child(root, "Transformations"), model, err);
}

/* Closes the stream. NULL stands for one that could not be opened. */
static lks_status read_stream(FILE *stream, const char *name, lks_model *model, lks_error *err)
{
    *model = (lks_model){};
    if (stream == nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "cannot read %s: %s", name, strerror(errno));
    xmlDoc *document = nullptr;
    lks_status status = lks_read_document(stream, &document, err);
    fclose(stream);
    if (status == LKS_OK)
        status = read_method(xmlDocGetRootElement(document), model, err);
    xmlFreeDoc(document);
    if (status != LKS_OK) {
        lks_model_free(model);
        lks_error_prefix(err, "%s", name);
    }
    return status;
}

lks_status lks_xml_read(const char *path, lks_model *model, lks_error *err)
{
    return read_stream(fopen(path, "rb"), path, model, err);
}

lks_status lks_xml_parse(const char *bytes, size_t size, const char *name, lks_model *model, lks_error *err)
{
    return read_stream(fmemopen((void *)bytes, size, "rb"), name, model, err);
}
