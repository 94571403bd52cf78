#include "client/settings.h"

#include <string.h>

#include "client/files.h"
#include "client/report.h"
#include "client/settings_file.h"
#include "shared/text.h"

#define MAX_TOKEN_FILE_BYTES 4096

static const char default_source[] = "default";

/* For g_free(). A script saved with CRLF leaves a CR in what it sets. */
static char *
trimmed_variable(const char *name)
{
	const char *value = g_getenv(name);

	if (value == NULL || value[0] == '\0')
		return NULL;
	return g_strstrip(g_strdup(value));
}

static void
set_url(struct settings *settings, const char *url, const char *source)
{
	g_free(settings->url);
	settings->url = text_without_final_slashes(url);
	settings->url_source = source;
}

void
settings_init(struct settings *settings, const struct options *options)
{
	const char *directory = options->flags[FLAG_CONFIG_DIR];
	const char *name = options->flags[FLAG_CONFIG_NAME];
	g_autofree char *expanded =
	    text_expand_home(directory != NULL ? directory : ".arbiter");
	g_autofree char *home = g_canonicalize_filename(g_get_home_dir(), NULL);
	g_autofree char *url = trimmed_variable("ARBITER_URL");

	if (name == NULL)
		name = "arbiter-client";
	settings->directory = g_canonicalize_filename(expanded, home);
	settings->file = g_strconcat(settings->directory, "/", name,
	    g_str_has_suffix(name, ".yaml") || g_str_has_suffix(name, ".yml") ?
	        "" :
	        ".yaml",
	    NULL);
	settings->pin = trimmed_variable("ARBITER_TLS_PIN");
	if (options->url != NULL)
		set_url(settings, options->url, "override");
	else if (url != NULL)
		set_url(settings, url, "ARBITER_URL");
	else
		set_url(settings, DEFAULT_URL, default_source);
}

/* Whom we trust must not depend on where the command is run. */
static char *
path_setting(const struct settings *settings, const char *path)
{
	g_autofree char *expanded = NULL;

	if (path == NULL || path[0] == '\0')
		return NULL;
	expanded = text_expand_home(path);
	return g_canonicalize_filename(expanded, settings->directory);
}

bool
settings_read_file(struct settings *settings, struct error *err)
{
	g_autoptr(json_object) values = settings_file_read(settings->file, err);
	const char *url = value_string(values, "url");

	if (values == NULL)
		return false;
	if (url != NULL && settings->url_source == default_source)
		set_url(settings, url, settings->file);
	if (settings->pin == NULL)
		settings->pin = g_strdup(value_string(values, "tls_pin"));
	settings->ca_file =
	    path_setting(settings, value_string(values, "tls_ca_file"));
	settings->token_file =
	    path_setting(settings, value_string(values, "token_file"));
	return true;
}

bool
settings_token(const struct settings *settings, char **token, struct error *err)
{
	const char *source = TOKEN_VARIABLE;
	g_autofree char *text = trimmed_variable(TOKEN_VARIABLE);

	*token = NULL;
	if (text == NULL && settings->token_file == NULL)
		return true;
	if (text == NULL) {
		source = settings->token_file;
		text = read_text_file(source, MAX_TOKEN_FILE_BYTES, err);
		if (text == NULL)
			return false;
	}
	g_strstrip(text);
	if (text[0] == '\0' || !g_str_is_ascii(text) ||
	    text_has_control(text) || strchr(text, ' ') != NULL)
		return settings_error(
		    err, "%s must hold one token and nothing else", source);
	*token = g_steal_pointer(&text);
	return true;
}

void
settings_clear(struct settings *settings)
{
	g_free(settings->directory);
	g_free(settings->file);
	g_free(settings->url);
	g_free(settings->ca_file);
	g_free(settings->pin);
	g_free(settings->token_file);
}
