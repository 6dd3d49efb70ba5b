/* The numbers of a matrix, to text and back. A net has millions, and printf and strtod are ten times slower. */
#ifndef LKS_IO_XML_NUMBERS_H
#define LKS_IO_XML_NUMBERS_H

enum { LKS_FLOAT_TEXT = 16 };

/* Prints a finite value with the nine digits that read back as the same float, and no NUL. Returns the end. */
char *lks_float_print(float value, char *out);
/* As strtod, for decimal numbers alone. Returns the end, or NULL if there is no such number. */
const char *lks_decimal_scan(const char *text, double *value);

#endif
