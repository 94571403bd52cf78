#include "plugins/mail/oauth2_grant.h"

#include <string.h>

#include "plugins/mail/dial.h"
#include "shared/json.h"

#define USUAL_LIFETIME 3600
#define LONGEST_LIFETIME 86400

void
grant_clear(struct grant *grant)
{
	g_clear_pointer(&grant->access_token, g_free);
	g_clear_pointer(&grant->refresh_token, g_free);
}

void
grant_form_add(GString *form, const char *name, const char *value)
{
	if (value == NULL || *value == '\0')
		return;
	g_string_append_printf(form, "%s%s=", form->len > 0 ? "&" : "", name);
	g_string_append_uri_escaped(form, value, NULL, FALSE);
}

/* Parsed by libcurl, so that this is the host that it will go to. */
bool
grant_url_is_safe(const char *url)
{
	static const char *const loopback[] = { "127.0.0.1", "[::1]",
		"localhost", NULL };
	CURLU *parsed = curl_url();
	char *scheme = NULL, *host = NULL;
	bool safe = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
	    curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
	    curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
	    (strcmp(scheme, "https") == 0 ||
	        (strcmp(scheme, "http") == 0 &&
	            g_strv_contains(loopback, host)));

	curl_free(scheme);
	curl_free(host);
	curl_url_cleanup(parsed);
	return safe;
}

/* Nothing has reached the mail server yet, so a replay is always safe. */
static bool
fail(struct error *err, enum error_code code, const char *domain_code,
    enum transient transient, const char *what)
{
	error_set(
	    err, code, domain_code, "The OAuth2 token endpoint %s.", what);
	return error_retry(err, transient, REPLAY_SAFE);
}

bool
grant_error_timeout(struct error *err)
{
	return fail(err, ERROR_UPSTREAM_TIMEOUT, "timeout", TRANSIENT_YES,
	    "did not answer in time");
}

static bool
fail_for_now(struct error *err)
{
	return fail(err, ERROR_UPSTREAM_UNAVAILABLE, "connection_failed",
	    TRANSIENT_YES, "is unavailable");
}

static bool
fail_to_understand(struct error *err)
{
	return fail(err, ERROR_UPSTREAM_PROTOCOL, "invalid_response",
	    TRANSIENT_UNKNOWN, "sent a reply that holds no usable token");
}

/* Only the codes of RFC 6749 are repeated, as the text may reach an agent. */
static bool
fail_refused(struct error *err, const char *code, struct grant *grant)
{
	static const char *const standard[] = { "invalid_request",
		"invalid_client", "invalid_grant", "unauthorized_client",
		"unsupported_grant_type", "invalid_scope", NULL };
	g_autofree char *what = g_strdup_printf("refused the sign-in (%s)",
	    g_strv_contains(standard, code) ? code : "for a reason of its own");

	fail(err, ERROR_UPSTREAM_AUTH, "authentication_failed", TRANSIENT_NO,
	    what);
	grant->client_refused = g_str_equal(code, "invalid_client");
	return grant->client_refused &&
	    error_append(err,
	        "The operator should check oauth2.client_id and "
	        "client_secret.");
}

static bool
is_token(const char *text)
{
	if (text == NULL || *text == '\0')
		return false;
	while (g_ascii_isgraph(*text))
		text++;
	return *text == '\0';
}

static bool
read_reply(long status, const char *body, size_t length, struct grant *grant,
    struct error *err)
{
	g_autoptr(json_object) reply = NULL;
	const char *access, *refresh, *code;
	int64_t lifetime;

	if (status == 429 || status >= 500)
		return fail_for_now(err);
	if (!json_decode(body, length, &reply, err))
		return fail_to_understand(err);
	code = value_string(reply, "error");
	if (g_strcmp0(code, "temporarily_unavailable") == 0 ||
	    g_strcmp0(code, "server_error") == 0)
		return fail_for_now(err);
	if (code != NULL)
		return fail_refused(err, code, grant);
	access = value_string(reply, "access_token");
	refresh = value_string(reply, "refresh_token");
	if (refresh != NULL && *refresh == '\0')
		refresh = NULL;
	if (status != 200 || !is_token(access) ||
	    (refresh != NULL && !is_token(refresh)))
		return fail_to_understand(err);

	/* Some endpoints send it as a string, which this reads too. */
	lifetime = json_object_get_int64(value_get(reply, "expires_in"));
	grant->lifetime =
	    lifetime > 0 ? MIN(lifetime, LONGEST_LIFETIME) : USUAL_LIFETIME;
	grant->access_token = g_strdup(access);
	grant->refresh_token = g_strdup(refresh);
	return true;
}

static size_t
collect(char *bytes, size_t size, size_t count, void *context)
{
	GString *body = context;

	if (body->len + size * count > GRANT_MAX_REPLY_BYTES)
		return 0;
	g_string_append_len(body, bytes, (ssize_t)(size * count));
	return size * count;
}

static void
set_trust(CURL *curl, const char *pem)
{
	if (pem == NULL) {
		dial_trust(curl, NULL);
		return;
	}
	curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
	curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB,
	    (&(struct curl_blob){ (char *)pem, strlen(pem), CURL_BLOB_COPY }));
}

static bool
fail_in_transit(struct error *err, CURLcode result)
{
	switch (result) {
	case CURLE_OPERATION_TIMEDOUT:
		return grant_error_timeout(err);
	case CURLE_WRITE_ERROR:
		return fail_to_understand(err);
	case CURLE_PEER_FAILED_VERIFICATION:
		return fail(err, ERROR_PLUGIN, "tls_failed", TRANSIENT_NO,
		    "has a certificate that could not be verified");
	default:
		return fail(err, ERROR_UPSTREAM_UNAVAILABLE,
		    "connection_failed", TRANSIENT_YES, "could not be reached");
	}
}

bool
grant_request(json_object *oauth2, const char *trusted_pem, GString *form,
    gint64 deadline, struct grant *grant, struct error *err)
{
	g_autoptr(GString) body = g_string_new(NULL);
	gint64 left = deadline - g_get_monotonic_time();
	CURL *curl = curl_easy_init();
	CURLcode result;
	long status = 0;

	grant_form_add(form, "client_id", value_string(oauth2, "client_id"));
	grant_form_add(
	    form, "client_secret", value_string(oauth2, "client_secret"));
	dial_prepare(curl, MIN(left, GRANT_SECONDS * G_TIME_SPAN_SECOND));
	curl_easy_setopt(curl, CURLOPT_URL, value_string(oauth2, "token_url"));
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, form->str);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
	set_trust(curl, trusted_pem);
	result = curl_easy_perform(curl);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_cleanup(curl);

	if (result != CURLE_OK)
		return fail_in_transit(err, result);
	return read_reply(status, body->str, body->len, grant, err);
}
