#include "master/commands/terminal.h"

#include <sys/ioctl.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shared/text.h"

#define NARROWEST 20

static const char *current_area = "config";

void
complain_about(const char *area)
{
	current_area = area;
}

static void
print_notice(enum severity severity, const char *label, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	fflush(stdout);
	print_in_colour(stderr, severity, label);
	for (char **line = lines; *line != NULL; line++) {
		g_autofree char *shown = text_printable(*line);

		fprintf(stderr, "%s%s\n", line == lines ? " " : "  ", shown);
	}
}

bool
complain(const char *format, ...)
{
	g_autofree char *label =
	    g_strdup_printf("Arbiter %s error:", current_area);
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	print_notice(SEVERITY_FAIL, label, text);
	return false;
}

bool
complain_of(const struct findings *findings)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; i < findings->items->len; i++) {
		const struct finding *finding = findings->items->pdata[i];

		if (finding->severity == SEVERITY_FAIL)
			g_string_append_printf(text, "%s%s",
			    text->len > 0 ? "\n" : "", finding->message);
	}
	return complain("%s", text->str);
}

void
caution(const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	print_notice(SEVERITY_WARN, "warning:", text);
}

void
caution_of(const struct findings *findings)
{
	for (unsigned i = 0; i < findings->items->len; i++) {
		const struct finding *finding = findings->items->pdata[i];

		caution("%s", finding->message);
	}
}

void
remind_of_reload(void)
{
	fflush(stdout);
	fputs("A running server takes the change only when it is sent SIGHUP "
	      "(kill -HUP).\n",
	    stderr);
}

void
advise_on_reload(const struct findings *findings)
{
	if (findings_worst(findings) != SEVERITY_FAIL) {
		remind_of_reload();
		return;
	}
	caution(
	    "a running server that meets the same fault refuses to reload, and "
	    "withdraws\nno access; mend it, send SIGHUP and look for "
	    "`reloaded` in the log, or\nstop the server");
}

static bool
takes_colour(FILE *stream)
{
	const char *choice = getenv("ARBITER_COLOR");
	const char *refusal = getenv("NO_COLOR");

	if (g_strcmp0(choice, "always") == 0)
		return true;
	if (g_strcmp0(choice, "never") == 0)
		return false;
	return (refusal == NULL || *refusal == '\0') && isatty(fileno(stream));
}

void
print_in_colour(FILE *stream, enum severity severity, const char *text)
{
	static const int colours[] = {
		[SEVERITY_PASS] = 32,
		[SEVERITY_WARN] = 33,
		[SEVERITY_FAIL] = 31,
	};

	if (takes_colour(stream))
		fprintf(stream, "\033[%dm%s\033[0m", colours[severity], text);
	else
		fputs(text, stream);
}

int
terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	int64_t width;

	if (columns != NULL &&
	    g_ascii_string_to_signed(
	        columns, 10, NARROWEST, INT_MAX, &width, NULL))
		return (int)width;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		return size.ws_col;
	return 0;
}

bool
terminal_takes_utf8(void)
{
	static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	/* By name, since the locale need not be installed on a server. */
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const char *locale = getenv(names[i]);

		if (locale != NULL && *locale != '\0')
			return strcasestr(locale, ".utf") != NULL;
	}
	return true;
}

int
columns_of_character(gunichar character)
{
	/* The usual case, which would cost two table searches. */
	if (character < 0x80)
		return 1;
	if (g_unichar_iszerowidth(character))
		return 0;
	return g_unichar_iswide(character) ? 2 : 1;
}

int
columns_of(const char *text)
{
	int columns = 0;

	for (; *text != '\0'; text = g_utf8_next_char(text))
		columns += columns_of_character(g_utf8_get_char(text));
	return columns;
}
