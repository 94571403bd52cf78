#include "plugins/imap/params.h"

#include <inttypes.h>

#include "plugins/imap/account.h"
#include "plugins/imap/policy/policy.h"

bool
imap_uid_parse(
    const char *text, const char *what, uint32_t *uid, struct error *err)
{
	g_autofree char *digits =
	    g_strstrip(g_strdup(text != NULL ? text : ""));
	uint64_t number;

	if (!g_ascii_string_to_unsigned(
	        digits, 10, 1, UINT32_MAX, &number, NULL))
		return error_invalid(err,
		    "The argument %s must be a message's id as a list gives "
		    "it: a number from 1 to %" PRIu32 ".",
		    what, UINT32_MAX);
	*uid = number;
	return true;
}

json_object *
imap_uid_value(uint32_t uid)
{
	char text[16];

	g_snprintf(text, sizeof(text), "%" PRIu32, uid);
	return json_object_new_string(text);
}

json_object *
imap_result_new(const struct call *call, const struct imap_folder *folder)
{
	json_object *result = json_object_new_object();

	value_put_string(result, "account", call->account->name);
	if (folder != NULL)
		value_put_string(result, "folder", folder->name);
	return result;
}

bool
imap_message_not_found(
    const struct imap_folder *folder, uint32_t uid, struct error *err)
{
	return error_set(err, ERROR_NOT_FOUND, "message_not_found",
	    "The folder \"%.200s\" has no message %" PRIu32 ". It may have "
	    "been moved or deleted; list the folder again.",
	    folder->name, uid);
}

bool
imap_ever_allows(const struct account *account, enum imap_decision decision)
{
	return imap_policy_ever_allows(imap_account(account)->policy, decision);
}

json_object *
imap_success_new(const struct call *call)
{
	json_object *result = json_object_new_object();

	value_put_bool(result, "ok", true);
	value_put_string(result, "account", call->account->name);
	return result;
}
