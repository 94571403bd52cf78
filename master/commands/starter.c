#include "master/commands/starter.h"

#include <string.h>

#include "shared/text.h"

static const char root_head[] =
    "# The server's own settings; arbiter-config(5) has them all. After a\n"
    "# change, run `arbiter-server config check`, then send SIGHUP.\n"
    "defaults:\n"
    "  - arbiter_app_config_schema\n"
    "  - plugins\n"
    "  - _self_\n"
    "\n"
    "arbiter:\n"
    "  server:\n"
    "    transport: https\n";

static const char root_open[] =
    "    # Until the first `arbiter-server agent add`, every program on this\n"
    "    # machine may call.\n";

static const char root_tail[] =
    "    # An address other than loopback needs an agent first, and\n"
    "    # `public: {host: NAME}` with the name that agents reach it by.\n"
    "    bind:\n"
    "      host: 127.0.0.1\n"
    "      port: 8075\n"
    "    # SELF_SIGNED makes a certificate at the first start. For your own,\n"
    "    # use CERT_FILES with cert_file and key_file.\n"
    "    tls:\n"
    "      source: SELF_SIGNED\n"
    "  # unknown, staged or installed. Clients point out a staged server.\n"
    "  deployment_scope: unknown\n"
    "  # Credentials live in this file, relative to this directory.\n"
    "  # `arbiter-server env bootstrap` creates it.\n"
    "  env_file: " STARTER_ENV_FILE "\n";

const char starter_selections[] =
    "# What is active. `arbiter-server config activate`, `config deactivate`\n"
    "# and `agent` keep this list.\n"
    "defaults:\n"
    "  - _self_\n";

char *
starter_root(bool requires_tokens)
{
	return g_strconcat(root_head,
	    requires_tokens ? "    allow_anonymous: false\n" : root_open,
	    root_tail, NULL);
}

/* Frees body. A NULL body gives NULL. */
static char *
with_preamble(
    const char *kind, const struct plugin *plugin, const char *name, char *body)
{
	g_autofree char *owned = body;

	if (owned == NULL)
		return NULL;
	return g_strdup_printf("# @package arbiter.%s.%s.%s\n"
	                       "defaults:\n"
	                       "  - schema@_here_\n"
	                       "  - _self_\n"
	                       "\n%s",
	    kind, plugin->name, name, owned);
}

/* "IMAP_BOT_ACCOUNT" */
static char *
variable_stem(const struct plugin *plugin, const char *name)
{
	g_autofree char *joined = g_strconcat(plugin->name, "_", name, NULL);
	g_autofree char *stem =
	    g_strdelimit(g_ascii_strup(joined, -1), "-", '_');
	bool ends_so =
	    g_str_has_suffix(stem + strlen(plugin->name) + 1, "_ACCOUNT");

	return g_strconcat(stem, ends_so ? "" : "_ACCOUNT", NULL);
}

char *
starter_account(const struct plugin *plugin, const char *name,
    const char *policy, const char *provider, struct error *err)
{
	g_autofree char *variables = variable_stem(plugin, name);
	struct starter starter = {
		.policy = policy, .variables = variables, .provider = provider
	};

	return with_preamble(
	    "account", plugin, name, plugin->starter_account(&starter, err));
}

static const struct policy_variant *
find_variant(const struct plugin *plugin, const char *name, struct error *err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const struct policy_variant *variant = plugin->variants;
	     variant->name != NULL; variant++) {
		if (name == NULL || strcmp(variant->name, name) == 0)
			return variant;
		text_list_add(known, "%s", variant->name);
	}
	error_invalid(err, "unknown %s policy variant '%s'; choose from %s",
	    plugin->name, name, known->str);
	return NULL;
}

char *
starter_policy(const struct plugin *plugin, const char *name,
    const char *variant_name, const char *provider, struct error *err)
{
	const struct policy_variant *variant =
	    find_variant(plugin, variant_name, err);
	struct starter starter = { .policy = name, .provider = provider };

	if (variant == NULL)
		return NULL;
	return with_preamble("policy", plugin, name,
	    plugin->starter_policy != NULL ?
	        plugin->starter_policy(variant, &starter, err) :
	        g_strdup(variant->yaml));
}

char *
starter_agent(const char *name, const char *digest, const char *grants)
{
	return g_strdup_printf(
	    "# @package arbiter.agent.%s\n"
	    "\n"
	    "# Only the token's digest is kept. For a new token, run\n"
	    "# `arbiter-server agent add %s --force`.\n"
	    "token_sha256: %s\n"
	    "# What it may use, as PLUGIN/ACCOUNT. It sees no other account.\n"
	    "accounts: %s\n",
	    name, name, digest, grants);
}
