/* The three options that have a grammar of their own. Their texts have no blanks. */
#ifndef LKS_CORE_OPTIONS_PARTS_H
#define LKS_CORE_OPTIONS_PARTS_H
#include "core/options/options.h"

#include <stdio.h>

/* Replaces the phases. Cuts up the text. */
lks_status lks_strategy_read(lks_options *options, char *text, lks_error *err);
/* Overwrites the phases of `copy`, without freeing them. */
lks_status lks_strategy_copy(const lks_options *options, lks_options *copy, lks_error *err);
void lks_strategy_free(lks_options *options);
/* Sets PREFIX + key to its value, for each key that has an effect in the phase. */
lks_status lks_phase_describe(const lks_phase *phase, const char *prefix, lks_pairs *pairs, lks_error *err);

/* Checks the syntax alone. */
lks_status lks_layout_check(const char *text, lks_error *err);
/* Builds model->net from options->layout, and adds to the notes. */
lks_status lks_layout_build(lks_options *options, lks_shape data_shape, lks_model *model, lks_error *err);
/* Whether it names inputs, slices or reduces, and so needs the data's own shape and mask. */
bool lks_layout_is_graph(const char *text);
void lks_layout_print_node(const lks_net *net, int index, FILE *out);
void lks_layout_print(const lks_net *net, FILE *out);

/* On the built net: ties its weights, gives each pre-trained layer its phase and decoder, and refuses what cannot work.
 */
lks_status lks_options_settle_autoencoding(lks_options *options, lks_model *model, lks_error *err);

/* Fills model->transforms; with no model, checks the syntax alone. */
lks_status lks_var_transform_read(const char *text, lks_model *model, lks_error *err);
void lks_var_transform_print(const lks_chain *chain, FILE *out);

/* Adds a note under a topic that has at most one. */
lks_status lks_options_note(lks_options *options, const char *topic, lks_error *err, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
