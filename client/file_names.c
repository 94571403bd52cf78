#include "client/file_names.h"

#include <glib.h>
#include <string.h>

#include "shared/media_type.h"

/* Well under any file system's limit. */
#define MAX_NAME_BYTES 200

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
		g_string_append(name, media_type_extension(content_type));
	return g_string_free(name, FALSE);
}
