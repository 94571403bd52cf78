/* Fetches what is to be shown of items, in as few round trips as it can. */
#pragma once

#include "plugins/imap/read/item.h"

/*
 * Fetches what the items still lack and the cache does not have, all at once,
 * unless that is too much. They may be of several folders.
 */
bool items_load(
    struct item *const *items, size_t count, unsigned need, struct error *err);

/*
 * Call this on each before its use. It then has all that is needed, or is
 * .gone. Adds its memory to *weight.
 */
bool item_finish(
    struct item *item, unsigned need, size_t *weight, struct error *err);
