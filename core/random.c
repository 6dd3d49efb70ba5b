#include "core/random.h"

#include <Random123/philox.h>

lks_bits lks_random(uint64_t seed, lks_purpose purpose, uint32_t stream, uint32_t major, uint64_t minor)
{
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    philox4x32_ctr_t counter = {{(uint32_t)minor, (uint32_t)(minor >> 32), major, stream << 8 | purpose}};
    philox4x32_ctr_t drawn = philox4x32(counter, key);
    return (lks_bits){{drawn.v[0], drawn.v[1], drawn.v[2], drawn.v[3]}};
}
