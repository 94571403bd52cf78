#include "plugins/mail/mime/html/media.h"

#include "plugins/mail/mime/html/css.h"

#define NARROWEST_PIXELS 200
#define WIDEST_PIXELS 4000
#define MAX_QUERIES_BYTES 512

static enum holds
negate(enum holds holds)
{
	return HOLDS_ALWAYS - holds;
}

/* text follows the bracket of something like (max-width: 600px). */
static enum holds
feature_holds(const char *text)
{
	char name[32];
	const char *colon =
	    css_skip(css_read_name(css_skip(text), name, sizeof(name)));
	bool least = g_str_has_prefix(name, "min-");
	double pixels;

	if (!(least || g_str_has_prefix(name, "max-")) ||
	    !g_str_has_suffix(name, "-width") || *colon != ':' ||
	    !css_length(css_skip(colon + 1), CSS_PIXELS_PER_EM, &pixels) ||
	    (pixels > NARROWEST_PIXELS && pixels < WIDEST_PIXELS))
		return HOLDS_MAYBE;
	return least == (pixels <= NARROWEST_PIXELS) ? HOLDS_ALWAYS :
	                                               HOLDS_NEVER;
}

static enum holds
query_holds(const char *at)
{
	enum holds holds = HOLDS_ALWAYS;
	bool negated = false;
	char word[16];

	while (*(at = css_skip(at)) != '\0') {
		if (*at == '(') {
			enum holds feature = feature_holds(at + 1);

			holds = MIN(holds, feature);
			at = css_skip_block(at);
			continue;
		}
		at = css_read_name(at, word, sizeof(word));
		if (strcmp(word, "not") == 0)
			negated = true;
		else if (strcmp(word, "print") == 0 ||
		    strcmp(word, "speech") == 0)
			holds = HOLDS_NEVER;
		else if (!g_strv_contains((const char *[]){ "only", "and",
		                              "screen", "all", NULL },
		             word))
			return HOLDS_MAYBE;
	}
	return negated ? negate(holds) : holds;
}

enum holds
media_holds(struct slice queries)
{
	char text[MAX_QUERIES_BYTES], *rest = text;
	enum holds holds = HOLDS_NEVER;

	css_normalize(queries, text, sizeof(text));
	if (strlen(text) == sizeof(text) - 1)
		return HOLDS_MAYBE;
	while (rest != NULL) {
		enum holds one = query_holds(strsep(&rest, ","));

		holds = MAX(holds, one);
	}
	return holds;
}
