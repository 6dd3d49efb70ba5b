#include "io/data/chunks.h"

#include "core/util.h"

#include <libdeflate.h>
#include <lzf.h>
#include <stdlib.h>
#include <string.h>

struct lks_chunks {
    hid_t dataset;
    int axes, codec; /* the codec is 0 for none */
    bool shuffled;
    hsize_t shape[LKS_MAX_STORED_AXES];
    size_t item_bytes, bytes, capacity;
    char *buffer[2];
    struct libdeflate_decompressor *inflater;
};

static bool filters_edges(hid_t dataset)
{
    unsigned options = 0;
    hid_t creation = H5Dget_create_plist(dataset);
    H5Pget_chunk_opts(creation, &options);
    lks_h5_close(&creation);
    return !(options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
}

lks_status lks_chunks_create(const lks_dataset *d, lks_chunks **out, lks_error *err)
{
    bool shuffled = d->filter_count > 0 && d->filter[0] == H5Z_FILTER_SHUFFLE;
    int codec = d->filter_count > shuffled ? d->filter[shuffled] : 0;
    *out = nullptr;
    if (!d->chunk[0] || d->filter_count > shuffled + 1 || !filters_edges(d->id) ||
        (codec && codec != H5Z_FILTER_DEFLATE && codec != LKS_FILTER_LZF))
        return LKS_OK;
    lks_chunks *c = *out = calloc(1, sizeof *c);
    if (!c)
        return lks_out_of_memory(err);
    *c = (lks_chunks){.dataset = d->id, .axes = d->axes, .codec = codec, .shuffled = shuffled};
    c->bytes = c->item_bytes = (size_t)d->item_bytes;
    for (int axis = 0; axis < d->axes; axis++)
        c->bytes *= c->shape[axis] = d->chunk[axis];
    c->capacity = c->bytes + c->bytes / 16 + 1024;
    c->buffer[0] = malloc(c->capacity);
    c->buffer[1] = malloc(c->capacity);
    c->inflater = libdeflate_alloc_decompressor();
    return c->buffer[0] && c->buffer[1] && c->inflater ? LKS_OK : lks_out_of_memory(err);
}

void lks_chunks_destroy(lks_chunks *c)
{
    if (!c)
        return;
    libdeflate_free_decompressor(c->inflater);
    free(c->buffer[0]);
    free(c->buffer[1]);
    free(c);
}

/* Puts `planes` neighbouring bytes of items `first` to `last` - 1 in place. */
static inline __attribute__((always_inline)) void weave(const char *restrict from, char *restrict to, size_t items,
                                                        size_t first, size_t last, size_t item_bytes, size_t planes)
{
    for (size_t i = first; i < last; i++) {
        for (size_t plane = 0; plane < planes; plane++)
            to[i * item_bytes + plane] = from[plane * items + i];
    }
}

LKS_WIDEST static void unshuffle(const char *from, char *to, size_t items, size_t item_bytes)
{
    enum { TILE = 256, WORD = 8 };
    if (item_bytes == 2) {
        weave(from, to, items, 0, items, 2, 2);
    } else if (item_bytes == 4) {
        weave(from, to, items, 0, items, 4, 4);
    } else if (item_bytes == WORD) {
        weave(from, to, items, 0, items, WORD, WORD);
    } else if (item_bytes < WORD) {
        for (size_t plane = 0; plane < item_bytes; plane++)
            weave(from + plane * items, to + plane, items, 0, items, item_bytes, 1);
    } else {
        /* Records are put together a word at a time; the last word may overlap the one before it. */
        char words[TILE * WORD];
        for (size_t first = 0; first < items; first += TILE) {
            size_t count = items - first < TILE ? items - first : TILE;
            for (size_t next = 0; next < item_bytes; next += WORD) {
                size_t plane = next + WORD > item_bytes ? item_bytes - WORD : next;
                weave(from + plane * items + first, words, items, 0, count, WORD, WORD);
                for (size_t i = 0; i < count; i++)
                    memcpy(to + (first + i) * item_bytes + plane, words + i * WORD, WORD);
            }
        }
    }
}

/* Returns the plain chunk, or NULL. It is in `place` if that is not NULL. */
static const char *decode(lks_chunks *c, const hsize_t *corner, char *place)
{
    hsize_t stored = 0;
    uint32_t skipped = 0;
    if (H5Dget_chunk_storage_size(c->dataset, corner, &stored) < 0 || stored == 0 || stored > c->capacity)
        return nullptr;
    char *now = place && !c->codec && !c->shuffled && stored == c->bytes ? place : c->buffer[0];
    if (H5Dread_chunk(c->dataset, H5P_DEFAULT, corner, &skipped, now) < 0)
        return nullptr;
    bool shuffled = c->shuffled && !(skipped & 1), compressed = c->codec && !(skipped >> c->shuffled & 1);
    size_t size = stored;
    if (compressed) {
        char *plain = place && !shuffled ? place : c->buffer[1];
        if (c->codec == LKS_FILTER_LZF)
            size = lzf_decompress(now, (unsigned)stored, plain, (unsigned)c->bytes);
        else if (libdeflate_zlib_decompress(c->inflater, now, stored, plain, c->bytes, &size) != LIBDEFLATE_SUCCESS)
            return nullptr;
        now = plain;
    }
    if (size != c->bytes)
        return nullptr;
    if (shuffled) {
        char *woven = place ? place : c->buffer[now == c->buffer[0]];
        unshuffle(now, woven, c->bytes / c->item_bytes, c->item_bytes);
        now = woven;
    }
    return place && now != place ? memcpy(place, now, c->bytes) : now;
}

typedef struct {
    size_t count, from_step, to_step;
} span;

static inline __attribute__((always_inline)) void copy_pieces(const char *from, char *to, span s, size_t bytes)
{
    for (size_t i = 0; i < s.count; i++)
        memcpy(to + i * s.to_step, from + i * s.from_step, bytes);
}

static void copy_box(const char *from, char *to, const span *spans, int axes, size_t bytes)
{
    if (axes > 1) {
        for (size_t i = 0; i < spans->count; i++)
            copy_box(from + i * spans->from_step, to + i * spans->to_step, spans + 1, axes - 1, bytes);
    } else if (bytes == 4) {
        copy_pieces(from, to, *spans, 4);
    } else if (bytes == 8) {
        copy_pieces(from, to, *spans, 8);
    } else if (bytes == 16) {
        copy_pieces(from, to, *spans, 16);
    } else {
        copy_pieces(from, to, *spans, bytes);
    }
}

static bool place_chunk(lks_chunks *c, const hsize_t *corner, const hsize_t *start, const hsize_t *count, char *box)
{
    span spans[LKS_MAX_STORED_AXES] = {};
    size_t from_step = c->item_bytes, to_step = c->item_bytes;
    for (int axis = c->axes - 1; axis >= 0; axis--) {
        size_t inside = (size_t)lks_min((int64_t)c->shape[axis], (int64_t)(start[axis] + count[axis] - corner[axis]));
        spans[axis] = (span){inside, from_step, to_step};
        box += (corner[axis] - start[axis]) * to_step;
        from_step *= c->shape[axis];
        to_step *= count[axis];
    }
    /* Trailing axes that lie together on both sides are copied as one piece. */
    int axes = c->axes;
    size_t piece = c->item_bytes;
    while (axes > 0 && spans[axes - 1].from_step == piece && spans[axes - 1].to_step == piece)
        piece *= spans[--axes].count;
    if (piece == c->bytes)
        return decode(c, corner, box) != nullptr;
    const char *plain = decode(c, corner, nullptr);
    if (plain && axes == 0)
        memcpy(box, plain, piece);
    else if (plain)
        copy_box(plain, box, spans, axes, piece);
    return plain != nullptr;
}

bool lks_chunks_read(lks_chunks *c, const hsize_t *start, const hsize_t *count, char *box)
{
    hsize_t corner[LKS_MAX_STORED_AXES];
    memcpy(corner, start, sizeof corner);
    for (int axis = 0; axis >= 0;) {
        if (!place_chunk(c, corner, start, count, box))
            return false;
        for (axis = c->axes - 1; axis >= 0 && (corner[axis] += c->shape[axis]) >= start[axis] + count[axis]; axis--)
            corner[axis] = start[axis];
    }
    return true;
}
