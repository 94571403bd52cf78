/* The part of mailbox.h that files a copy of sent mail. */
#include "plugins/imap/mailbox.h"

#include "plugins/imap/names.h"
#include "plugins/imap/session/listing.h"
#include "plugins/imap/write/append.h"

static const char *const seen[] = { "\\Seen", NULL };

const char *
mailbox_sent_folder(const struct account *imap, struct error *err)
{
	g_autoptr(GPtrArray) names = imap_folders_of_kind(imap, "SENT");

	if (names->len == 1)
		return names->pdata[0];
	error_set(err, ERROR_PLUGIN, "sent_folder_unresolved",
	    "The IMAP account has %s of kind SENT, and sent_copy.folder is not "
	    "set.",
	    names->len == 0 ? "no folder" : "several folders");
	return NULL;
}

struct imap_folder *
mailbox_permit_copy(struct call *call, const struct account *imap,
    const char *folder, struct error *err)
{
	struct append append = { .flags = seen };
	g_autofree char *name = imap_name_decode(folder);

	if (!append_approve(&append, call, imap, name, NULL, err))
		return NULL;
	return append.folder;
}

bool
mailbox_probe_copy(
    struct call *call, struct imap_folder *folder, struct error *err)
{
	g_autoptr(Imap) imap = imap_borrow(call, folder->account, err);

	return imap != NULL && imap_find_folder_afresh(imap, folder, err);
}

enum mailbox_outcome
mailbox_save_copy(struct call *call, struct imap_folder *folder, int fd,
    uint64_t size, struct error *err)
{
	struct append append = { .folder = folder,
		.flags = seen,
		.payload = { .file = fd, .size = size } };

	return append_store(call, &append, err);
}
