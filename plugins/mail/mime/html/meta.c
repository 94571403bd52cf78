#include "plugins/mail/mime/html/meta.h"

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/html/token.h"
#include "shared/text.h"

/* As in "text/html; charset=koi8-r", which senders punctuate in every way. */
static char *
label_in_content(struct slice content)
{
	g_autofree char *text =
	    g_ascii_strdown(content.start, (ssize_t)content.length);
	const char *label = strstr(text, "charset");

	if (label == NULL)
		return NULL;
	label += strlen("charset");
	label += strspn(label, " \t\r\n=\"'");
	return g_strndup(label, strcspn(label, " \t\r\n;\"'"));
}

static char *
label_in_tag(const char *attributes)
{
	struct slice charset = token_attribute(attributes, "charset");
	struct slice content = token_attribute(attributes, "content");

	if (charset.start != NULL)
		return g_strndup(charset.start, charset.length);
	if (content.start != NULL &&
	    slice_is(token_attribute(attributes, "http-equiv"), "content-type"))
		return label_in_content(content);
	return NULL;
}

char *
meta_charset(const char *bytes, size_t length)
{
	g_autofree char *start =
	    g_strndup(length > 0 ? bytes : "", MIN(length, META_MAX_BYTES));
	const char *at = start;
	struct token token;

	if (g_str_has_prefix(start, BYTE_ORDER_MARK))
		return NULL;
	while (token_next(&at, &token)) {
		if (token.type != TOKEN_START || !slice_is(token.text, "meta"))
			continue;

		g_autofree char *label = label_in_tag(slice_end(token.text));

		/* Word may say UTF-16, which we could not have read. */
		if (label != NULL && charset_extends_ascii(label))
			return g_steal_pointer(&label);
	}
	return NULL;
}
