#include "plugins/mail/oauth2.h"

#include "plugins/mail/oauth2_grant.h"
#include "shared/crypto.h"
#include "shared/store.h"

/* An access token is renewed this long before it ends, or at half its life. */
#define MARGIN_SECONDS 60

const struct field oauth2_fields[] = {
	{ .name = "token_url", .type = FIELD_STRING },
	{ .name = "client_id", .type = FIELD_STRING },
	{ .name = "client_secret",
	    .type = FIELD_STRING,
	    .fallback = "\"\"",
	    .nullable = true,
	    .secret = true },
	{ .name = "refresh_token", .type = FIELD_STRING, .secret = true }, { 0 }
};

static json_object *
settings_of(const struct account *account)
{
	return value_get(account->settings, "oauth2");
}

static bool
is_empty(json_object *settings, const char *key)
{
	const char *text = value_string(settings, key);

	return text == NULL || *text == '\0';
}

bool
oauth2_in_use(const struct account *account)
{
	return settings_of(account) != NULL;
}

void
oauth2_check(const struct account *account, struct findings *findings)
{
	json_object *oauth2 = settings_of(account);

	if (oauth2 == NULL)
		return;
	if (!grant_url_is_safe(value_string(oauth2, "token_url")))
		findings_fail(findings, account->key, "oauth2.token_url",
		    "must be an https URL");
	if (!is_empty(account->settings, "password"))
		findings_warn(findings, account->key, "password",
		    "is not used, since oauth2 is set");
	if (is_empty(oauth2, "client_id"))
		findings_warn(
		    findings, account->key, "oauth2.client_id", "is empty");
	if (is_empty(oauth2, "refresh_token"))
		findings_warn(findings, account->key, "oauth2.refresh_token",
		    "is empty; `arbiter-server oauth login` gets one");
}

/* Adds the remedy to a refusal. */
static void
ask_for_login(const struct account *account, struct error *err)
{
	error_set(err, ERROR_UPSTREAM_AUTH, "authentication_failed",
	    "%s The operator must run `arbiter-server oauth login --account %s "
	    "--provider google|microsoft` and reload the server.",
	    err->message, account->name);
}

/* A copy of the record's access token, or NULL if that will not do. */
static char *
usable_token(json_object *record, const char *refused)
{
	const char *token = value_string(record, "access_token");

	if (g_get_real_time() >= value_int(record, "renew_at") ||
	    g_strcmp0(token, refused) == 0)
		return NULL;
	return g_strdup(token);
}

static bool
save_grant(const char *key, const struct grant *grant, const char *rotated,
    struct error *err)
{
	g_autoptr(json_object) record = json_object_new_object();
	gint64 life = grant->lifetime * G_USEC_PER_SEC;

	value_put_string(record, "refresh_token",
	    grant->refresh_token != NULL ? grant->refresh_token : rotated);
	value_put_string(record, "access_token", grant->access_token);
	value_put_int(record, "renew_at",
	    g_get_real_time() + life -
	        MIN(life / 2, (gint64)MARGIN_SECONDS * G_USEC_PER_SEC));
	return store_put(STORE_COMMON, key, record, err);
}

/* The caller holds the lock. */
static char *
refresh(const struct account *account, const char *key, const char *rotated,
    gint64 deadline, struct error *err)
{
	json_object *oauth2 = settings_of(account);
	const char *ca_file = value_string(account->settings, "ca_file");
	g_autoptr(GString) form = g_string_new("grant_type=refresh_token");
	g_auto(Grant) grant = { 0 };

	/* A token that is spent must be sure of a place for its successor. */
	if (!store_has_room(err))
		return NULL;
	grant_form_add(form, "refresh_token",
	    rotated != NULL ? rotated : value_string(oauth2, "refresh_token"));
	if (!grant_request(oauth2,
	        ca_file != NULL ?
	            deployment_file(account->deployment, ca_file) :
	            NULL,
	        form, deadline, &grant, err)) {
		if (err->code == ERROR_UPSTREAM_AUTH && !grant.client_refused)
			ask_for_login(account, err);
		return NULL;
	}
	/* The old refresh token may be void already, so this comes first. */
	if (!save_grant(key, &grant, rotated, err))
		return NULL;
	return g_steal_pointer(&grant.access_token);
}

static char *
renew(const struct account *account, const char *key, const char *refused,
    gint64 deadline, struct error *err)
{
	g_auto(Descriptor) lock = store_lock(STORE_COMMON, key, deadline, err);
	g_autoptr(json_object) record = NULL;
	char *token;

	if (lock < 0) {
		if (err->code == ERROR_CONFLICT)
			grant_error_timeout(err);
		return NULL;
	}
	/* Whoever held the lock has most likely done the work. */
	if (!store_get(STORE_COMMON, key, &record, err))
		return NULL;
	token = usable_token(record, refused);
	if (token != NULL)
		return token;
	return refresh(
	    account, key, value_string(record, "refresh_token"), deadline, err);
}

char *
oauth2_access_token(const struct account *account, const char *refused,
    gint64 deadline, struct error *err)
{
	const char *first = value_string(settings_of(account), "refresh_token");
	g_autofree char *digest = sha256_hex(first);
	g_autofree char *key = g_strconcat("oauth2-", digest, NULL);
	g_autoptr(json_object) record = NULL;
	char *token;

	if (*first == '\0') {
		error_set(err, ERROR_UPSTREAM_AUTH, NULL,
		    "The account has no OAuth2 refresh token.");
		ask_for_login(account, err);
		return NULL;
	}
	if (!store_get(STORE_COMMON, key, &record, err))
		return NULL;
	token = usable_token(record, refused);
	return token != NULL ? token :
	                       renew(account, key, refused, deadline, err);
}
