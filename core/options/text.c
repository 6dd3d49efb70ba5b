#include "core/options/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

char *lks_text_next(char **rest, const char *separators)
{
    char *piece = strsep(rest, separators);
    while (piece != nullptr && *piece == '\0')
        piece = strsep(rest, separators);
    return piece;
}

lks_status lks_text_real(const char *text, double min, double max, double *value, lks_error *err)
{
    char *end = nullptr;
    double number = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(number) || strpbrk(text, "xX") != nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "\"%.80s\" is not a number", text);
    if (number < min || number > max)
        return lks_fail(err, LKS_ERR_INPUT, "%.80s is out of range; it must be at %s %s", text,
                        number < min ? "least" : "most", lks_number_format(number < min ? min : max).text);
    *value = number;
    return LKS_OK;
}

lks_status lks_text_whole(const char *text, double min, double max, double *value, lks_error *err)
{
    LKS_TRY(lks_text_real(text, min, max, value, err));
    if (*value != floor(*value))
        return lks_fail(err, LKS_ERR_INPUT, "%.80s is not a whole number", text);
    return LKS_OK;
}

lks_number_text lks_number_format(double value)
{
    lks_number_text out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, nullptr) == value)
            break;
    }
    return out;
}

lks_status lks_text_open(lks_text *text, lks_error *err)
{
    *text = (lks_text){};
    text->stream = open_memstream(&text->text, &text->size);
    return text->stream == nullptr ? lks_out_of_memory(err) : LKS_OK;
}

lks_status lks_text_close(lks_text *text, char **out, lks_error *err)
{
    bool failed = ferror(text->stream) != 0;
    if (fclose(text->stream) != 0 || failed || text->text == nullptr) {
        free(text->text);
        return lks_out_of_memory(err);
    }
    free(*out);
    *out = text->text;
    return LKS_OK;
}
