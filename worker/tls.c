#include "worker/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#define TICKET_KEYS_BYTES 80

/* The cheapest first. */
static const char *const tls13_ciphers[] = { "TLS_AES_128_GCM_SHA256",
	"TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256", NULL };
static const char *const tls12_ciphers[] = { "ECDHE-ECDSA-AES128-GCM-SHA256",
	"ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES256-GCM-SHA384",
	"ECDHE-RSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305",
	"ECDHE-RSA-CHACHA20-POLY1305", NULL };

static int
select_protocol(SSL *ssl G_GNUC_UNUSED, const unsigned char **selected,
    unsigned char *length, const unsigned char *offered,
    unsigned offered_length, void *unused G_GNUC_UNUSED)
{
	static const unsigned char ours[] = "\x08http/1.1";

	if (SSL_select_next_proto((unsigned char **)selected, length, ours,
	        sizeof(ours) - 1, offered,
	        offered_length) != OPENSSL_NPN_NEGOTIATED)
		return SSL_TLSEXT_ERR_NOACK;
	return SSL_TLSEXT_ERR_OK;
}

/* A TLS 1.2 ticket would let the ticket keys decrypt recorded traffic. */
static int
withhold_old_tickets(SSL *ssl, void *unused G_GNUC_UNUSED)
{
	if (SSL_version(ssl) < TLS1_3_VERSION)
		SSL_set_options(ssl, SSL_OP_NO_TICKET);
	return 1;
}

/* Those of the names that the context has, as a list for OpenSSL. */
static char *
allowed_ciphers(const SSL_CTX *context, const char *const *names)
{
	const STACK_OF(SSL_CIPHER) *allowed = SSL_CTX_get_ciphers(context);
	GString *list = g_string_new(NULL);

	for (; *names != NULL; names++)
		for (int i = 0; i < sk_SSL_CIPHER_num(allowed); i++)
			if (strcmp(*names,
			        SSL_CIPHER_get_name(
			            sk_SSL_CIPHER_value(allowed, i))) == 0)
				g_string_append_printf(list, "%s%s",
				    list->len > 0 ? ":" : "", *names);
	return g_string_free(list, FALSE);
}

static int (*usual_judge)(const SSL *ssl, const SSL_CTX *context, int use,
    int bits, int nid, void *subject, void *data);

/*
 * A stranger could ask for ffdhe8192, and hold the event loop for 100 ms. A
 * list of our own groups would lack those that a newer OpenSSL brings.
 */
static int
refuse_finite_fields(const SSL *ssl, const SSL_CTX *context, int use, int bits,
    int nid, void *subject, void *data)
{
	return (nid < NID_ffdhe2048 || nid > NID_ffdhe8192) &&
	    usual_judge(ssl, context, use, bits, nid, subject, data);
}

/* A new context has the machine's policy, which we narrow and never widen. */
static bool
narrow_policy(SSL_CTX *context)
{
	g_autofree char *tls13 = allowed_ciphers(context, tls13_ciphers);
	g_autofree char *tls12 = allowed_ciphers(context, tls12_ciphers);
	long oldest = *tls12 != '\0' ? TLS1_2_VERSION : TLS1_3_VERSION;

	usual_judge = SSL_CTX_get_security_callback(context);
	SSL_CTX_set_security_callback(context, refuse_finite_fields);
	oldest = MAX(oldest, SSL_CTX_get_min_proto_version(context));
	return SSL_CTX_set_min_proto_version(context, oldest) == 1 &&
	    SSL_CTX_set_ciphersuites(context, tls13) == 1 &&
	    (*tls12 == '\0' || SSL_CTX_set_cipher_list(context, tls12) == 1);
}

static bool
tune(SSL_CTX *context)
{
	SSL_CTX_set_options(context,
	    SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA |
	        SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
	SSL_CTX_set_mode(
	    context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_alpn_select_cb(context, select_protocol, NULL);
	SSL_CTX_set_cert_cb(context, withhold_old_tickets, NULL);
	return SSL_CTX_set_num_tickets(context, 1) == 1 &&
	    narrow_policy(context);
}

static bool
refused(struct error *err, const char *what)
{
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	return error_set(err, ERROR_INTERNAL, NULL, "%s cannot be used: %s",
	    what, reason != NULL ? reason : "OpenSSL gives no reason");
}

static bool
use_chain(SSL_CTX *context, const char *pem, struct error *err)
{
	g_autoptr(BIO) in = BIO_new_mem_buf(pem, -1);
	g_autoptr(X509) own = PEM_read_bio_X509(in, NULL, NULL, "");

	if (own == NULL)
		return error_set(err, ERROR_INTERNAL, NULL,
		    "the certificate file holds no certificate in PEM form");
	if (SSL_CTX_use_certificate(context, own) != 1)
		return refused(err, "the certificate");
	for (;;) {
		g_autoptr(X509) issuer = PEM_read_bio_X509(in, NULL, NULL, "");

		if (issuer == NULL ||
		    SSL_CTX_add1_chain_cert(context, issuer) != 1)
			break;
	}
	return ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE ||
	    refused(err, "an intermediate certificate");
}

EVP_PKEY *
tls_key_parse(const char *pem)
{
	g_autoptr(BIO) in = BIO_new_mem_buf(pem, -1);

	/* Without a passphrase, OpenSSL would ask for one on the terminal. */
	return PEM_read_bio_PrivateKey(in, NULL, NULL, "");
}

static bool
use_key(SSL_CTX *context, const char *pem, struct error *err)
{
	g_autoptr(EVP_PKEY) key = tls_key_parse(pem);

	if (key == NULL)
		return error_set(err, ERROR_INTERNAL, NULL,
		    "the key file holds no unencrypted private key in PEM "
		    "form");
	if (X509_check_private_key(SSL_CTX_get0_certificate(context), key) != 1)
		return error_set(err, ERROR_INTERNAL, NULL,
		    "the key does not match the certificate");
	return SSL_CTX_use_PrivateKey(context, key) == 1 ||
	    refused(err, "the key");
}

SSL_CTX *
tls_context_new(const char *chain, const char *key, struct error *err)
{
	g_autoptr(SSL_CTX) context = SSL_CTX_new(TLS_server_method());
	bool ok = context != NULL && tune(context) ?
	    use_chain(context, chain, err) && use_key(context, key, err) :
	    refused(err, "TLS");

	/* What is left in the queue would be blamed on the next connection. */
	ERR_clear_error();
	return ok ? g_steal_pointer(&context) : NULL;
}

char *
tls_ticket_keys(SSL_CTX *context)
{
	unsigned char keys[TICKET_KEYS_BYTES];

	if (SSL_CTX_get_tlsext_ticket_keys(context, keys, sizeof(keys)) != 1)
		g_error("OpenSSL's ticket keys have changed in size");
	return g_base64_encode(keys, sizeof(keys));
}

void
tls_use_ticket_keys(SSL_CTX *context, const char *keys)
{
	size_t length;
	g_autofree unsigned char *bytes = g_base64_decode(keys, &length);

	SSL_CTX_set_tlsext_ticket_keys(context, bytes, (long)length);
}
