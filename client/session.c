#include "client/session.h"

#include "client/interrupt.h"
#include "client/progress.h"
#include "client/report.h"
#include "client/trust.h"
#include "shared/json.h"

#define BRIEF_SECONDS 30L
/* An operation has 120 s, SMTP's last reply 600 s, and a sent copy 120 s. */
#define VERDICT_SECONDS 900L
/* Under the server's 60 s, so that it never closes one that we are reusing. */
#define KEEP_IDLE_SECONDS 30L
#define BUFFER_BYTES (256L * 1024)
#define MAX_REPLY_BYTES ((size_t)512 * 1024 * 1024)

struct session {
	const struct settings *settings;
	CURL *curl;
	GString *body;
};

/* One request under way. A callback that stops it sets *err. */
typedef struct transfer {
	struct session *session;
	const struct request *request;
	struct curl_slist *headers;
	struct trust trust;
	struct progress progress;
	bool sent;
	char reason[CURL_ERROR_SIZE];
	struct error *err;
} Transfer;

static void
transfer_clear(struct transfer *transfer)
{
	curl_easy_setopt(transfer->session->curl, CURLOPT_ERRORBUFFER, NULL);
	curl_easy_setopt(transfer->session->curl, CURLOPT_NOPROGRESS, 1L);
	curl_slist_free_all(transfer->headers);
	trust_clear(&transfer->trust);
	progress_end(&transfer->progress);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transfer, transfer_clear)

struct session *
session_new(const struct settings *settings)
{
	struct session *session = g_new(struct session, 1);

	session->settings = settings;
	session->curl = curl_easy_init();
	session->body = g_string_new(NULL);
	return session;
}

void
session_free(struct session *session)
{
	if (session == NULL)
		return;
	curl_easy_cleanup(session->curl);
	g_string_free(session->body, TRUE);
	g_free(session);
}

const GString *
session_body(const struct session *session)
{
	return session->body;
}

const char *
session_header(const struct session *session, const char *name)
{
	struct curl_header *header;

	if (curl_easy_header(
	        session->curl, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
		return "";
	return header->value;
}

long
session_status(const struct session *session)
{
	long status = 0;

	curl_easy_getinfo(session->curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static bool
has_effect(const struct request *request)
{
	return !request->harmless &&
	    (request->body != NULL || request->upload != NULL);
}

static bool
transport_failed(struct transfer *transfer, const char *reason)
{
	if (!transfer->sent || !has_effect(transfer->request))
		return client_error(
		    transfer->err, "the request failed: %s", reason);
	client_error(transfer->err,
	    "no reply from the server, so the call may or may not have taken "
	    "effect: %s",
	    reason);
	return outcome_in_doubt(transfer->err);
}

static int
before_request(void *context, char *peer G_GNUC_UNUSED,
    char *local G_GNUC_UNUSED, int peer_port G_GNUC_UNUSED,
    int local_port G_GNUC_UNUSED)
{
	struct transfer *transfer = context;

	/* When a kept connection dies, curl sends again: mail would double. */
	if (transfer->sent && has_effect(transfer->request)) {
		transport_failed(transfer, "the connection was closed");
		return CURL_PREREQFUNC_ABORT;
	}
	if (!trust_learn(
	        &transfer->trust, transfer->session->curl, transfer->err))
		return CURL_PREREQFUNC_ABORT;
	transfer->sent = true;
	return CURL_PREREQFUNC_OK;
}

static bool
reply_too_large(struct transfer *transfer)
{
	client_error(
	    transfer->err, "the reply is over %zu bytes", MAX_REPLY_BYTES);
	return has_effect(transfer->request) && outcome_in_doubt(transfer->err);
}

static size_t
on_body(char *bytes, size_t one G_GNUC_UNUSED, size_t length, void *context)
{
	struct transfer *transfer = context;
	const struct request *request = transfer->request;
	GString *body = transfer->session->body;
	curl_off_t announced = -1;

	if (request->sink != NULL &&
	    session_status(transfer->session) / 100 == 2)
		return request->sink(
		           request->context, bytes, length, transfer->err) ?
		    length :
		    0;
	curl_easy_getinfo(transfer->session->curl,
	    CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
	if (announced > (curl_off_t)MAX_REPLY_BYTES ||
	    body->len + length > MAX_REPLY_BYTES)
		return reply_too_large(transfer);
	g_string_append_len(body, bytes, (ssize_t)length);
	return length;
}

static int
on_progress(void *context, curl_off_t to_receive, curl_off_t received,
    curl_off_t to_send, curl_off_t sent)
{
	struct transfer *transfer = context;

	progress_update(
	    &transfer->progress, received + sent, to_receive + to_send);
	return interrupted();
}

static void
add_header(struct transfer *transfer, const char *line)
{
	transfer->headers = curl_slist_append(transfer->headers, line);
}

static bool
add_token(struct transfer *transfer)
{
	g_autofree char *token = NULL;
	g_autofree char *line = NULL;

	if (transfer->request->without_token)
		return true;
	if (!settings_token(transfer->session->settings, &token, transfer->err))
		return false;
	if (token == NULL)
		return true;
	/* Whoever got to the port first would otherwise be handed the token. */
	if (transfer->trust.pin_file != NULL)
		return settings_error(transfer->err,
		    "a token is sent only to a server that is known in "
		    "advance: set ARBITER_TLS_PIN (or tls_pin) to the pin that "
		    "`arbiter-server agent add` printed, or set tls_ca_file");
	line = g_strconcat("Authorization: Bearer ", token, NULL);
	add_header(transfer, line);
	return true;
}

static void
set_method(struct transfer *transfer, CURL *curl)
{
	const struct request *request = transfer->request;

	add_header(transfer, "Accept: application/json");
	for (size_t i = 0;
	     request->headers != NULL && request->headers[i] != NULL; i++)
		add_header(transfer, request->headers[i]);
	if (request->head)
		curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
	if (request->body != NULL) {
		add_header(transfer, "Content-Type: application/json");
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
	}
	if (request->upload != NULL) {
		curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(curl, CURLOPT_READDATA, request->upload);
		curl_easy_setopt(
		    curl, CURLOPT_INFILESIZE_LARGE, request->upload_size);
	}
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
}

static void
set_patience(struct transfer *transfer, CURL *curl)
{
	enum patience patience = transfer->request->patience;

	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, BRIEF_SECONDS);
	/* Otherwise that timeout waits for a stalled name lookup. */
	curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, KEEP_IDLE_SECONDS);
	if (patience != WAIT_WHILE_MOVING) {
		curl_easy_setopt(curl, CURLOPT_TIMEOUT,
		    patience == WAIT_BRIEFLY ? BRIEF_SECONDS : VERDICT_SECONDS);
		return;
	}
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, BRIEF_SECONDS);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, BUFFER_BYTES);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
	progress_begin(&transfer->progress);
}

static bool
prepare(struct transfer *transfer, CURL *curl)
{
	const struct settings *settings = transfer->session->settings;
	const char *target = transfer->request->url;
	g_autofree char *url =
	    g_strconcat(target[0] == '/' ? settings->url : "", target, NULL);

	curl_easy_reset(curl);
	if (!trust_apply(
	        &transfer->trust, curl, settings, url, transfer->err) ||
	    !add_token(transfer))
		return false;
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(
	    curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "arbiter/" PACKAGE_VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->reason);
	curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_request);
	curl_easy_setopt(curl, CURLOPT_PREREQDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	set_method(transfer, curl);
	set_patience(transfer, curl);
	return true;
}

bool
session_send(
    struct session *session, const struct request *request, struct error *err)
{
	g_auto(Transfer)
	    transfer = { .session = session, .request = request, .err = err };
	CURLcode code;

	g_string_truncate(session->body, 0);
	if (!prepare(&transfer, session->curl))
		return false;
	code = curl_easy_perform(session->curl);
	if (err->code != ERROR_NONE)
		return false;
	if (code == CURLE_SSL_PINNEDPUBKEYNOTMATCH)
		return trust_mismatch(&transfer.trust, err);
	if (code == CURLE_PEER_FAILED_VERIFICATION && !transfer.sent)
		return client_error(err,
		    "the server is not trusted (%s); set ARBITER_TLS_PIN to "
		    "the pin that it logs, or tls_ca_file to its certificate",
		    transfer.reason);
	/* An early refusal stands, even if the rest could then not be sent. */
	if (session_status(session) >= 300) {
		server_error(err, session_status(session), session->body);
		/* A proxy may have given up on a call that went through. */
		return session_status(session) >= 500 && has_effect(request) &&
		    outcome_in_doubt(err);
	}
	return code == CURLE_OK ||
	    transport_failed(&transfer,
	        transfer.reason[0] != '\0' ? transfer.reason :
	                                     curl_easy_strerror(code));
}

json_object *
session_json(
    struct session *session, const struct request *request, struct error *err)
{
	g_autoptr(json_object) reply = NULL;

	if (!session_send(session, request, err))
		return NULL;
	reply = json_decode_own(session->body->str, session->body->len);
	/* Printing it takes room too. */
	g_string_free(session->body, TRUE);
	session->body = g_string_new(NULL);
	if (json_object_is_type(reply, json_type_object))
		return g_steal_pointer(&reply);
	client_error(err, "the server's reply is not a JSON object");
	if (has_effect(request))
		outcome_in_doubt(err);
	return NULL;
}
