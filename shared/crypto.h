/* Digests and random tokens. Results are for g_free(). */
#pragma once

#include <glib.h>
#include <openssl/evp.h>
#include <stdbool.h>

#include "shared/value.h"

#define SHA256_HEX_LENGTH 64

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

/* SHA-256 in lower-case hex. */
char *sha256_hex(const char *text);
/* The same, of a value as json_encode() writes it. */
char *sha256_of_json(json_object *value);
/* The same of any bytes, in steps; feed the context with EVP_DigestUpdate(). */
EVP_MD_CTX *sha256_begin(void);
char *sha256_finish(EVP_MD_CTX *context);

/* HMAC-SHA-256 under one key, which any threads may use at once. */
EVP_MAC_CTX *hmac_new(const char *key);
char *hmac_hex(const EVP_MAC_CTX *keyed, const char *text);

/* Whether the secret has this digest, decided in constant time. */
bool sha256_matches(const char *secret, const char *digest_hex);

/* Unpadded base64url. */
char *base64url(const void *bytes, size_t length);

/* That many random bytes, in unpadded base64url. */
char *random_token(size_t bytes);

/* The pin of a certificate's public key, as curl writes it: sha256//BASE64. */
char *certificate_pin(const X509 *certificate);
