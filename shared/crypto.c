#include "shared/crypto.h"

#include <openssl/core_names.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/x509.h>
#include <string.h>

#include "shared/json.h"

static void
require(int result)
{
	if (result != 1)
		g_error("OpenSSL cannot hash or draw random bytes");
}

/* With EVP_sha256(), this search would be repeated for every digest. */
static void *
find_sha256(void *unused G_GNUC_UNUSED)
{
	return EVP_MD_fetch(NULL, "SHA256", NULL);
}

EVP_MD_CTX *
sha256_begin(void)
{
	static GOnce once = G_ONCE_INIT;
	const EVP_MD *sha256 = g_once(&once, find_sha256, NULL);
	EVP_MD_CTX *context = EVP_MD_CTX_new();

	require(context != NULL);
	require(EVP_DigestInit_ex(context, sha256, NULL));
	return context;
}

static char *
to_hex(const unsigned char digest[SHA256_DIGEST_LENGTH])
{
	static const char digits[] = "0123456789abcdef";
	char *hex = g_malloc(SHA256_HEX_LENGTH + 1);

	for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++) {
		hex[2 * i] = digits[digest[i] >> 4];
		hex[2 * i + 1] = digits[digest[i] & 0xf];
	}
	hex[SHA256_HEX_LENGTH] = '\0';
	return hex;
}

char *
sha256_finish(EVP_MD_CTX *context)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	require(EVP_DigestFinal_ex(context, digest, NULL));
	return to_hex(digest);
}

char *
sha256_hex(const char *text)
{
	g_autoptr(EVP_MD_CTX) context = sha256_begin();

	require(EVP_DigestUpdate(context, text, strlen(text)));
	return sha256_finish(context);
}

char *
sha256_of_json(json_object *value)
{
	g_autofree char *text = json_encode(value);

	return sha256_hex(text);
}

EVP_MAC_CTX *
hmac_new(const char *key)
{
	char digest[] = "SHA256";
	const OSSL_PARAM settings[] = {
		OSSL_PARAM_construct_utf8_string(
		    OSSL_MAC_PARAM_DIGEST, digest, 0),
		OSSL_PARAM_construct_end(),
	};
	EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
	EVP_MAC_CTX *keyed = hmac != NULL ? EVP_MAC_CTX_new(hmac) : NULL;

	EVP_MAC_free(hmac);
	require(keyed != NULL);
	require(EVP_MAC_init(
	    keyed, (const unsigned char *)key, strlen(key), settings));
	return keyed;
}

char *
hmac_hex(const EVP_MAC_CTX *keyed, const char *text)
{
	EVP_MAC_CTX *copy = EVP_MAC_CTX_dup(keyed);
	unsigned char digest[SHA256_DIGEST_LENGTH];
	size_t length;

	require(copy != NULL);
	require(
	    EVP_MAC_update(copy, (const unsigned char *)text, strlen(text)));
	require(EVP_MAC_final(copy, digest, &length, sizeof(digest)));
	EVP_MAC_CTX_free(copy);
	return to_hex(digest);
}

bool
sha256_matches(const char *secret, const char *digest_hex)
{
	g_autofree char *digest = sha256_hex(secret);

	return digest_hex != NULL && strlen(digest_hex) == SHA256_HEX_LENGTH &&
	    CRYPTO_memcmp(digest, digest_hex, SHA256_HEX_LENGTH) == 0;
}

char *
base64url(const void *bytes, size_t length)
{
	char *text = g_base64_encode(bytes, length);

	g_strdelimit(text, "+", '-');
	g_strdelimit(text, "/", '_');
	text[strcspn(text, "=")] = '\0';
	return text;
}

char *
random_token(size_t bytes)
{
	g_autofree unsigned char *random = g_malloc(bytes);

	require(RAND_bytes(random, (int)bytes));
	return base64url(random, bytes);
}

char *
certificate_pin(const X509 *certificate)
{
	unsigned char *der = NULL, digest[SHA256_DIGEST_LENGTH];
	int length = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &der);
	g_autofree char *encoded = NULL;

	require(length > 0);
	encoded = g_base64_encode(
	    SHA256(der, (size_t)length, digest), sizeof(digest));
	OPENSSL_free(der);
	return g_strconcat("sha256//", encoded, NULL);
}
