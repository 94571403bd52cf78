#include "client/file_names.h"

#include <glib.h>
#include <string.h>

/* Well under any file system's limit. */
#define MAX_NAME_BYTES 200

#define OFFICE "application/vnd.openxmlformats-officedocument."
#define OPEN_DOCUMENT "application/vnd.oasis.opendocument."

static const struct {
	const char *extension;
	const char *type;
} usual[] = {
	{ ".csv", "text/csv" },
	{ ".doc", "application/msword" },
	{ ".docx", OFFICE "wordprocessingml.document" },
	{ ".eml", "message/rfc822" },
	{ ".flac", "audio/flac" },
	{ ".gif", "image/gif" },
	{ ".gz", "application/gzip" },
	{ ".heic", "image/heic" },
	{ ".html", "text/html" },
	{ ".ics", "text/calendar" },
	{ ".jpg", "image/jpeg" },
	{ ".jpeg", "image/jpeg" },
	{ ".json", "application/json" },
	{ ".m4a", "audio/mp4" },
	{ ".md", "text/markdown" },
	{ ".mov", "video/quicktime" },
	{ ".mp3", "audio/mpeg" },
	{ ".mp4", "video/mp4" },
	{ ".odp", OPEN_DOCUMENT "presentation" },
	{ ".ods", OPEN_DOCUMENT "spreadsheet" },
	{ ".odt", OPEN_DOCUMENT "text" },
	{ ".ogg", "audio/ogg" },
	{ ".pdf", "application/pdf" },
	{ ".png", "image/png" },
	{ ".ppt", "application/vnd.ms-powerpoint" },
	{ ".pptx", OFFICE "presentationml.presentation" },
	{ ".rtf", "application/rtf" },
	{ ".svg", "image/svg+xml" },
	{ ".tiff", "image/tiff" },
	{ ".txt", "text/plain" },
	{ ".vcf", "text/vcard" },
	{ ".wav", "audio/wav" },
	{ ".webm", "video/webm" },
	{ ".webp", "image/webp" },
	{ ".xls", "application/vnd.ms-excel" },
	{ ".xlsx", OFFICE "spreadsheetml.sheet" },
	{ ".xml", "application/xml" },
	{ ".zip", "application/zip" },
};

const char *
type_of_name(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
		if (g_str_has_suffix(lower, usual[i].extension))
			return usual[i].type;
	return "application/octet-stream";
}

static const char *
extension_of_type(const char *content_type)
{
	g_autofree char *type =
	    g_ascii_strdown(content_type, (ssize_t)strcspn(content_type, "; "));

	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
		if (g_str_equal(type, usual[i].type))
			return usual[i].extension;
	return "";
}

/* The server sends filename* last whenever it sends a name. */
static char *
stated_name(const char *disposition)
{
	static const char parameter[] = "; filename*=UTF-8''";
	const char *found = g_strrstr(disposition, parameter);
	g_autofree char *bytes = NULL;

	if (found != NULL)
		bytes = g_uri_unescape_string(found + strlen(parameter), NULL);
	return g_utf8_make_valid(bytes != NULL ? bytes : "", -1);
}

char *
temporary_name(const char *disposition, const char *content_type)
{
	g_autofree char *stated = stated_name(disposition);
	GString *name = g_string_new(NULL);

	for (const char *at = stated; *at != '\0'; at = g_utf8_next_char(at)) {
		if (*at == '/' || *at == '\\')
			g_string_truncate(name, 0);
		else
			g_string_append_c(name,
			    g_ascii_isalnum(*at) || strchr(".-", *at) != NULL ?
			        *at :
			        '_');
	}
	while (name->len > 0 && name->str[name->len - 1] == '.')
		g_string_truncate(name, name->len - 1);
	if (name->len > MAX_NAME_BYTES)
		g_string_erase(name, 0, (ssize_t)name->len - MAX_NAME_BYTES);
	g_string_erase(name, 0, (ssize_t)strspn(name->str, "."));
	if (name->len == 0)
		g_string_assign(name, "artifact");
	if (strchr(name->str, '.') == NULL)
		g_string_append(name, extension_of_type(content_type));
	return g_string_free(name, FALSE);
}
