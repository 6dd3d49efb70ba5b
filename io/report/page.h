/* The pieces of an HTML page. Only `lks_page_text` and what calls it may be given words from files. */
#ifndef LKS_IO_REPORT_PAGE_H
#define LKS_IO_REPORT_PAGE_H
#include <stdio.h>

/* The style sheet has the classes c0 to c9. */
enum { LKS_COLOURS = 10 };

/* Those from LKS_DOTS on leave their points unjoined. */
typedef enum { LKS_LINE, LKS_DASHED, LKS_RULE, LKS_FILLED, LKS_DOTS, LKS_CLOUD, LKS_MARK } lks_stroke;

/* Starts an SVG path, up to its coordinates. */
void lks_page_path(FILE *out, lks_stroke stroke, int colour);

void lks_page_open(FILE *out, const char *title);
void lks_page_text(FILE *out, const char *text);
/* Four digits, or a dash for NaN. */
void lks_page_number(FILE *out, double value);
/* Table cells. */
void lks_page_name_cell(FILE *out, const char *text);
void lks_page_number_cell(FILE *out, double value);
/* A cell that is shaded by a share from 0 to 1; the caller adds its contents. */
void lks_page_shaded_cell(FILE *out, double share);
/* A large number at the top of the page. */
void lks_page_headline(FILE *out, const char *title, double value);

/* `id` names the section in links. */
void lks_page_section(FILE *out, const char *id, const char *title);
void lks_page_section_end(FILE *out, const char *caption, ...) __attribute__((format(printf, 2, 3)));
/* One entry of a legend. */
void lks_page_key(FILE *out, lks_stroke stroke, int colour, const char *name, const char *suffix);

#endif
