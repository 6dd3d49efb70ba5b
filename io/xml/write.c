/* Writes a weight file's frame and its descriptive sections. */
#include "core/options/text.h"
#include "io/file.h"
#include "io/xml/writer.h"
#include "io/xml/xml.h"

#include <errno.h>
#include <libxml/hash.h>
#include <stdlib.h>
#include <string.h>

/* The Reader finds a transform's inputs by name, and takes the first that matches. */
static bool has_distinct_names(const lks_variables *list, lks_error *why)
{
    xmlHashTable *seen = xmlHashCreate(list->count);
    bool distinct = true;
    for (int i = 0; i < list->count && distinct; i++) {
        char *name = lks_reader_name(list->item[i].expression);
        distinct = xmlHashAddEntry(seen, BAD_CAST name, why) == 0;
        if (!distinct)
            lks_error_set(why,
                          "TMVA's Reader will refuse this model: two columns are named \"%.80s\", and it finds the "
                          "inputs of VarTransform by name",
                          list->item[i].expression);
        free(name);
    }
    xmlHashFree(seen, nullptr);
    return distinct;
}

bool lks_xml_suits_reader(const lks_model *model, lks_error *why)
{
    if (model->task == LKS_AUTOENCODER) {
        lks_error_set(why,
                      "TMVA's Reader will refuse this model, as it has no anomaly score; `lockstep export` gives it "
                      "as ONNX or C");
        return false;
    }
    if (lks_net_is_graph(&model->net)) {
        lks_error_set(why, "TMVA's Reader will refuse this model, which is more than a chain of its layers; `lockstep "
                           "export` gives it as ONNX or C");
        return false;
    }
    if (lks_chain_target_steps(&model->transforms, model->transforms.step_count) > 1) {
        lks_error_set(why, "TMVA's Reader will refuse this model: several steps of VarTransform take targets, and it "
                           "would undo only the first");
        return false;
    }
    return model->transforms.step_count == 0 ||
           (has_distinct_names(&model->variables, why) && has_distinct_names(&model->targets, why));
}

static void write_entry(lks_writer *w, const char *name, const char *value)
{
    lks_write_open(w, "Info");
    lks_write_text(w, "name", name);
    lks_write_text(w, "value", value);
    lks_write_close(w);
}

static void write_record(lks_writer *w, const lks_model *model)
{
    lks_write_open(w, "GeneralInfo");
    /* The Reader picks its rules by this. */
    if (lks_pairs_get(&model->info, "TMVA Release") == nullptr)
        write_entry(w, "TMVA Release", "4.2.1 [262657]");
    for (int i = 0; i < model->info.count; i++)
        write_entry(w, model->info.item[i].key, model->info.item[i].value);
    write_entry(w, "AnalysisType", lks_xml_analysis_types[model->task]);
    write_entry(w, LKS_XML_VERSION_KEY, lks_number_format(LKS_XML_VERSION).text);
    lks_write_close(w);
    lks_write_open(w, "Options");
    for (int i = 0; i < model->options.count; i++) {
        lks_write_open(w, "Option");
        lks_write_text(w, "name", model->options.item[i].key);
        lks_write_text(w, "modified", "Yes");
        lks_write_content(w, model->options.item[i].value);
        lks_write_close(w);
    }
    lks_write_close(w);
}

static void write_variables(lks_writer *w, const lks_model *model, const lks_xml_list *names)
{
    const lks_variables *list = (const lks_variables *)((const char *)model + names->offset);
    lks_write_open(w, names->element);
    lks_write_number(w, names->count, list->count);
    for (int i = 0; i < list->count; i++) {
        const lks_variable *variable = &list->item[i];
        lks_write_open(w, names->child);
        lks_write_number(w, names->index, i);
        lks_write_name(w, "Expression", variable->expression);
        lks_write_name(w, "Label", variable->label);
        lks_write_text(w, "Title", variable->title);
        lks_write_text(w, "Unit", variable->unit);
        lks_write_name(w, "Internal", variable->internal);
        lks_write_text(w, "Type", variable->type);
        lks_write_number(w, "Min", variable->min);
        lks_write_number(w, "Max", variable->max);
        if (strpbrk(variable->expression, " :") != nullptr)
            lks_write_text(w, LKS_XML_NAME, variable->expression);
        lks_write_close(w);
    }
    lks_write_close(w);
}

/* TMVA takes class 0 for the signal, where our labels have it at 1. */
static void write_classes(lks_writer *w, const lks_model *model)
{
    int count = model->task == LKS_REGRESSION ? 1 : model->class_count;
    lks_write_open(w, "Classes");
    lks_write_number(w, "NClass", count);
    for (int i = 0; i < count; i++) {
        int label = model->task == LKS_BINARY ? count - 1 - i : i;
        lks_write_open(w, "Class");
        lks_write_text(w, "Name", model->task == LKS_REGRESSION ? "Regression" : model->classes[label]);
        lks_write_number(w, "Index", i);
        lks_write_close(w);
    }
    lks_write_close(w);
}

static void write_method(lks_writer *w, const lks_model *model)
{
    lks_error why;
    lks_write_open(w, "MethodSetup");
    lks_write_text(w, "Method", lks_xml_suits_reader(model, &why) ? LKS_XML_METHOD "DL" : LKS_XML_OWN_METHOD "DL");
    write_record(w, model);
    write_variables(w, model, &lks_xml_lists[LKS_XML_VARIABLES]);
    write_variables(w, model, &lks_xml_lists[LKS_XML_SPECTATORS]);
    write_classes(w, model);
    if (model->task == LKS_REGRESSION)
        write_variables(w, model, &lks_xml_lists[LKS_XML_TARGETS]);
    lks_write_xml_transforms(w, model);
    lks_write_open(w, "MVAPdfs");
    lks_write_close(w);
    lks_write_net(w, model);
    lks_write_close(w);
}

/* The stream keeps its own errors, which libxml2 would print. */
static int put_bytes(void *stream, const char *bytes, int size)
{
    fwrite(bytes, 1, (size_t)size, stream);
    return size;
}

static lks_status write_stream(const lks_model *model, FILE *stream, lks_error *err)
{
    xmlOutputBuffer *buffer = xmlOutputBufferCreateIO(put_bytes, nullptr, stream, nullptr);
    lks_writer w = {buffer != nullptr ? xmlNewTextWriter(buffer) : nullptr, LKS_OK, err};
    if (w.xml == nullptr) {
        xmlOutputBufferClose(buffer);
        return lks_out_of_memory(err);
    }
    if (xmlTextWriterSetIndent(w.xml, 1) < 0 || xmlTextWriterSetIndentString(w.xml, BAD_CAST "  ") < 0 ||
        xmlTextWriterStartDocument(w.xml, nullptr, "UTF-8", nullptr) < 0)
        w.status = lks_out_of_memory(err);
    write_method(&w, model);
    if (w.status == LKS_OK && xmlTextWriterEndDocument(w.xml) < 0)
        w.status = lks_out_of_memory(err);
    xmlFreeTextWriter(w.xml);
    return w.status;
}

lks_status lks_xml_format(const lks_model *model, char **bytes, size_t *size, lks_error *err)
{
    lks_text text;
    *bytes = nullptr;
    LKS_TRY(lks_text_open(&text, err));
    lks_status status = write_stream(model, text.stream, err);
    LKS_TRY(lks_text_close(&text, bytes, err));
    *size = text.size;
    if (status != LKS_OK) {
        free(*bytes);
        *bytes = nullptr;
    }
    return status;
}

static lks_status write_file(const lks_model *model, const char *path, lks_error *err)
{
    FILE *stream = fopen(path, "wb");
    if (stream == nullptr)
        return lks_fail(err, LKS_ERR_RUN, "%s", strerror(errno));
    char buffer[1 << 16];
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    lks_status status = write_stream(model, stream, err);
    bool failed = ferror(stream) != 0;
    if ((fclose(stream) != 0 || failed) && status == LKS_OK)
        return lks_fail(err, LKS_ERR_RUN, "%s", strerror(errno));
    return status;
}

lks_status lks_xml_write(const lks_model *model, const char *path, lks_error *err)
{
    lks_draft draft;
    if (lks_draft_begin(&draft, path, err) != LKS_OK)
        return LKS_ERR_RUN;
    lks_status status = write_file(model, draft.temporary, err);
    if (status == LKS_OK)
        return lks_draft_commit(&draft, err);
    lks_draft_discard(&draft);
    lks_error_prefix(err, "cannot write %s", path);
    return status;
}
