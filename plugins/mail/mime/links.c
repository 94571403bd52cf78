#include "plugins/mail/mime/links.h"

#include <string.h>

#include "plugins/mail/mime/plain.h"

static void
link_free(void *data)
{
	struct mime_link *link = data;

	g_free(link->text);
	g_free(link->url);
	g_free(link);
}

GPtrArray *
links_new(void)
{
	return g_ptr_array_new_with_free_func(link_free);
}

static bool
has_scheme(const char *url, const char *scheme)
{
	return g_ascii_strncasecmp(url, scheme, strlen(scheme)) == 0;
}

static bool
is_web(const char *url)
{
	return has_scheme(url, "https://") || has_scheme(url, "http://");
}

/* As browsers do, drops the line breaks that wrapping put into an address. */
static char *
clean_url(const char *url)
{
	char *clean = g_malloc(strlen(url) + 1), *next = clean;

	for (; *url != '\0'; url++)
		if (!g_ascii_iscntrl(*url))
			*next++ = *url;
	*next = '\0';
	return g_strstrip(clean);
}

static struct mime_link *
link_to(GPtrArray *links, const char *url)
{
	unsigned hash = g_str_hash(url);
	struct mime_link *link;

	for (size_t i = 0; i < links->len; i++) {
		link = links->pdata[i];
		if (link->hash == hash && strcmp(link->url, url) == 0)
			return link;
	}
	link = g_new(struct mime_link, 1);
	*link = (struct mime_link){ .url = g_strdup(url), .hash = hash };
	g_ptr_array_add(links, link);
	return link;
}

void
links_add(GPtrArray *links, const char *text, const char *url)
{
	if (links->len >= LINKS_MAX)
		return;

	g_autofree char *clean = clean_url(url);

	if (strlen(clean) > LINK_MAX_URL_BYTES ||
	    !(is_web(clean) || has_scheme(clean, "mailto:") ||
	        has_scheme(clean, "tel:")))
		return;

	struct mime_link *link = link_to(links, clean);

	if (link->text == NULL || *link->text == '\0') {
		g_free(link->text);
		link->text = plain_collapse(text, LINK_MAX_TEXT_CHARS);
	}
}

/* Leaves out the punctuation of the sentence around it. */
static size_t
url_length(const char *url)
{
	const char *end = url;
	size_t open = 0;

	for (; *end != '\0'; end = g_utf8_next_char(end)) {
		gunichar character = g_utf8_get_char(end);

		if (g_unichar_isspace(character) ||
		    strchr("<>\"", *end) != NULL ||
		    (character > 0x7f && g_unichar_ispunct(character)))
			break;
		if (*end == '(' || *end == '[')
			open++;
		if ((*end == ')' || *end == ']') && open-- == 0)
			break;
	}
	while (strchr(".,;:!?'*", end[-1]) != NULL)
		end--;
	return (size_t)(end - url);
}

void
links_find(GPtrArray *links, const char *text)
{
	/* The mark is rarer than the first letter of a scheme. */
	for (const char *mark = text; (mark = strstr(mark, "://")) != NULL;) {
		const char *start = mark;

		while (start > text && mark - start < 5 && !is_web(start))
			start--;
		if (!is_web(start)) {
			mark++;
			continue;
		}

		g_autofree char *url = g_strndup(start, url_length(start));

		links_add(links, "", url);
		mark = text = start + strlen(url);
	}
}
