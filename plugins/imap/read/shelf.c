#include "plugins/imap/read/shelf.h"

#include "plugins/imap/account.h"

bool
desk_borrow(struct desk *desk, struct call *call, const struct account *account,
    struct error *err)
{
	*desk = (struct desk){ .imap = imap_borrow(call, account, err) };
	return desk->imap != NULL;
}

void
desk_release(struct desk *desk)
{
	g_clear_pointer(&desk->imap, imap_release);
}

bool
shelf_run(
    struct shelf *shelf, struct imap_exchange *exchange, struct error *err)
{
	struct desk *desk = shelf->desk;
	struct imap_view view = { 0 };

	if (desk->open == shelf)
		return imap_run(desk->imap, exchange, err);
	desk->open = NULL;
	shelf->refused = false;
	if (!imap_examine(desk->imap, shelf->folder, shelf->uidvalidity,
	        exchange, &view, err)) {
		shelf->refused = err->code == ERROR_NOT_FOUND ||
		    (err->code == ERROR_UPSTREAM_REJECTED &&
		        view.uidvalidity == 0);
		return false;
	}
	shelf->uidvalidity = view.uidvalidity;
	shelf->exists = view.exists;
	desk->open = shelf;
	return true;
}

bool
shelf_open(struct shelf *shelf, struct error *err)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();

	shelf->desk->open = NULL;
	return shelf_run(shelf, exchange, err);
}

bool
shelf_run_fetch(
    struct shelf *shelf, struct imap_exchange *exchange, struct error *err)
{
	g_autoptr(GPtrArray) needed = g_ptr_array_new();

	for (unsigned i = 0; i < exchange->commands->len; i++) {
		struct imap_command *command = exchange->commands->pdata[i];

		if (!command->may_fail)
			g_ptr_array_add(needed, command);
		command->may_fail = true;
	}
	if (!shelf_run(shelf, exchange, err))
		return false;
	for (unsigned i = 0; i < needed->len; i++) {
		const struct imap_command *command = needed->pdata[i];

		if (!imap_succeeded(command) &&
		    !imap_replied(command, "EXPUNGEISSUED"))
			return imap_rejected(command, err);
	}
	return true;
}

bool
shelf_reconnect(struct shelf *shelf, struct error *err)
{
	error_clear(err);
	/* Or a failure to connect would be passed over, as the folder's. */
	shelf->refused = false;
	desk_release(shelf->desk);
	return desk_borrow(
	    shelf->desk, shelf->folder->call, shelf->folder->account, err);
}

bool
shelf_survive_overflow(struct shelf *shelf, struct error *err)
{
	if (!imap_overflowed(err))
		return false;
	shelf->overflowed = true;
	return shelf_reconnect(shelf, err);
}

void
shelf_ask_fetch(struct imap_exchange *exchange, GArray *uids, const char *items,
    bool may_fail)
{
	imap_uids_sort(uids);
	for (unsigned i = 0; i < uids->len; i += SHELF_COMMAND_UIDS) {
		g_autoptr(GArray) some = imap_uids_new();

		g_array_append_vals(some, &g_array_index(uids, uint32_t, i),
		    MIN(SHELF_COMMAND_UIDS, uids->len - i));
		imap_ask(exchange, "UID FETCH %U (UID %t)", some, items)
		    ->may_fail = may_fail;
	}
}

struct cache_key
shelf_key(const struct shelf *shelf, enum cache_kind kind, uint64_t number)
{
	const struct imap_account *account =
	    imap_account(shelf->folder->account);

	return (struct cache_key){
		.login = account->login_key,
		.folder = shelf->folder->name,
		.uidvalidity = shelf->uidvalidity,
		.kind = kind,
		.number = number,
		.preview_bytes = account->max_preview_bytes,
	};
}
