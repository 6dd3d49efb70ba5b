/* Numbers in options and files have a decimal point, whatever locale a program around the library has set. */
#ifndef LKS_CORE_PLAIN_LOCALE_H
#define LKS_CORE_PLAIN_LOCALE_H
#include <locale.h>

/* For this thread. Returns the locale to restore. The C locale is static, so this allocates nothing. */
static inline locale_t lks_plain_locale_begin(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void lks_plain_locale_end(locale_t before)
{
    freelocale(uselocale(before));
}

#endif
