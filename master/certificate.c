#include "master/certificate.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "master/directories.h"
#include "master/self_signed.h"
#include "shared/crypto.h"
#include "shared/host.h"
#include "shared/io.h"
#include "shared/text.h"
#include "worker/tls.h"

#define SECONDS_IN_DAY 86400L

#define tls_fail(pair, ...) \
	findings_fail( \
	    (pair)->findings, NULL, NULL, "arbiter.server.tls: " __VA_ARGS__)
#define tls_warn(pair, ...) \
	findings_warn( \
	    (pair)->findings, NULL, NULL, "arbiter.server.tls: " __VA_ARGS__)

/* The two files, and as much as has been learnt of them. */
struct pair {
	const struct deployment *deployment;
	struct findings *findings;
	bool self_signed;
	char *chain_path;
	char *key_path;
	GPtrArray *hosts; /* that the certificate should name, sorted */
	char *chain;
	char *key;
	X509 *own;
};

typedef struct pair Pair;

static void
pair_clear(struct pair *pair)
{
	g_free(pair->chain_path);
	g_free(pair->key_path);
	g_clear_pointer(&pair->hosts, g_ptr_array_unref);
	g_free(pair->chain);
	g_free(pair->key);
	X509_free(pair->own);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static const char *
setting(const struct deployment *deployment, const char *path)
{
	const char *text = value_text(value_at(deployment->settings, path));

	return text != NULL && *text != '\0' ? text : NULL;
}

static bool
is_self_signed(const struct deployment *deployment)
{
	return g_strcmp0(setting(deployment, "server.tls.source"),
	           "SELF_SIGNED") == 0;
}

static char *
file_path(
    const struct deployment *deployment, const char *key, const char *usual)
{
	const char *given = setting(deployment, key);

	if (given != NULL || !is_self_signed(deployment))
		return g_strdup(given);
	return g_build_filename(
	    setting(deployment, "storage.server_data_dir"), "tls", usual, NULL);
}

char *
certificate_key_path(const struct deployment *deployment)
{
	return file_path(
	    deployment, "server.tls.key_file", "arbiter-self-signed.key");
}

static void
add_host(GPtrArray *hosts, const char *host)
{
	static const char *const no_host[] = { "", "0.0.0.0", "::", NULL };
	g_autofree char *bare = host_bare(host != NULL ? host : "");
	g_autofree char *ascii = g_hostname_to_ascii(bare);

	if (ascii != NULL && !g_strv_contains(no_host, ascii) &&
	    !g_ptr_array_find_with_equal_func(hosts, ascii, g_str_equal, NULL))
		g_ptr_array_add(hosts, g_steal_pointer(&ascii));
}

static GPtrArray *
wanted_hosts(const struct deployment *deployment)
{
	GPtrArray *hosts = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GUri) url =
	    g_uri_parse(deployment->base_url, G_URI_FLAGS_NONE, NULL);

	if (url != NULL)
		add_host(hosts, g_uri_get_host(url));
	if (is_self_signed(deployment)) {
		add_host(hosts, "localhost");
		add_host(hosts, setting(deployment, "server.bind.host"));
		add_host(hosts, setting(deployment, "server.public.host"));
	}
	g_ptr_array_sort(hosts, text_compare_indirect);
	return hosts;
}

static bool
pair_locate(struct pair *pair, const struct deployment *deployment,
    struct findings *findings)
{
	pair->deployment = deployment;
	pair->findings = findings;
	pair->self_signed = is_self_signed(deployment);
	pair->chain_path = file_path(
	    deployment, "server.tls.cert_file", "arbiter-self-signed.crt");
	pair->key_path = certificate_key_path(deployment);
	pair->hosts = wanted_hosts(deployment);
	if (pair->chain_path == NULL || pair->key_path == NULL)
		return tls_fail(
		    pair, "CERT_FILES needs both cert_file and key_file");
	return true;
}

/* Leaves *text NULL for a missing file that we are to make. */
static bool
read_file(struct pair *pair, const char *path, mode_t forbidden, char **text)
{
	g_autoptr(GError) failure = NULL;
	struct stat status;

	if (stat(path, &status) != 0)
		return (errno == ENOENT && pair->self_signed) ||
		    tls_fail(
		        pair, "cannot read %s: %s", path, g_strerror(errno));
	if (!S_ISREG(status.st_mode) ||
	    status.st_size > CERTIFICATE_MAX_FILE_BYTES)
		return tls_fail(pair, "%s is not a file of at most %d bytes",
		    path, CERTIFICATE_MAX_FILE_BYTES);
	if ((status.st_mode & forbidden) != 0)
		return tls_fail(pair,
		    "the private key is open to group or others (mode %04o); "
		    "run: chmod 600 %s",
		    status.st_mode & ALLPERMS, path);
	return g_file_get_contents(path, text, NULL, &failure) ||
	    tls_fail(pair, "%s", failure->message);
}

static bool
pair_parse(struct pair *pair)
{
	g_auto(Error) err = { 0 };
	g_autoptr(SSL_CTX) context =
	    tls_context_new(pair->chain, pair->key, &err);

	if (context == NULL)
		return tls_fail(pair, "%s (certificate %s, key %s)",
		    err.message, pair->chain_path, pair->key_path);
	X509_free(pair->own);
	pair->own = SSL_CTX_get0_certificate(context);
	X509_up_ref(pair->own);
	return true;
}

/* A new key brings a new certificate, which may replace only its like. */
static bool
may_replace_chain(struct pair *pair)
{
	g_autoptr(BIO) in = BIO_new_mem_buf(pair->chain, -1);
	g_autoptr(X509) old = PEM_read_bio_X509(in, NULL, NULL, "");

	return (old != NULL && X509_self_signed(old, 0) == 1) ||
	    tls_fail(pair,
	        "the key %s is missing, and %s is no self-signed certificate "
	        "that a new one could replace; correct key_file or cert_file",
	        pair->key_path, pair->chain_path);
}

/* Leaves ->own NULL if either file is yet to be made. */
static bool
pair_read(struct pair *pair)
{
	g_clear_pointer(&pair->key, g_free);
	g_clear_pointer(&pair->chain, g_free);
	g_clear_pointer(&pair->own, X509_free);
	if (!read_file(pair, pair->key_path, S_IRWXG | S_IRWXO, &pair->key) ||
	    !read_file(pair, pair->chain_path, 0, &pair->chain))
		return false;
	if (pair->chain == NULL)
		return true;
	return pair->key != NULL ? pair_parse(pair) : may_replace_chain(pair);
}

static bool
expires_within(const X509 *certificate, int days)
{
	time_t then = time(NULL) + days * SECONDS_IN_DAY;

	return X509_cmp_time(X509_get0_notAfter(certificate), &then) < 0;
}

/* Never one that an authority issued: we could not make it again. */
static bool
is_renewable(const struct pair *pair)
{
	return pair->self_signed && X509_self_signed(pair->own, 0) == 1;
}

static void
warn_of_dates(struct pair *pair)
{
	const char *remedy = is_renewable(pair) ?
	    "; serve renews an expired one with the same key" :
	    "";

	if (expires_within(pair->own, 0))
		tls_warn(pair, "the certificate %s has expired%s",
		    pair->chain_path, remedy);
	else if (expires_within(pair->own, CERTIFICATE_WARNING_DAYS))
		tls_warn(pair, "the certificate %s expires within %d days%s",
		    pair->chain_path, CERTIFICATE_WARNING_DAYS, remedy);
	else if (X509_cmp_current_time(X509_get0_notBefore(pair->own)) > 0)
		tls_warn(pair, "the certificate %s is not valid yet",
		    pair->chain_path);
}

static void
warn_of_hosts(struct pair *pair)
{
	const char *remedy = pair->self_signed ?
	    "remove it, and serve makes a new one with the same key" :
	    "set arbiter.server.public.host to a name that it has";

	for (unsigned i = 0; i < pair->hosts->len; i++) {
		const char *host = pair->hosts->pdata[i];

		if (X509_check_ip_asc(pair->own, host, 0) != 1 &&
		    X509_check_host(pair->own, host, 0, 0, NULL) != 1)
			tls_warn(pair, "the certificate %s is not for %s; %s",
			    pair->chain_path, host, remedy);
	}
}

void
certificate_check(
    const struct deployment *deployment, struct findings *findings)
{
	g_auto(Pair) pair = { 0 };

	if (!pair_locate(&pair, deployment, findings) || !pair_read(&pair) ||
	    pair.own == NULL)
		return;
	warn_of_dates(&pair);
	warn_of_hosts(&pair);
}

static bool
write_file(struct pair *pair, const char *path, const char *text, int mode)
{
	g_autoptr(GError) failure = NULL;

	return g_file_set_contents_full(path, text, -1,
	           G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
	           mode, &failure) ||
	    tls_fail(pair, "%s", failure->message);
}

/* A key that exists is kept, so that the pins of callers stay right. */
static bool
pair_issue(struct pair *pair)
{
	if (pair->key == NULL) {
		pair->key = self_signed_key();
		/* A crash must not leave the old one beside the new key. */
		unlink(pair->chain_path);
		if (!write_file(pair, pair->key_path, pair->key, 0600))
			return false;
	}
	g_free(pair->chain);
	pair->chain = self_signed_certificate(pair->key, pair->hosts);
	if (pair->chain == NULL)
		return tls_fail(pair,
		    "cannot sign a certificate with the key %s; remove it for "
		    "a new one",
		    pair->key_path);
	return pair_parse(pair) &&
	    write_file(pair, pair->chain_path, pair->chain, 0644);
}

static bool
needs_issue(const struct pair *pair)
{
	return pair->own == NULL ||
	    (expires_within(pair->own, 0) && is_renewable(pair));
}

/* Servers that start at once must agree on one key. */
static bool
pair_issue_once(struct pair *pair, const char *key_directory)
{
	g_auto(Descriptor) lock =
	    open(key_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (lock >= 0)
		flock(lock, LOCK_EX);
	if (!pair_read(pair))
		return false;
	if (!needs_issue(pair))
		return true;
	if (pair->own == NULL)
		return pair_issue(pair);
	if (!pair_issue(pair))
		return false;
	tls_warn(pair,
	    "the certificate %s had expired, and is renewed with the same key",
	    pair->chain_path);
	return true;
}

static bool
pair_provide(struct pair *pair)
{
	g_autofree char *key_directory = g_path_get_dirname(pair->key_path);
	g_autofree char *chain_directory = g_path_get_dirname(pair->chain_path);
	g_auto(User) user = { 0 };
	bool ok;

	if (!user_find(pair->deployment, &user, pair->findings) ||
	    !data_directories_make(pair->deployment, &user, pair->findings) ||
	    !directory_make(key_directory, &user, pair->findings) ||
	    !directory_make(chain_directory, &user, pair->findings))
		return false;
	user_act_for(&user, pair->key_path);
	ok = pair_read(pair) &&
	    (!needs_issue(pair) || pair_issue_once(pair, key_directory));
	user_stop_acting(&user);
	return ok;
}

struct certificate *
certificate_load(const struct deployment *deployment, struct findings *findings)
{
	g_auto(Pair) pair = { 0 };
	struct certificate *certificate;

	if (!pair_locate(&pair, deployment, findings) ||
	    !(pair.self_signed ? pair_provide(&pair) : pair_read(&pair)))
		return NULL;
	warn_of_dates(&pair);
	warn_of_hosts(&pair);
	certificate = g_new(struct certificate, 1);
	certificate->chain = g_steal_pointer(&pair.chain);
	certificate->key = g_steal_pointer(&pair.key);
	certificate->pin = certificate_pin(pair.own);
	return certificate;
}

void
certificate_free(struct certificate *certificate)
{
	if (certificate == NULL)
		return;
	g_free(certificate->chain);
	g_free(certificate->key);
	g_free(certificate->pin);
	g_free(certificate);
}
