#include "plugins/mail/mime/mime.h"

#include <gmime/gmime.h>

void
mime_start(void)
{
	g_mime_init();
}
