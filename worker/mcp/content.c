#include "worker/mcp/content.h"

#include <string.h>

#include "shared/artifacts.h"
#include "shared/bulk.h"
#include "shared/json.h"
#include "shared/text.h"

#define TEXT_BLOCK "{\"type\":\"text\",\"text\":"
/* A multiple of three, so that only the last piece of base64 is padded. */
#define PIECE_BYTES 49152

/* What models can look at. A host may fail for good on a mislabelled one. */
static const struct {
	const char *type;
	const char *signature;
} pictures[] = {
	{ "image/gif", "GIF8" },
	{ "image/jpeg", "\xff\xd8\xff" },
	{ "image/png", "\x89PNG" },
	{ "image/webp", "RIFF" },
};

static void
append_string(GString *out, const char *text)
{
	g_autoptr(json_object) string = json_object_new_string(text);

	json_append(out, string);
}

static void
append_text(GString *out, const char *text)
{
	g_string_append(out, TEXT_BLOCK);
	append_string(out, text);
	g_string_append_c(out, '}');
}

/* Encoded JSON has only two characters left to escape; the encoder is slow. */
void
content_append_json(GString *out, const GString *json)
{
	size_t start = g_string_append(out, TEXT_BLOCK "\"")->len;
	char *to = g_string_set_size(out, start + 2 * json->len)->str + start;
	const char *from = json->str;
	const char *quote = strchrnul(from, '"');
	const char *slash = strchrnul(from, '\\');

	while (*quote != '\0' || *slash != '\0') {
		const char *next = MIN(quote, slash);

		to = mempcpy(to, from, next - from);
		*to++ = '\\';
		from = next;
		if (next == quote)
			quote = strchrnul(next + 1, '"');
		else
			slash = strchrnul(next + 1, '\\');
	}
	g_string_truncate(out, stpcpy(to, from) - out->str);
	g_string_append(out, "\"}");
}

static bool
append_base64(GString *out, const struct artifact *artifact, struct error *err)
{
	g_autoptr(GString) piece = g_string_new(NULL);

	g_string_append_c(out, '"');
	for (int64_t at = 0; at < artifact->size; at += PIECE_BYTES) {
		g_autofree char *encoded = NULL;

		if (!artifact_read(artifact, at, PIECE_BYTES, piece, err))
			return false;
		encoded = g_base64_encode(
		    (const unsigned char *)piece->str, piece->len);
		g_string_append(out, encoded);
	}
	g_string_append_c(out, '"');
	return true;
}

static bool
is_picture(const char *type, const GString *start)
{
	for (size_t i = 0; i < G_N_ELEMENTS(pictures); i++)
		if (strcmp(type, pictures[i].type) == 0)
			return g_str_has_prefix(
			    start->str, pictures[i].signature);
	return false;
}

static bool
append_file(GString *out, const struct artifact *artifact, const char *url,
    struct error *err)
{
	const char *type = artifact->content_type;
	bool may_be_text = text_is_textual_type(type) &&
	    artifact->size <= CONTENT_MAX_TEXT_BYTES;
	g_autoptr(GString) start = g_string_new(NULL);
	bool read = true;

	if (!artifact_read(artifact, 0,
	        may_be_text ? CONTENT_MAX_TEXT_BYTES : PIECE_BYTES, start, err))
		return false;
	if (is_picture(type, start)) {
		g_string_append_printf(out,
		    "{\"type\":\"image\",\"mimeType\":\"%s\",\"data\":", type);
		read = append_base64(out, artifact, err);
		g_string_append_c(out, '}');
		return read;
	}
	g_string_append(out, "{\"type\":\"resource\",\"resource\":{\"uri\":");
	append_string(out, url);
	g_string_append(out, ",\"mimeType\":");
	append_string(out, type);
	if (may_be_text && g_utf8_validate_len(start->str, start->len, NULL))
		append_string(g_string_append(out, ",\"text\":"), start->str);
	else
		read = append_base64(
		    g_string_append(out, ",\"blob\":"), artifact, err);
	g_string_append(out, "}}");
	return read;
}

static bool
embed(GString *out, json_object *entry, const char *url, struct error *err)
{
	const char *nonce = strrchr(url, '=') + 1;
	g_autoptr(Artifact) artifact = NULL;

	if (value_int(entry, "size") > CONTENT_MAX_EMBEDDED_BYTES)
		return error_set(err, ERROR_DENIED, NULL,
		    "It is larger than %d bytes.", CONTENT_MAX_EMBEDDED_BYTES);
	if (!bulk_hold((size_t)value_int(entry, "size"), err) ||
	    !bulk_work(err))
		return false;
	artifact = artifact_peek(value_string(entry, "id"), nonce, err);
	return artifact != NULL && append_file(out, artifact, url, err);
}

void
content_append_artifact(GString *out, json_object *entry, const char *base_url)
{
	g_autofree char *url =
	    g_strconcat(base_url, value_string(entry, "content_url"), NULL);
	size_t before = out->len;
	g_autofree char *advice = NULL;
	g_auto(Error) err = { 0 };

	if (embed(out, entry, url, &err))
		return;
	advice = g_strdup_printf("The file is not included here. %s It can be "
	                         "downloaded once, with: arbiter artifact save "
	                         "'%s' PATH",
	    err.message, url);
	append_text(g_string_truncate(out, before), advice);
}
