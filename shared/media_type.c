#include "shared/media_type.h"

#include <glib.h>
#include <string.h>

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
media_type_of_name(const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
		if (g_str_has_suffix(lower, usual[i].extension))
			return usual[i].type;
	return "application/octet-stream";
}

const char *
media_type_extension(const char *content_type)
{
	g_autofree char *type =
	    g_ascii_strdown(content_type, (ssize_t)strcspn(content_type, "; "));

	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
		if (g_str_equal(type, usual[i].type))
			return usual[i].extension;
	return "";
}
