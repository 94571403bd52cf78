/* Connects to a mail server, with TLS or STARTTLS and no credentials. */
#include "plugins/mail/dial.h"

#include <openssl/ssl.h>
#include <signal.h>
#include <string.h>

#include "shared/log.h"

#define CHECK_SETTINGS \
	"The operator should check the account's host, port and tls."

/* What the server said while libcurl was talking to it. */
struct transcript {
	enum mail_protocol protocol;
	GString *reply; /* the latest */
	bool reply_ended;
	size_t bytes;
	bool turned_away;
	bool offered_starttls;
};

static void *
load_machine_roots(void *unused G_GNUC_UNUSED)
{
	X509_STORE *roots = X509_STORE_new();

	/* This honours SSL_CERT_FILE and SSL_CERT_DIR. */
	X509_STORE_set_default_paths(roots);
	X509_STORE_set_flags(roots, X509_V_FLAG_PARTIAL_CHAIN);
	return roots;
}

/* They take a MiB and 25 ms, which libcurl would spend on each link. */
static X509_STORE *
machine_roots(void)
{
	static GOnce once = G_ONCE_INIT;

	return g_once(&once, load_machine_roots, NULL);
}

void
dial_start(void)
{
	static bool started;

	if (started)
		return;
	started = true;
	/* With another TLS library, dial_trust() could not set the roots. */
	if (curl_global_sslset(CURLSSLBACKEND_OPENSSL, NULL, NULL) !=
	        CURLSSLSET_OK ||
	    curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		g_error("libcurl cannot start, or was not built with OpenSSL");
	/* Under CURLOPT_NOSIGNAL, libcurl leaves this to us. */
	(void)signal(SIGPIPE, SIG_IGN);
	/* Once confined, a worker can read roots only in the usual places. */
	if (g_getenv(X509_get_default_cert_file_env()) != NULL)
		machine_roots();
}

bool
dial_error_timeout(enum mail_protocol protocol, struct error *err)
{
	error_set(err, ERROR_UPSTREAM_TIMEOUT, "timeout",
	    "The %s server did not answer in time.",
	    mail_protocol_name(protocol));
	return error_retry(err, TRANSIENT_YES, REPLAY_UNKNOWN);
}

bool
dial_error_connection(
    enum mail_protocol protocol, const char *what, struct error *err)
{
	error_set(err, ERROR_UPSTREAM_UNAVAILABLE, "connection_failed",
	    "The %s server %s.", mail_protocol_name(protocol), what);
	return error_retry(err, TRANSIENT_YES, REPLAY_UNKNOWN);
}

/* CURLOPT_SSLVERSION would also lower the machine's minimum, if it is 1.3. */
static CURLcode
refuse_old_tls(
    CURL *curl G_GNUC_UNUSED, void *context, void *unused G_GNUC_UNUSED)
{
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	return CURLE_OK;
}

static CURLcode
use_trust(CURL *curl, void *context, void *trust)
{
	X509_STORE *store = trust != NULL ? trust : machine_roots();

	refuse_old_tls(curl, context, NULL);
	return SSL_CTX_set1_verify_cert_store(context, store) == 1 ?
	    CURLE_OK :
	    CURLE_OUT_OF_MEMORY;
}

/* Otherwise OpenSSL takes two system calls to read each record. */
static CURLcode
use_trust_and_read_ahead(CURL *curl, void *context, void *trust)
{
	SSL_CTX_set_read_ahead(context, 1);
	return use_trust(curl, context, trust);
}

static size_t
note_line(char *bytes, size_t size, size_t count, void *context)
{
	struct transcript *heard = context;
	size_t length = size * count;
	g_autofree char *line = g_ascii_strup(bytes, (ssize_t)length);
	bool smtp = heard->protocol == MAIL_SMTP;

	heard->turned_away = g_str_has_prefix(line, smtp ? "421" : "* BYE") ||
	    (smtp && heard->bytes == 0 && (line[0] == '4' || line[0] == '5'));
	heard->bytes += length;
	if (heard->turned_away || heard->bytes > LINK_MAX_HELLO_BYTES)
		return 0;
	if (strstr(line, "STARTTLS") != NULL)
		heard->offered_starttls = true;
	if (heard->reply_ended)
		g_string_truncate(heard->reply, 0);
	g_string_append_len(heard->reply, bytes, (ssize_t)length);
	heard->reply_ended =
	    smtp ? length < 4 || bytes[3] != '-' : line[0] != '*';
	return length;
}

/*
 * Under the web's schemes libcurl says nothing once it is connected, which
 * saves the round trip of its CAPABILITY. For SMTP the path is the EHLO name,
 * which would otherwise tell every recipient the name of this machine.
 */
static char *
make_url(const struct endpoint *endpoint)
{
	bool bracket = strchr(endpoint->host, ':') != NULL;
	const char *scheme = endpoint->tls == MAIL_TLS_NONE ? "http" : "https";
	g_autofree char *path = NULL;

	if (endpoint->tls == MAIL_TLS_STARTTLS)
		scheme = endpoint->protocol == MAIL_IMAP ? "imap" : "smtp";
	path = g_uri_escape_string(
	    endpoint->protocol == MAIL_SMTP ? LINK_EHLO_NAME : "", NULL, false);
	return g_strdup_printf("%s://%s%s%s:%d/%s", scheme, bracket ? "[" : "",
	    endpoint->host, bracket ? "]" : "", endpoint->port, path);
}

static void
set_tls_options(CURL *curl, const struct endpoint *endpoint)
{
	curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)CURLUSESSL_ALL);
	curl_easy_setopt(curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
	curl_easy_setopt(
	    curl, CURLOPT_SSL_VERIFYPEER, endpoint->verify_peer ? 1L : 0L);
	curl_easy_setopt(
	    curl, CURLOPT_SSL_VERIFYHOST, endpoint->verify_peer ? 2L : 0L);
	dial_trust(curl, endpoint->trust);
	/* In its own dialogue, libcurl would not see what was read ahead. */
	if (endpoint->tls != MAIL_TLS_STARTTLS)
		curl_easy_setopt(
		    curl, CURLOPT_SSL_CTX_FUNCTION, use_trust_and_read_ahead);
}

void
dial_trust(CURL *curl, X509_STORE *trust)
{
	curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
	curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, use_trust);
	curl_easy_setopt(curl, CURLOPT_SSL_CTX_DATA, trust);
}

void
dial_prepare(CURL *curl, gint64 patience)
{
	long milliseconds = (long)MAX(patience / G_TIME_SPAN_MILLISECOND, 1);

	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, refuse_old_tls);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, milliseconds);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, milliseconds);
	/*
	 * Otherwise a timeout waits for a stalled name lookup. The lookup's
	 * thread is left to end by itself, and then frees what it holds.
	 */
	curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
}

static void
set_options(CURL *curl, const struct endpoint *endpoint, gint64 deadline)
{
	g_autofree char *url = make_url(endpoint);

	dial_prepare(
	    curl, MIN(endpoint->timeout, deadline - g_get_monotonic_time()));
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	set_tls_options(curl, endpoint);
}

static bool
explain(CURLcode code, const struct transcript *heard, struct error *err)
{
	enum mail_protocol protocol = heard->protocol;
	const char *name = mail_protocol_name(protocol);

	if (heard->turned_away)
		return dial_error_connection(protocol, DIAL_TURNED_AWAY, err);
	switch (code) {
	case CURLE_OPERATION_TIMEDOUT:
		dial_error_timeout(protocol, err);
		return heard->bytes == 0 && error_append(err, CHECK_SETTINGS);
	case CURLE_PEER_FAILED_VERIFICATION:
		return error_set(err, ERROR_PLUGIN, "tls_failed",
		    "The %s server's certificate is not trusted, or is for "
		    "another host. The operator can set ca_file.",
		    name);
	case CURLE_USE_SSL_FAILED:
		if (protocol == MAIL_SMTP && !heard->offered_starttls) {
			error_set(err, ERROR_PLUGIN, "unsupported_capability",
			    "The SMTP server does not offer STARTTLS.");
			return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
		}
		G_GNUC_FALLTHROUGH;
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_WEIRD_SERVER_REPLY:
	case CURLE_REMOTE_ACCESS_DENIED:
	case CURLE_WRITE_ERROR:
		return error_set(err, ERROR_PLUGIN, "tls_failed",
		    "TLS could not be started with the %s "
		    "server. " CHECK_SETTINGS,
		    name);
	default:
		dial_error_connection(protocol, "could not be reached", err);
		return error_append(err, CHECK_SETTINGS);
	}
}

CURL *
dial(const struct endpoint *endpoint, gint64 deadline, char **hello,
    struct error *err)
{
	g_autoptr(GString) reply = g_string_new(NULL);
	struct transcript heard = { endpoint->protocol, .reply = reply };
	char cause[CURL_ERROR_SIZE] = "";
	CURL *curl;
	CURLcode code = CURLE_FAILED_INIT;

	if (*endpoint->host == '\0') {
		dial_error_connection(endpoint->protocol,
		    "is not named: the operator must set the account's host",
		    err);
		error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
		return NULL;
	}
	if ((curl = curl_easy_init()) != NULL) {
		set_options(curl, endpoint, deadline);
		curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
		curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, note_line);
		curl_easy_setopt(curl, CURLOPT_HEADERDATA, &heard);
		code = curl_easy_perform(curl);
		curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
		curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, NULL);
		curl_easy_setopt(curl, CURLOPT_HEADERDATA, NULL);
	}
	if (code == CURLE_OK) {
		*hello = endpoint->tls == MAIL_TLS_STARTTLS ?
		    g_strdup(reply->str) :
		    NULL;
		return curl;
	}
	curl_easy_cleanup(curl);
	explain(code, &heard, err);
	err->replay = REPLAY_SAFE;
	log_warn("%s port %d: %s (%s)", endpoint->host, endpoint->port,
	    err->message, *cause != '\0' ? cause : curl_easy_strerror(code));
	return NULL;
}
