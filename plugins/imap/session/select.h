/* Opening a folder, in the same round trip as the commands that read it. */
#pragma once

#include "plugins/imap/policy/folder.h"
#include "plugins/imap/session/session.h"

/* What the server said of a folder as it opened it. */
struct imap_view {
	uint32_t uidvalidity;
	uint32_t exists;
};

/*
 * Does imap_find_folder(), then sends EXAMINE followed by the exchange's
 * commands, of which there may be none. Unless uidvalidity is 0, a folder with
 * another value fails with uidvalidity_changed. A sink costs one more round
 * trip. What the server still had to say of the previous folder is dropped.
 * Further commands on this folder go through imap_run().
 */
bool imap_examine(struct imap *imap, struct imap_folder *folder,
    uint32_t uidvalidity, struct imap_exchange *exchange,
    struct imap_view *view, struct error *err);

/* The same with SELECT; it fails unless the folder can be changed. */
bool imap_select(struct imap *imap, struct imap_folder *folder,
    uint32_t uidvalidity, struct imap_exchange *exchange,
    struct imap_view *view, struct error *err);

/*
 * Every write goes out straight after a SELECT has shown the right UIDVALIDITY.
 * No older selection will do: Dovecot applies MOVE to whichever folder has the
 * name by then, and says OK. In a run of writes that SELECT is the one that
 * followed the previous write, which saves a round trip. It counts for a
 * quarter of a round trip, so a near server sees no runs.
 */
bool imap_in_run(const struct imap *imap, const struct imap_folder *folder,
    uint32_t uidvalidity);

/*
 * imap_change() in the selected folder, with SELECT behind the first command.
 * Succeeds once that command has a reply, which the caller must read. Fails
 * with uidvalidity_changed if the folder was replaced meanwhile.
 */
bool imap_change_and_select(struct imap *imap, const struct imap_folder *folder,
    uint32_t uidvalidity, struct imap_exchange *exchange, struct error *err);

/*
 * Whether the last move on this connection went to this folder and said which
 * messages it moved. A server need not, and it may differ between folders.
 */
bool imap_reports_moves(
    const struct imap *imap, const struct imap_folder *destination);
void imap_set_reports_moves(
    struct imap *imap, const struct imap_folder *destination, bool reports);

/* Reports that the server would ignore a change. Returns false. */
bool imap_cannot_change(
    const struct imap_folder *folder, const char *what, struct error *err);
