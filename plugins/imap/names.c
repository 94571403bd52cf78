#include "plugins/imap/names.h"

#include <string.h>

#define INBOX "INBOX"
#define UTF7_DIGITS \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,"

void
imap_name_fix_inbox(char *name)
{
	size_t length = strcspn(name, "./");

	if (length != strlen(INBOX) ||
	    g_ascii_strncasecmp(name, INBOX, length) != 0)
		return;
	for (size_t i = 0; i < length; i++)
		name[i] = INBOX[i];
}

/*
 * NULL unless an encoder could have written these digits: "R&D-Lab" is a plain
 * name, and printable ASCII is never encoded.
 */
static char *
decode_run(const char *digits, size_t count)
{
	g_autofree gunichar2 *units = g_new(gunichar2, count);
	long length = 0;
	unsigned bits = 0;
	int held = 0;

	for (size_t i = 0; i < count; i++) {
		bits =
		    bits << 6 | (strchr(UTF7_DIGITS, digits[i]) - UTF7_DIGITS);
		held += 6;
		if (held < 16)
			continue;
		held -= 16;
		units[length] = bits >> held;
		bits &= (1U << held) - 1;
		if (units[length++] < 0x80)
			return NULL;
	}
	if (held >= 6 || bits != 0)
		return NULL;
	return g_utf16_to_utf8(units, length, NULL, NULL, NULL);
}

char *
imap_name_decode(const char *name)
{
	GString *out = g_string_sized_new(strlen(name));

	while (*name != '\0') {
		size_t count = *name == '&' ? strspn(name + 1, UTF7_DIGITS) : 0;
		g_autofree char *run = NULL;

		if (*name == '&' && name[count + 1] == '-')
			run = count == 0 ? g_strdup("&") :
			                   decode_run(name + 1, count);
		if (run == NULL) {
			g_string_append_c(out, *name++);
			continue;
		}
		g_string_append(out, run);
		name += count + 2;
	}
	imap_name_fix_inbox(out->str);
	return g_string_free(out, FALSE);
}

bool
imap_has_control(const char *text)
{
	while (*text != '\0' && !g_ascii_iscntrl(*text))
		text++;
	return *text != '\0';
}

char *
imap_line_argument(
    struct call *call, const char *text, const char *what, struct error *err)
{
	char *line = g_strstrip(call_own(call, g_strdup(text), g_free));

	if (line[0] == '\0')
		error_invalid(err, "The argument %s is blank.", what);
	else if (imap_has_control(line))
		error_invalid(
		    err, "The argument %s has a control character.", what);
	else
		return line;
	return NULL;
}
