#include "io/data/number.h"

#include <math.h>
#include <string.h>

#define INLINED static inline __attribute__((always_inline))

static const struct {
    const char *name;
    int size;
} kinds[LKS_NUMBER_KINDS] = {{"int8", 1},   {"int16", 2},  {"int32", 4},   {"int64", 8},   {"uint8", 1},  {"uint16", 2},
                             {"uint32", 4}, {"uint64", 8}, {"float16", 2}, {"float32", 4}, {"float64", 8}};

const char *lks_number_name(lks_number_kind kind)
{
    return kinds[kind].name;
}

int lks_number_size(lks_number_kind kind)
{
    return kinds[kind].size;
}

bool lks_number_find(char letter, int64_t size, bool big_endian, lks_number *number)
{
    for (int kind = 0; kind < LKS_NUMBER_KINDS; kind++) {
        if (kinds[kind].name[0] == letter && kinds[kind].size == size) {
            *number = (lks_number){kind, size > 1 && big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)};
            return true;
        }
    }
    return false;
}

INLINED float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

INLINED uint32_t to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* No step makes a denormal float, so the result is the same where those are flushed. */
INLINED float from_half(uint16_t half)
{
    uint32_t size = half & 0x7fffU;
    uint32_t normal = (size << 13) + (size >= 0x7c00 ? 224U << 23 : 112U << 23);
    uint32_t small = to_bits((float)(int32_t)size * 0x1p-24F), is_small = -(uint32_t)(size < 0x400);
    return from_bits((small & is_small) | (normal & ~is_small) | (half & 0x8000U) << 16);
}

INLINED float load(lks_number_kind kind, bool swapped, const char *bytes)
{
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } v;
    memcpy(&v, bytes, (size_t)kinds[kind].size);
    if (swapped && kinds[kind].size == 2)
        v.u16 = __builtin_bswap16(v.u16);
    if (swapped && kinds[kind].size == 4)
        v.u32 = __builtin_bswap32(v.u32);
    if (swapped && kinds[kind].size == 8)
        v.u64 = __builtin_bswap64(v.u64);
    switch (kind) {
    case LKS_INT8:
        return v.i8;
    case LKS_INT16:
        return v.i16;
    case LKS_INT32:
        return (float)v.i32;
    case LKS_INT64:
        return (float)v.i64;
    case LKS_UINT8:
        return v.u8;
    case LKS_UINT16:
        return v.u16;
    case LKS_UINT32:
        return (float)v.u32;
    case LKS_UINT64:
        return (float)v.u64;
    case LKS_FLOAT16:
        return from_half(v.u16);
    case LKS_FLOAT32:
        return v.f32;
    default:
        return (float)v.f64;
    }
}

typedef struct {
    int64_t count, from_step, to_step;
} axis;

enum { PIECE = 8 };

INLINED void convert_piece(lks_number_kind kind, bool swapped, const char *from, float *to)
{
    float piece[PIECE];
    if (kind == LKS_FLOAT32 && !swapped) {
        memcpy(to, from, sizeof piece);
        return;
    }
    /* Kept as a loop, which the compiler makes one vector operation; unrolled first, it would not. */
#pragma GCC unroll 1
    for (int k = 0; k < PIECE; k++)
        piece[k] = load(kind, swapped, from + k * kinds[kind].size);
    memcpy(to, piece, sizeof piece);
}

INLINED void convert_grid(lks_number_kind kind, bool swapped, const char *restrict from, float *restrict to, axis outer,
                          axis inner)
{
    const int size = kinds[kind].size;
    bool packed = inner.from_step == size && inner.to_step == 1 && inner.count >= PIECE;
    for (int64_t o = 0; o < outer.count; o++) {
        const char *source = from + o * outer.from_step;
        float *target = to + o * outer.to_step;
        /* The last piece overlaps the one before it, so a short row needs no scalar tail. */
        for (int64_t i = 0; packed && i < inner.count; i += PIECE) {
            int64_t start = i + PIECE > inner.count ? inner.count - PIECE : i;
            convert_piece(kind, swapped, source + start * size, target + start);
        }
        for (int64_t i = 0; !packed && i < inner.count; i++)
            target[i * inner.to_step] = load(kind, swapped, source + i * inner.from_step);
    }
}

#define CONVERT(kind)                                                                                                  \
    case kind:                                                                                                         \
        if (run->number.swapped)                                                                                       \
            convert_grid(kind, true, records + run->from, rows + run->to, outer, inner);                               \
        else                                                                                                           \
            convert_grid(kind, false, records + run->from, rows + run->to, outer, inner);                              \
        break

LKS_WIDEST void lks_stride_to_floats(const lks_stride *run, const char *records, int64_t record_bytes, float *rows,
                                     int64_t row_width, int64_t count)
{
    axis down = {count, record_bytes, row_width}, across = {run->count, run->from_step, run->to_step};
    bool narrow = run->count < PIECE;
    axis outer = narrow ? across : down, inner = narrow ? down : across;
    switch (run->number.kind) {
        CONVERT(LKS_INT8);
        CONVERT(LKS_INT16);
        CONVERT(LKS_INT32);
        CONVERT(LKS_INT64);
        CONVERT(LKS_UINT8);
        CONVERT(LKS_UINT16);
        CONVERT(LKS_UINT32);
        CONVERT(LKS_UINT64);
        CONVERT(LKS_FLOAT16);
        CONVERT(LKS_FLOAT32);
        CONVERT(LKS_FLOAT64);
    default:
        break;
    }
}

void lks_stride_copy(const lks_stride *run, const char *records, int64_t record_bytes, char *rows, int64_t row_width,
                     int64_t count)
{
    int size = kinds[run->number.kind].size;
    for (int64_t row = 0; row < count; row++) {
        for (int64_t i = 0; i < run->count; i++) {
            const char *from = records + row * record_bytes + run->from + i * run->from_step;
            char *to = rows + (row * row_width + run->to + i * run->to_step) * size;
            for (int byte = 0; byte < size; byte++)
                to[byte] = from[run->number.swapped ? size - 1 - byte : byte];
        }
    }
}

LKS_WIDEST int64_t lks_first_not_finite(const float *values, int64_t count)
{
    /* Adding one to an exponent of all ones carries into the sign. */
    uint32_t carried = 0;
    for (int64_t i = 0; i < count; i++)
        carried |= (to_bits(values[i]) & 0x7f800000U) + 0x00800000U;
    for (int64_t i = 0; carried >> 31 && i < count; i++) {
        if (!isfinite(values[i]))
            return i;
    }
    return -1;
}
