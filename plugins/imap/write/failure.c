#include "plugins/imap/write/failure.h"

#include "plugins/imap/quota/reply.h"
#include "plugins/imap/quota/usage.h"
#include "plugins/imap/session/listing.h"

bool
write_refused(const struct imap_command *command, struct error *err)
{
	imap_rejected(command, err);
	return error_retry(err, TRANSIENT_UNKNOWN,
	    command->sent ? REPLAY_UNKNOWN : REPLAY_SAFE);
}

static bool
over_quota(
    struct imap *imap, const struct imap_folder *destination, struct error *err)
{
	json_object *roots = quota_if_readable(imap, destination);

	error_set(err, ERROR_UPSTREAM_REJECTED, "over_quota",
	    "The mailbox is over its quota, so the folder \"%.200s\" cannot "
	    "take this. New mail may be held up too until space is freed.",
	    destination->name);
	error_detail(err, "imap_status", json_object_new_string("NO"));
	error_detail(err, "folder", json_object_new_string(destination->name));
	if (roots != NULL)
		error_detail(err, "quota", roots);
	return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

/* Cyrus gives this cause only in words, so the figures must speak. */
static bool
point_to_quota(struct imap *imap, const struct imap_folder *destination,
    uint64_t size, struct error *err)
{
	g_autoptr(json_object) roots = quota_if_readable(imap, destination);

	if (quota_has_room(roots, size))
		return false;
	error_append(err,
	    "The likely cause is that the mailbox's quota leaves no room for "
	    "this.");
	return error_detail(err, "quota", g_steal_pointer(&roots));
}

bool
write_refused_by(struct imap *imap, const struct imap_command *command,
    struct imap_folder *destination, struct error *err)
{
	if (command->reply->status == IMAP_NO &&
	    imap_replied(command, "OVERQUOTA"))
		return over_quota(imap, destination, err);
	if (imap_replied(command, "TRYCREATE") &&
	    !imap_find_folder_afresh(imap, destination, err) &&
	    err->code == ERROR_NOT_FOUND)
		return false;
	write_refused(command, err);
	return command->reply->status == IMAP_NO &&
	    point_to_quota(imap, destination, command->payload.size, err);
}

bool
write_half_done(const struct procedure *procedure, size_t step,
    const struct imap_command *command, struct error *err)
{
	json_object *steps;

	if (step == 0)
		return false;
	steps = json_object_new_object();
	for (size_t i = 0; procedure->steps[i] != NULL; i++) {
		const char *outcome = "not_attempted";

		if (i < step)
			outcome = "succeeded";
		else if (i == step && command->sent)
			outcome = "unknown";
		value_put_string(steps, procedure->steps[i], outcome);
	}
	error_set(err, ERROR_PARTIAL, procedure->domain_code, "%s %s",
	    procedure->state, err->message);
	error_detail(err, "steps", steps);
	return error_retry(err, TRANSIENT_UNKNOWN, procedure->replay);
}
