#include "plugins/mail/mime/mime.h"

#include <gmime/gmime.h>
#include <libxml/parser.h>

void
mime_start(void)
{
	g_mime_init();
	xmlInitParser();
}
