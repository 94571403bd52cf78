#include "master/config/settings.h"

#include <pwd.h>
#include <string.h>

#include "master/config/file.h"
#include "shared/host.h"
#include "shared/text.h"

#define MAX_DEFAULT_WORKERS 4

/* An empty path is none. fallback may be NULL. */
static void
complete_path(json_object *record, const char *key, const char *fallback)
{
	const char *given = value_string(record, key);
	const char *path = given != NULL && given[0] != '\0' ? given : fallback;
	g_autofree char *absolute =
	    path != NULL ? config_absolute_path(path) : NULL;

	value_put_string(record, key, absolute);
}

void
settings_complete_paths(json_object *storage, json_object *audit)
{
	const char *state = g_getenv("XDG_STATE_HOME");
	g_autofree char *server = g_build_filename(
	    state != NULL && state[0] != '\0' ? state : "~/.local/state",
	    "arbiter", "server", NULL);
	g_autofree char *plugins = g_build_filename(server, "plugins", NULL);

	complete_path(storage, "server_data_dir", server);
	complete_path(storage, "plugin_data_dir", plugins);

	g_autofree char *log = g_build_filename(
	    value_string(storage, "server_data_dir"), "audit.jsonl", NULL);

	complete_path(audit, "file", log);
}

void
settings_complete(json_object *settings)
{
	json_object *server = value_get(settings, "server");
	json_object *audit = value_get(settings, "audit");

	settings_complete_paths(value_get(settings, "storage"), audit);
	if (!value_bool(audit, "enabled"))
		value_put(audit, "file", NULL);
	complete_path(value_get(server, "tls"), "cert_file", NULL);
	complete_path(value_get(server, "tls"), "key_file", NULL);
	if (value_get(server, "workers") == NULL)
		value_put_int(server, "workers",
		    MIN(g_get_num_processors(), MAX_DEFAULT_WORKERS));
	if (g_strcmp0(value_string(server, "user"), "") == 0)
		value_put(server, "user", NULL);
}

/* The default base_url joins host and port, which for IPv6 takes brackets. */
static void
bracket_address(json_object *public)
{
	const char *host = value_string(public, "host");
	g_autofree char *bare = g_strdup_printf("https://%s:", host);
	const char *url = value_string(public, "base_url");

	if (strchr(host, ':') == NULL || host[0] == '[' ||
	    !g_str_has_prefix(url, bare))
		return;

	g_autofree char *mended =
	    g_strdup_printf("https://[%s]:%s", host, url + strlen(bare));

	value_put_string(public, "base_url", mended);
}

static void
check_base_url(json_object *public, struct findings *findings)
{
	bracket_address(public);

	const char *text = value_string(public, "base_url");
	g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);

	if (url == NULL || strcmp(g_uri_get_scheme(url), "https") != 0 ||
	    g_uri_get_host(url) == NULL || g_uri_get_host(url)[0] == '\0' ||
	    g_uri_get_userinfo(url) != NULL || strpbrk(text, "?# ") != NULL ||
	    text_has_control(text))
		findings_fail(findings, NULL, "server.public.base_url",
		    "must be an https URL with a host and no user, query or "
		    "fragment; by default it is made of public.scheme, .host "
		    "and .port");
}

static bool
check_host(json_object *record, const char *key, struct findings *findings)
{
	g_autofree char *host = host_bare(value_string(record, "host"));

	/* An IPv6 address may have a zone. */
	host[strcspn(host, "%")] = '\0';
	return (host[0] != '\0' && host_is_well_formed(host)) ||
	    findings_fail(findings, NULL, key,
	        "must be a host name or an IP address, with no scheme or port");
}

static void
check_server(json_object *server, struct findings *findings)
{
	const char *user = value_string(server, "user");
	json_object *public = value_get(server, "public");
	g_autofree char *made =
	    g_strdup_printf("https://%s:", value_string(public, "host"));

	if (strcmp(value_string(server, "transport"), "https") != 0)
		findings_fail(findings, NULL, "server.transport",
		    "must be https, the only transport");
	check_host(value_get(server, "bind"), "server.bind.host", findings);
	if (user != NULL && getpwnam(user) == NULL)
		findings_fail(
		    findings, NULL, "server.user", "there is no user %s", user);
	/* public.host counts only where base_url is made of it. */
	if (!g_str_has_prefix(value_string(public, "base_url"), made) ||
	    check_host(public, "server.public.host", findings))
		check_base_url(public, findings);
}

static bool
admits_anonymous(json_object *settings, json_object *running, bool is_moving,
    struct findings *findings)
{
	json_object *server = value_get(settings, "server");
	bool is_decided = value_get(server, "allow_anonymous") != NULL;
	bool is_local =
	    host_is_loopback(value_text(value_at(server, "bind.host")));
	bool was_open =
	    value_bool(value_get(running, "server"), "allow_anonymous");

	/* The operator may have meant it only for the new address. */
	if (value_bool(server, "allow_anonymous"))
		return !is_moving || is_local || was_open ||
		    findings_warn(findings, NULL, "server.allow_anonymous",
		        "callers without a token stay refused until a restart, "
		        "since the server still listens on its old address, "
		        "which is not loopback");
	if (json_object_object_length(value_get(settings, "agent")) > 0)
		return false;
	if (!is_local) {
		/* Removing the last agent must work. */
		findings_add(findings,
		    running != NULL ? SEVERITY_WARN : SEVERITY_FAIL, NULL,
		    "server.bind.host",
		    "this is not a loopback address and no agent is defined; "
		    "give callers tokens with `arbiter-server agent add`, or "
		    "admit anyone with arbiter.server.allow_anonymous: true");
		return false;
	}
	if (is_decided || running == NULL || was_open)
		return !is_decided;
	/* Nor may it hand that agent, now without a token, every account. */
	return findings_warn(findings, NULL, "server.allow_anonymous",
	    "no agent is defined, but callers without a token stay refused "
	    "until a restart or until this is true");
}

void
settings_check(json_object *settings, json_object *running, bool is_moving,
    struct findings *findings)
{
	json_object *server = value_get(settings, "server");

	check_server(server, findings);
	value_put_bool(server, "allow_anonymous",
	    admits_anonymous(settings, running, is_moving, findings));
}
