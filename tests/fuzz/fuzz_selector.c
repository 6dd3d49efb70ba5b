/* A slice that is taken stays inside its axes, and a selector's own text parses to the same path. */
#include "io/data/labels.h"
#include "tests/fuzz/fuzz.h"

static void check(const lks_selector *selector, lks_pool *pool, lks_error *err)
{
    static const int64_t size[] = {7, 1, 12};
    lks_selector_list again;
    lks_fuzz_require(lks_selectors_parse("--x", selector->text, pool, &again, err) == LKS_OK && again.count == 1 &&
                         strcmp(again.item->path, selector->path) == 0,
                     "the text parses to itself", err);
    for (int axes = 0; axes <= 3; axes++) {
        lks_picks picks[3];
        bool taken = lks_fuzz_accepted(lks_selector_pick(selector, axes, size, pool, picks, err), err);
        for (int axis = 0; taken && axis < axes; axis++) {
            lks_fuzz_require(picks[axis].count > 0, "something is taken", err);
            for (int64_t i = 0; i < picks[axis].count; i++)
                lks_fuzz_require(picks[axis].place[i] >= 0 && picks[axis].place[i] < size[axis], "inside", err);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lks_error err = {""};
    lks_pool pool = {};
    lks_selector_list list;
    lks_label_map map;
    const char *text = lks_pool_print(&pool, "%.*s", (int)size, size ? (const char *)data : "");
    bool taken = lks_fuzz_accepted(lks_selectors_parse("--x", text, &pool, &list, &err), &err);
    for (int i = 0; taken && i < list.count; i++)
        check(&list.item[i], &pool, &err);
    taken = lks_fuzz_accepted(lks_label_map_parse(text, &pool, &map, &err), &err);
    for (int i = 0; taken && i < map.value_count; i++)
        lks_fuzz_require(map.class_of[i] < map.class_count && *map.value[i], "a value has a class", &err);
    lks_pool_free(&pool);
    return 0;
}
