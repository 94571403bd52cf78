/* The links of a message, in order and each address once. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LINKS_MAX 500
#define LINK_MAX_URL_BYTES 8192
#define LINK_MAX_TEXT_CHARS 200

struct mime_link {
	char *text;
	char *url;
	unsigned hash; /* of the url */
};

/* A new array of struct mime_link. */
GPtrArray *links_new(void);

/* Takes valid UTF-8. Leaves out all but web, mail and telephone addresses. */
void links_add(GPtrArray *links, const char *text, const char *url);

/* Adds the web addresses that are written out in plain text. */
void links_find(GPtrArray *links, const char *text);
