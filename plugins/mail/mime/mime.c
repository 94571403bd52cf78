#include "plugins/mail/mime/mime.h"

#include <gmime/gmime.h>
#include <libxml/parser.h>

void
mime_start(void)
{
	g_mime_init();
	xmlInitParser();
}

const GRegex *
mime_regex(GRegex **kept, const char *pattern)
{
	if (g_once_init_enter(kept))
		g_once_init_leave(kept,
		    g_regex_new(
		        pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL));
	return *kept;
}
