#include "master/self_signed.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "worker/tls.h"

/* For callers whose clock is behind. */
#define BACKDATE_SECONDS 300L
#define SERIAL_BITS 127

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GENERAL_NAMES, GENERAL_NAMES_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)

static char *
text_of(BIO *memory)
{
	char *bytes;
	long length = BIO_get_mem_data(memory, &bytes);

	return g_strndup(bytes, length);
}

char *
self_signed_key(void)
{
	g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
	g_autoptr(BIO) out = BIO_new(BIO_s_mem());

	if (key == NULL ||
	    PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL) != 1)
		g_error("OpenSSL cannot make a P-256 key");
	return text_of(out);
}

static bool
set_serial(X509 *certificate)
{
	g_autoptr(BIGNUM) serial = BN_new();

	return BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE,
	           BN_RAND_BOTTOM_ANY) == 1 &&
	    BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) !=
	    NULL;
}

static bool
set_validity(X509 *certificate)
{
	return X509_time_adj_ex(X509_getm_notBefore(certificate), 0,
	           -BACKDATE_SECONDS, NULL) != NULL &&
	    X509_time_adj_ex(X509_getm_notAfter(certificate), SELF_SIGNED_DAYS,
	        0, NULL) != NULL;
}

static bool
set_common_name(X509 *certificate, const char *host)
{
	X509_NAME *name = X509_get_subject_name(certificate);

	return X509_NAME_add_entry_by_NID(name, NID_commonName, MBSTRING_UTF8,
	           (const unsigned char *)host,
	           (int)MIN(strlen(host), ub_common_name), -1, 0) == 1 &&
	    X509_set_issuer_name(certificate, name) == 1;
}

static bool
set_hosts(X509 *certificate, const GPtrArray *hosts)
{
	g_autoptr(GENERAL_NAMES) names = GENERAL_NAMES_new();

	for (unsigned i = 0; i < hosts->len; i++) {
		const char *host = hosts->pdata[i];
		GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL,
		    g_hostname_is_ip_address(host) ? GEN_IPADD : GEN_DNS, host,
		    0);

		if (name != NULL)
			sk_GENERAL_NAME_push(names, name);
	}
	return X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0,
	           X509V3_ADD_DEFAULT) == 1;
}

static bool
add_extension(X509 *certificate, int nid, const char *value)
{
	g_autoptr(X509_EXTENSION) extension = NULL;
	X509V3_CTX context = { 0 };

	X509V3_set_ctx(&context, certificate, certificate, NULL, NULL, 0);
	extension = X509V3_EXT_conf_nid(NULL, &context, nid, value);
	return extension != NULL &&
	    X509_add_ext(certificate, extension, -1) == 1;
}

/* No authority: whoever trusts it trusts this key for these names only. */
static bool
set_purpose(X509 *certificate)
{
	return add_extension(
	           certificate, NID_basic_constraints, "critical,CA:FALSE") &&
	    add_extension(certificate, NID_ext_key_usage, "serverAuth") &&
	    add_extension(certificate, NID_subject_key_identifier, "hash") &&
	    add_extension(
	        certificate, NID_authority_key_identifier, "keyid:always");
}

char *
self_signed_certificate(const char *key_pem, const GPtrArray *hosts)
{
	g_autoptr(EVP_PKEY) key = tls_key_parse(key_pem);
	g_autoptr(X509) certificate = X509_new();
	g_autoptr(BIO) out = BIO_new(BIO_s_mem());
	bool ok = key != NULL &&
	    X509_set_version(certificate, X509_VERSION_3) == 1 &&
	    X509_set_pubkey(certificate, key) == 1 && set_serial(certificate) &&
	    set_validity(certificate) &&
	    set_common_name(certificate, hosts->pdata[0]) &&
	    set_hosts(certificate, hosts) && set_purpose(certificate) &&
	    X509_sign(certificate, key, EVP_sha256()) > 0 &&
	    PEM_write_bio_X509(out, certificate) == 1;

	return ok ? text_of(out) : NULL;
}
