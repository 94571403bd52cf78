#include "plugins/smtp/records.h"

#include "plugins/smtp/account.h"
#include "shared/crypto.h"

char *
smtp_record_name(
    const struct account *account, const char *first, const char *second)
{
	g_autoptr(json_object) parts = json_object_new_object();

	value_put_string(
	    parts, "login", smtp_account(account)->endpoint->login_key);
	value_put_string(parts, "first", first);
	value_put_string(parts, "second", second);
	return sha256_of_json(parts);
}

bool
smtp_store_failed(struct error *err)
{
	return error_set(err, ERROR_PLUGIN, "idempotency_storage_failed",
	    "The gateway cannot use its record of sent mail%s, so this call "
	    "sent nothing.",
	    err->code == ERROR_EXHAUSTED ? " (its disk is full)" : "");
}
