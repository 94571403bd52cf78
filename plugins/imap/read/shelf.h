/* A folder being read on a borrowed connection. */
#pragma once

#include "plugins/imap/read/cache.h"
#include "plugins/imap/session/select.h"

/* Within any server's limits on a line, and on the messages of a command. */
#define SHELF_COMMAND_UIDS 800

/* A connection, and the folder that this call last opened on it. */
struct desk {
	struct imap *imap;
	const struct shelf *open; /* clear it to get a fresh view */
};

typedef struct desk Desk;

bool desk_borrow(struct desk *desk, struct call *call,
    const struct account *account, struct error *err);
void desk_release(struct desk *desk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Desk, desk_release)

struct shelf {
	struct desk *desk;
	struct imap_folder *folder;
	/* What it must be, or 0 for any; once it was opened, what it is. */
	uint32_t uidvalidity;
	uint32_t exists; /* when it was last opened */
	bool refused; /* the server would not open it, when last asked */
	bool overflowed; /* see shelf_survive_overflow() */
};

/* Runs the commands in one round trip, behind EXAMINE unless it is open. */
bool shelf_run(
    struct shelf *shelf, struct imap_exchange *exchange, struct error *err);

/*
 * The same for commands on messages that may be gone by now, which some servers
 * answer with NO.
 */
bool shelf_run_fetch(
    struct shelf *shelf, struct imap_exchange *exchange, struct error *err);

/* Opens it anew, with no other command. */
bool shelf_open(struct shelf *shelf, struct error *err);

/* Clears *err, and gives the desk a connection that works. */
bool shelf_reconnect(struct shelf *shelf, struct error *err);

/*
 * Strangers decide how large a message's description is, and a reply past the
 * account's limits costs the connection. If that is what *err says, this clears
 * it, sets ->overflowed and connects again.
 */
bool shelf_survive_overflow(struct shelf *shelf, struct error *err);

/* Adds UID FETCH commands for an array of uint32_t, which it sorts. */
void shelf_ask_fetch(struct imap_exchange *exchange, GArray *uids,
    const char *items, bool may_fail);

struct cache_key shelf_key(
    const struct shelf *shelf, enum cache_kind kind, uint64_t number);
