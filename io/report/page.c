#include "io/report/page.h"

#include <libxml/entities.h>
#include <libxml/globals.h>
#include <math.h>
#include <stdarg.h>

static const char STYLE[] =
    "body{margin:0 auto;max-width:1500px;padding:20px;background:#f4f5f7;color:#1c2330;"
    "font:14px/1.45 system-ui,sans-serif}\n"
    "h1{font-size:22px;margin:0}h2{font-size:16px;margin:0 0 8px}h3{font-size:13px;margin:8px 0 0}\n"
    "p{margin:8px 0 0;color:#566072}section p{font-size:12.5px}\n"
    "header ul{display:flex;flex-wrap:wrap;gap:12px;margin:14px 0;padding:0;list-style:none}\n"
    "header li,section{background:#fff;border:1px solid #dde1e8;border-radius:8px;padding:14px 16px}\n"
    "header li{flex:1 1 130px;color:#566072}header b{display:block;font-size:22px;color:#1c2330}\n"
    "main{columns:440px;column-gap:12px}\n"
    "section{overflow-x:auto;break-inside:avoid;margin-bottom:12px}#settings{column-span:all;margin-top:12px}\n"
    "table{border-collapse:collapse;width:100%;margin-top:8px;font-size:13px;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:3px 6px;text-align:right;border-bottom:1px solid #eceef2}th{color:#566072}\n"
    ".name{text-align:left;overflow-wrap:anywhere;unicode-bidi:isolate;min-width:7em}\n"
    ".grid td,.grid th{text-align:center;padding:5px 2px;min-width:0;font-size:12px}.grid{table-layout:fixed}\n"
    ".scroll{max-height:440px;overflow:auto}.bar{width:32%}.bar svg{width:100%;height:14px;display:block}\n"
    ".many{display:grid;grid-template-columns:1fr 1fr;gap:0 10px}\n"
    "dl{columns:340px;margin:0;font-size:13px}dl div{break-inside:avoid;overflow-wrap:anywhere}\n"
    "dt,dd{display:inline;margin:0}dt{color:#566072}\n"
    ".plot{width:100%;display:block}.plot text{font-size:12px;fill:#566072;text-anchor:middle}\n"
    ".plot .end{text-anchor:end}.plot .start{text-anchor:start}\n"
    "path{fill:none;stroke:currentColor;stroke-width:1.8;stroke-linejoin:round}\n"
    ".mesh{stroke:#e6e9ee;stroke-width:1}.rule{stroke:#8a93a3;stroke-width:1;stroke-dasharray:3 3}\n"
    ".dashed{stroke-dasharray:5 4}.filled{fill:currentColor;fill-opacity:.22;stroke-width:1}\n"
    ".dots,.cloud,.mark{stroke-linecap:round}.dots{stroke-width:4.5}.cloud{stroke-width:3;opacity:.45}"
    ".mark{stroke-width:9}\n"
    ".key{display:inline-block;margin-right:14px;font-size:12.5px}.key svg{width:22px;height:10px;margin-right:5px}\n"
    "header .good{color:#17733b}header .bad,.bad{color:#b3261e}\n"
    ".c0{color:#d55e00}.c1{color:#0072b2}.c2{color:#009e73}.c3{color:#cc79a7}.c4{color:#e69f00}"
    ".c5{color:#56b4e9}.c6{color:#6f4bb8}.c7{color:#7a5230}.c8{color:#333}.c9{color:#99a32b}\n";

void lks_page_open(FILE *out, const char *title)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>%s</title>\n<style>\n%s</style></head>\n<body><header><h1>%s</h1>\n",
            title, STYLE, title);
}

void lks_page_text(FILE *out, const char *text)
{
    xmlChar *escaped = xmlEncodeSpecialChars(nullptr, (const xmlChar *)text);
    fputs(escaped ? (const char *)escaped : "?", out);
    xmlFree(escaped);
}

void lks_page_number(FILE *out, double value)
{
    if (isfinite(value))
        fprintf(out, fabs(value) >= 1e4 && fabs(value) < 1e9 ? "%.0f" : "%.4g", value);
    else
        fputs(isnan(value) ? "&ndash;" : value > 0 ? "&infin;" : "-&infin;", out);
}

void lks_page_name_cell(FILE *out, const char *text)
{
    fputs("<td class=\"name\">", out);
    lks_page_text(out, text);
    fputs("</td>", out);
}

void lks_page_number_cell(FILE *out, double value)
{
    fputs("<td>", out);
    lks_page_number(out, value);
    fputs("</td>", out);
}

void lks_page_shaded_cell(FILE *out, double share)
{
    share = fmin(fmax(share, 0), 1);
    fprintf(out, "<td style=\"background:rgba(0,98,160,%.2f)%s\">", share, share > 0.6 ? ";color:#fff" : "");
}

void lks_page_headline(FILE *out, const char *title, double value)
{
    fprintf(out, "<li>%s<b>", title);
    lks_page_number(out, value);
    fputs("</b></li>\n", out);
}

void lks_page_section(FILE *out, const char *id, const char *title)
{
    fprintf(out, "<section id=\"%s\"><h2>%s</h2>\n", id, title);
}

void lks_page_section_end(FILE *out, const char *caption, ...)
{
    va_list values;
    va_start(values, caption);
    fputs("<p>", out);
    vfprintf(out, caption, values);
    fputs("</p></section>\n", out);
    va_end(values);
}

void lks_page_path(FILE *out, lks_stroke stroke, int colour)
{
    static const char *const classes[] = {"line", "dashed", "rule", "filled", "dots", "cloud", "mark"};
    fprintf(out, "<path class=\"%s c%d\" d=\"", classes[stroke], colour % LKS_COLOURS);
}

void lks_page_key(FILE *out, lks_stroke stroke, int colour, const char *name, const char *suffix)
{
    fputs("<span class=\"key\"><svg>", out);
    lks_page_path(out, stroke, colour);
    fputs(stroke == LKS_FILLED ? "M1 1h20v8h-20z" : stroke >= LKS_DOTS ? "M11 5h0" : "M0 5h22", out);
    fputs("\"/></svg><bdi>", out);
    lks_page_text(out, name);
    fprintf(out, "</bdi>%s</span>", suffix);
}
