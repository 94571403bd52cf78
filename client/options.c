#include "client/options.h"

#include <getopt.h>
#include <string.h>

#include "client/report.h"

#define URL_OVERRIDE "arbiter.url="

/* What getopt_long() returns, beside its own codes. */
#define GOT_WORD 1
#define GOT_FLAG 256

#define FLAG(flag, name, value) \
	[flag] = { name, value, NULL, GOT_FLAG + (flag) }

static const struct option flags[FLAG_COUNT + 1] = {
	FLAG(FLAG_ARGS, "args", required_argument),
	FLAG(FLAG_CONFIG_DIR, "config-dir", required_argument),
	FLAG(FLAG_CONFIG_NAME, "config-name", required_argument),
	FLAG(FLAG_EXTENDED, "extended", no_argument),
	FLAG(FLAG_FORCE, "force", no_argument),
	FLAG(FLAG_HELP, "help", no_argument),
	FLAG(FLAG_JSON, "json", no_argument),
	FLAG(FLAG_MAX_BYTES, "max-bytes", required_argument),
	FLAG(FLAG_MAX_CHILD_BYTES, "max-child-stdout-bytes", required_argument),
	FLAG(FLAG_STDOUT, "stdout", no_argument),
	FLAG(FLAG_VERSION, "version", no_argument),
	FLAG(FLAG_YAML, "yaml", no_argument),
};

const char *
flag_name(enum flag flag)
{
	return flags[flag].name;
}

static void
take_word(struct options *options, char *word)
{
	if (!g_str_has_prefix(word, URL_OVERRIDE))
		g_ptr_array_add(options->words, word);
	else if (options->url == NULL)
		options->url = word + strlen(URL_OVERRIDE);
}

bool
options_parse(int argc, char **argv, struct options *options, struct error *err)
{
	int got, next = 1;

	options->words = g_ptr_array_new();
	for (; (got = getopt_long(argc, argv, "-:h", flags, NULL)) != -1;
	     next = optind) {
		if (got == GOT_WORD)
			take_word(options, optarg);
		else if (got == 'h')
			options->flags[FLAG_HELP] = "";
		else if (got >= GOT_FLAG)
			options->flags[got - GOT_FLAG] =
			    optarg != NULL ? optarg : "";
		else if (err->code == ERROR_NONE)
			usage_error(err,
			    got == ':' ? "%s needs a value" : "unknown flag %s",
			    argv[next]);
	}
	if (next < argc)
		options->child = argv + optind;
	if (options->flags[FLAG_JSON] != NULL &&
	    options->flags[FLAG_YAML] != NULL)
		usage_error(err, "give --json or --yaml, not both");
	return err->code == ERROR_NONE;
}

void
options_clear(struct options *options)
{
	g_clear_pointer(&options->words, g_ptr_array_unref);
}

bool
options_positive(const struct options *options, enum flag flag, int64_t *number,
    struct error *err)
{
	return options->flags[flag] == NULL ||
	    g_ascii_string_to_signed(
	        options->flags[flag], 10, 1, INT64_MAX, number, NULL) ||
	    usage_error(
	        err, "--%s must be a positive integer", flag_name(flag));
}
