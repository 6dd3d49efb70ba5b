/* Numbers as files store them, and their conversion to floats. */
#ifndef LKS_IO_DATA_NUMBER_H
#define LKS_IO_DATA_NUMBER_H
#include "core/transform/widest.h"

#include <stdint.h>

typedef enum {
    LKS_INT8,
    LKS_INT16,
    LKS_INT32,
    LKS_INT64,
    LKS_UINT8,
    LKS_UINT16,
    LKS_UINT32,
    LKS_UINT64,
    LKS_FLOAT16,
    LKS_FLOAT32,
    LKS_FLOAT64,
    LKS_NUMBER_KINDS
} lks_number_kind;

typedef struct {
    lks_number_kind kind;
    bool swapped; /* its byte order is not this machine's */
} lks_number;

/* As NumPy calls them. */
const char *lks_number_name(lks_number_kind kind);
int lks_number_size(lks_number_kind kind);
/* From NumPy's letter, i, u or f, and the size in bytes. False if there is no such number. */
bool lks_number_find(char letter, int64_t size, bool big_endian, lks_number *number);

static inline bool lks_number_is_float(lks_number_kind kind)
{
    return kind >= LKS_FLOAT16;
}

/* Evenly spaced values of one record, and where they go in a row. */
typedef struct {
    lks_number number;
    int64_t from, from_step; /* bytes */
    int64_t to, to_step;     /* values */
    int64_t count;
} lks_stride;

/* Records are `record_bytes` apart and rows `row_width` values. */
void lks_stride_to_floats(const lks_stride *run, const char *records, int64_t record_bytes, float *rows,
                          int64_t row_width, int64_t count);
/* The same, keeping the kind of number, in this machine's byte order. */
void lks_stride_copy(const lks_stride *run, const char *records, int64_t record_bytes, char *rows, int64_t row_width,
                     int64_t count);
/* The place of the first value that is NaN or infinite, or -1. */
int64_t lks_first_not_finite(const float *values, int64_t count);

#endif
