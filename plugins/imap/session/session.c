#include "plugins/imap/session/session.h"

#include "plugins/imap/account.h"
#include "plugins/imap/session/login.h"
#include "plugins/imap/session/private.h"
#include "shared/bulk.h"

struct imap *
imap_borrow(struct call *call, const struct account *account, struct error *err)
{
	struct mail_connection *connection;
	struct imap *imap;

	bulk_yield();
	connection = pool_borrow(&imap_pool_protocol,
	    imap_account(account)->endpoint, call->deadline, err);
	if (connection == NULL)
		return NULL;
	imap = g_new0(struct imap, 1);
	imap->call = call;
	imap->account = account;
	imap->connection = connection;
	return imap;
}

void
imap_release(struct imap *imap)
{
	if (imap == NULL)
		return;
	pool_return(imap->connection);
	g_free(imap);
}

struct imap_dialogue *
imap_dialogue_of(const struct imap *imap)
{
	return imap->connection->session;
}

bool
imap_has(const struct imap *imap, const char *capability)
{
	const struct imap_dialogue *dialogue = imap_dialogue_of(imap);

	return dialogue != NULL && imap_dialogue_has(dialogue, capability);
}

static gboolean
starts_with(void *name, void *same_name G_GNUC_UNUSED, void *prefix)
{
	return g_str_has_prefix(name, prefix);
}

const char *
imap_capability_suffix(const struct imap *imap, const char *prefix)
{
	const struct imap_dialogue *dialogue = imap_dialogue_of(imap);
	const char *name = NULL;

	if (dialogue != NULL)
		name = g_hash_table_find(
		    dialogue->capabilities, starts_with, (void *)prefix);
	return name != NULL ? name + strlen(prefix) : NULL;
}

bool
imap_lacks(const char *capability, const char *needed_for, struct error *err)
{
	error_set(err, ERROR_PLUGIN, "unsupported_capability",
	    "The IMAP server lacks the %s extension, which is needed %s. "
	    "Nothing was changed.",
	    capability, needed_for);
	error_detail(err, "capability", json_object_new_string(capability));
	return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

static bool
attempt(struct imap *imap, struct imap_exchange *exchange, bool changes,
    struct error *err)
{
	struct imap_dialogue *dialogue = imap_dialogue_of(imap);
	bool finished;

	if (dialogue == NULL || link_is_broken(dialogue->link))
		return error_set(err, ERROR_UPSTREAM_UNAVAILABLE,
		    "connection_failed",
		    "The connection to the IMAP server was lost.");
	/* Accounts that share a connection may differ in this. */
	dialogue->max_response_bytes =
	    imap_account(imap->account)->max_response_bytes;
	finished = imap_dialogue_run(dialogue, exchange, err);
	for (size_t i = 0; i < exchange->commands->len; i++) {
		const struct imap_command *command =
		    exchange->commands->pdata[i];

		imap->answered |= command->reply != NULL;
		imap->changed |= changes && command->sent;
	}
	return finished;
}

static bool
start_over(struct imap *imap, struct imap_exchange *exchange, struct error *err)
{
	if (imap->answered || imap->changed ||
	    !pool_replace_dead(imap->connection, err))
		return false;
	g_ptr_array_set_size(exchange->responses, 0);
	return true;
}

static bool
check_replies(
    struct imap *imap, const struct imap_exchange *exchange, struct error *err)
{
	for (size_t i = 0; i < exchange->commands->len; i++) {
		const struct imap_command *command =
		    exchange->commands->pdata[i];

		if (command->may_fail || imap_succeeded(command))
			continue;
		/* Microsoft's answer when a login led to no usable mailbox. */
		if (command->reply->status == IMAP_BAD)
			imap_abandon(imap);
		return imap_rejected(command, err);
	}
	return true;
}

void
imap_abandon(struct imap *imap)
{
	if (imap->connection->link != NULL)
		link_break(imap->connection->link);
}

static bool
carry_out(struct imap *imap, struct imap_exchange *exchange, bool changes,
    struct error *err)
{
	bool finished;

	bulk_pause();
	finished = attempt(imap, exchange, changes, err);
	if (!finished && start_over(imap, exchange, err))
		finished = attempt(imap, exchange, changes, err);
	if (finished && bulk_work(err) && check_replies(imap, exchange, err))
		return true;
	err->replay = imap->changed ? REPLAY_UNKNOWN : REPLAY_SAFE;
	return false;
}

bool
imap_run(struct imap *imap, struct imap_exchange *exchange, struct error *err)
{
	return carry_out(imap, exchange, false, err);
}

bool
imap_change(
    struct imap *imap, struct imap_exchange *exchange, struct error *err)
{
	return carry_out(imap, exchange, true, err);
}
