/*
 * Commands in several folders, in one round trip. It is only a short cut: where
 * a reply is anything but plain, the caller asks again through shelf_run(),
 * which knows what to do.
 */
#pragma once

#include "plugins/imap/read/shelf.h"

typedef struct tour Tour;

struct tour *tour_new(struct desk *desk);
void tour_free(struct tour *tour);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tour, tour_free)

/* Takes the exchange's commands, if it has any, to run them in that folder. */
bool tour_add(struct tour *tour, struct shelf *shelf,
    struct imap_exchange *exchange, struct error *err);

/* As an exchange's max_memory. */
void tour_limit_memory(struct tour *tour, size_t bytes);

bool tour_run(struct tour *tour, struct error *err);

/*
 * An exchange with nothing but that folder's responses, which the tour owns.
 * NULL unless the folder was added and all went well there.
 */
const struct imap_exchange *tour_answer(
    const struct tour *tour, const struct shelf *shelf);
