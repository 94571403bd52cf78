/*
 * All that another plugin may do with an IMAP account: file a copy of sent
 * mail, and read stored mail to compose with. Everything passes the account's
 * policy. The permit functions use no network, and the call owns what they
 * return. The others block, and need the call to hold no other connection.
 */
#pragma once

#include "plugins/mail/stored.h"
#include "shared/call.h"

struct imap_folder;

/*
 * The name of the account's one folder of kind SENT, borrowed. Fails, with the
 * domain code sent_folder_unresolved, if it has none or several.
 */
const char *mailbox_sent_folder(const struct account *imap, struct error *err);

/* Applies the gates folder_access, folder_append and flags. */
struct imap_folder *mailbox_permit_copy(struct call *call,
    const struct account *imap, const char *folder, struct error *err);

/* Asks the server whether it has the folder. */
bool mailbox_probe_copy(
    struct call *call, struct imap_folder *folder, struct error *err);

enum mailbox_outcome {
	MAILBOX_SAVED,
	MAILBOX_FAILED, /* certainly not stored */
	MAILBOX_UNKNOWN,
};

/*
 * Appends the first size bytes of a file, which has CRLF line ends, as seen.
 * Unless it is saved, *err says why. With the domain code over_quota, its
 * details have "quota" if policy and the server allow.
 */
enum mailbox_outcome mailbox_save_copy(struct call *call,
    struct imap_folder *folder, int fd, uint64_t size, struct error *err);

/* For the composer. */
extern const struct stored_mail mailbox_stored_mail;
