#include "shared/error.h"

#include "shared/value.h"

static const struct kind {
	int status;
	const char *name;
	enum transient transient;
	enum replay replay;
} kinds[] = {
	[ERROR_NONE] = { 500, "internal_error", TRANSIENT_UNKNOWN,
	    REPLAY_UNKNOWN },
	[ERROR_BAD_REQUEST] = { 400, "validation_error", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_WRONG_METHOD] = { 405, "validation_error", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_TOO_SLOW] = { 408, "validation_error", TRANSIENT_YES,
	    REPLAY_SAFE },
	[ERROR_BODY_TOO_LARGE] = { 413, "validation_error", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_HEAD_TOO_LARGE] = { 431, "validation_error", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_INVALID] = { 422, "validation_error", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_UNAUTHENTICATED] = { 401, "unauthenticated", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_DENIED] = { 403, "policy_denied", TRANSIENT_NO, REPLAY_SAFE },
	[ERROR_NOT_FOUND] = { 404, "not_found", TRANSIENT_NO, REPLAY_SAFE },
	[ERROR_CONFLICT] = { 409, "conflict", TRANSIENT_UNKNOWN,
	    REPLAY_UNKNOWN },
	[ERROR_RATE_LIMITED] = { 429, "rate_limited", TRANSIENT_YES,
	    REPLAY_SAFE },
	[ERROR_EXHAUSTED] = { 503, "resource_exhausted", TRANSIENT_YES,
	    REPLAY_SAFE },
	[ERROR_UPSTREAM_AUTH] = { 500, "upstream_auth_failed", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_UPSTREAM_TIMEOUT] = { 504, "upstream_timeout", TRANSIENT_YES,
	    REPLAY_UNKNOWN },
	[ERROR_UPSTREAM_UNAVAILABLE] = { 503, "upstream_unavailable",
	    TRANSIENT_YES, REPLAY_UNKNOWN },
	[ERROR_UPSTREAM_REJECTED] = { 422, "upstream_rejected",
	    TRANSIENT_UNKNOWN, REPLAY_UNKNOWN },
	[ERROR_UPSTREAM_PROTOCOL] = { 502, "upstream_protocol_error",
	    TRANSIENT_UNKNOWN, REPLAY_UNKNOWN },
	[ERROR_PARTIAL] = { 500, "partial_failure", TRANSIENT_UNKNOWN,
	    REPLAY_UNKNOWN },
	[ERROR_PLUGIN] = { 500, "plugin_error", TRANSIENT_UNKNOWN,
	    REPLAY_UNKNOWN },
	[ERROR_INTERNAL] = { 500, "internal_error", TRANSIENT_UNKNOWN,
	    REPLAY_UNKNOWN },
	[ERROR_ARTIFACT_NOT_FOUND] = { 404, "artifact_not_found", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_ARTIFACT_EXPIRED] = { 410, "artifact_expired", TRANSIENT_NO,
	    REPLAY_SAFE },
	[ERROR_ARTIFACT_CONSUMED] = { 410, "artifact_consumed", TRANSIENT_NO,
	    REPLAY_SAFE },
};

static const char *const transient_names[] = {
	[TRANSIENT_UNKNOWN] = "unknown",
	[TRANSIENT_NO] = "no",
	[TRANSIENT_YES] = "yes",
};

static const char *const replay_names[] = {
	[REPLAY_UNKNOWN] = "unknown",
	[REPLAY_SAFE] = "safe",
	[REPLAY_UNSAFE] = "unsafe",
	[REPLAY_SAME_KEY] = "same_idempotency_key",
};

/* Ends a message that was too long with dots, on a character boundary. */
static void
mark_cut(char *message, size_t size)
{
	static const char dots[] = "...";
	const char *end;

	g_utf8_validate_len(message, size - sizeof(dots), &end);
	g_strlcpy(message + (end - message), dots, sizeof(dots));
}

bool
error_set(struct error *err, enum error_code code, const char *domain_code,
    const char *format, ...)
{
	struct error fresh = {
		.code = code,
		.transient = kinds[code].transient,
		.replay = kinds[code].replay,
	};
	va_list args;
	int length;

	va_start(args, format);
	length =
	    g_vsnprintf(fresh.message, sizeof(fresh.message), format, args);
	va_end(args);
	if (length >= (int)sizeof(fresh.message))
		mark_cut(fresh.message, sizeof(fresh.message));
	if (domain_code != NULL)
		g_strlcpy(
		    fresh.domain_code, domain_code, sizeof(fresh.domain_code));
	json_object_put(err->details);
	*err = fresh;
	return false;
}

bool
error_append(struct error *err, const char *sentence)
{
	g_strlcat(err->message, " ", sizeof(err->message));
	if (g_strlcat(err->message, sentence, sizeof(err->message)) >=
	    sizeof(err->message))
		mark_cut(err->message, sizeof(err->message));
	return false;
}

bool
error_retry(struct error *err, enum transient transient, enum replay replay)
{
	err->transient = transient;
	err->replay = replay;
	return false;
}

bool
error_detail(struct error *err, const char *name, json_object *taken)
{
	if (err->details == NULL)
		err->details = json_object_new_object();
	value_put(err->details, name, taken);
	return false;
}

void
error_clear(struct error *err)
{
	json_object_put(err->details);
	*err = (struct error){ 0 };
}

int
error_http_status(const struct error *err)
{
	return kinds[err->code].status;
}

const char *
error_code_name(const struct error *err)
{
	return kinds[err->code].name;
}

json_object *
error_envelope(const struct error *err, const char *plugin)
{
	json_object *envelope = json_object_new_object();
	json_object *body = value_put_object(envelope, "error");
	json_object *retry;
	bool has_domain = err->domain_code[0] != '\0';

	value_put_string(body, "code", error_code_name(err));
	value_put_string(body, "message",
	    err->message[0] != '\0' ? err->message : "Internal error.");
	if (plugin != NULL && (has_domain || err->code == ERROR_INTERNAL))
		value_put_string(body, "plugin", plugin);
	if (plugin != NULL && has_domain)
		value_put_string(body, "domain_code", err->domain_code);
	if (err->details != NULL)
		value_put(body, "details", json_object_get(err->details));
	retry = value_put_object(body, "retry");
	value_put_string(retry, "transient", transient_names[err->transient]);
	value_put_string(retry, "replay", replay_names[err->replay]);
	return envelope;
}
