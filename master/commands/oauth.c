/*
 * `oauth login`. The browser may be on any machine: it ends on a loopback
 * address where nothing listens, and the operator pastes that address here.
 */
#include <stdlib.h>
#include <string.h>

#include "master/commands/edit/env_file.h"
#include "master/commands/inspect.h"
#include "master/commands/names.h"
#include "master/commands/terminal.h"
#include "master/config/env.h"
#include "master/config/expression.h"
#include "master/config/file.h"
#include "shared/consent.h"
#include "shared/crypto.h"

#define RANDOM_BYTES 32
#define MAX_ADDRESS_BYTES 16384

/* One sign-in serves the accounts of one name in all plugins. */
struct sign_in {
	struct config *config;
	const struct consent *consent;
	json_object *oauth2; /* resolved, but for the refresh token */
	char *trusted_pem;
	GPtrArray *variables; /* that hold the refresh token */
};

typedef struct sign_in SignIn;

static void
sign_in_clear(struct sign_in *sign_in)
{
	config_free(sign_in->config);
	json_object_put(sign_in->oauth2);
	g_free(sign_in->trusted_pem);
	g_ptr_array_unref(sign_in->variables);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignIn, sign_in_clear)

/* Puts the resolved value of record.key into object. */
static bool
resolve_into(json_object *object, struct config *config, const char *record,
    const char *key)
{
	g_autofree char *path = g_strconcat(record, ".", key, NULL);
	g_autoptr(Findings) findings = findings_new();
	json_object *value = NULL;

	if (!config_value(config, path, &value, findings))
		return complain_of(findings);
	value_put(object, key, value);
	return true;
}

static json_object *
resolve_client(struct config *config, const char *record)
{
	g_autoptr(json_object) client = json_object_new_object();

	if (!resolve_into(client, config, record, "token_url") ||
	    !resolve_into(client, config, record, "client_id") ||
	    !resolve_into(client, config, record, "client_secret"))
		return NULL;
	if (*value_string(client, "client_id") != '\0')
		return g_steal_pointer(&client);
	complain("%s.client_id is empty\nregister an application with the "
	         "provider first; see arbiter-providers(7)",
	    record);
	return NULL;
}

static bool
read_trust(struct sign_in *sign_in, const char *account)
{
	g_autoptr(json_object) settings = json_object_new_object();
	g_autofree char *path = NULL;
	g_autofree char *problem = NULL;
	const char *ca_file;

	if (!resolve_into(settings, sign_in->config, account, "ca_file"))
		return false;
	ca_file = value_string(settings, "ca_file");
	if (ca_file == NULL || *ca_file == '\0')
		return true;
	path = config_absolute_path(ca_file);
	sign_in->trusted_pem = config_file_read(path, &problem);
	return sign_in->trusted_pem != NULL ||
	    complain("%s: %s", path, problem);
}

static bool
note_variable(struct sign_in *sign_in, const char *record)
{
	g_autofree char *path = g_strconcat(record, ".refresh_token", NULL);
	const char *written = config_written(sign_in->config, path);
	g_autofree char *name =
	    written != NULL ? expression_variable(written) : NULL;

	if (name == NULL || !env_is_name(name))
		return complain("%s must be ${oc.env:NAME}, so that the token "
		                "can go into the env file",
		    path);
	if (!g_ptr_array_find_with_equal_func(
	        sign_in->variables, name, g_str_equal, NULL))
		g_ptr_array_add(sign_in->variables, g_steal_pointer(&name));
	return true;
}

static bool
include_account(
    struct sign_in *sign_in, const struct plugin *plugin, const char *name)
{
	g_autofree char *account =
	    g_strdup_printf("arbiter.account.%s.%s", plugin->name, name);
	g_autofree char *record = g_strconcat(account, ".oauth2", NULL);
	g_autoptr(json_object) client = resolve_client(sign_in->config, record);

	if (client == NULL || !note_variable(sign_in, record))
		return false;
	if (sign_in->oauth2 != NULL)
		return json_object_equal(client, sign_in->oauth2) ||
		    complain("the accounts named '%s' have different oauth2 "
		             "clients\n--plugin chooses one",
		        name);
	sign_in->oauth2 = g_steal_pointer(&client);
	sign_in->consent = plugin->consent;
	return read_trust(sign_in, account);
}

static bool
prepare(struct sign_in *sign_in, const struct command_line *cmdline)
{
	const char *name = flag_value(cmdline, "account");
	const char *only = flag_value(cmdline, "plugin");
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(json_object) tree = NULL;

	if (only != NULL && plugin_named(only) == NULL)
		return false;
	sign_in->config = inspect_compose(&cmdline->source);
	if (sign_in->config == NULL || !inspect_read_env(sign_in->config))
		return false;
	if (config_env_path(sign_in->config) == NULL)
		return complain("there is no env file to hold the token\n"
		                "`arbiter-server env bootstrap` makes one");
	if (!config_show(sign_in->config, "arbiter", false, &tree, findings))
		return complain_of(findings);
	for (size_t i = 0; plugin_registry[i] != NULL; i++) {
		const struct plugin *plugin = plugin_registry[i];
		json_object *account =
		    inspect_record(tree, "account", plugin->name, name);

		if (plugin->consent != NULL &&
		    value_get(account, "oauth2") != NULL &&
		    (only == NULL || strcmp(only, plugin->name) == 0) &&
		    !include_account(sign_in, plugin, name))
			return false;
	}
	return true;
}

/* The authorisation code in a pasted address, for g_free(). */
static char *
code_from(const char *address, const char *state)
{
	const char *query = strchr(address, '?');
	g_autoptr(GHashTable) params = NULL;
	const char *refusal, *code;

	if (query != NULL)
		params = g_uri_parse_params(query + 1,
		    (ssize_t)strcspn(query + 1, "#"), "&",
		    G_URI_PARAMS_WWW_FORM, NULL);
	if (params == NULL) {
		complain("that is not the address; paste all of it, from "
		         "http:// on");
		return NULL;
	}
	refusal = g_hash_table_lookup(params, "error");
	code = g_hash_table_lookup(params, "code");
	if (refusal != NULL)
		complain("the provider answered: %s", refusal);
	else if (g_strcmp0(g_hash_table_lookup(params, "state"), state) != 0)
		complain("that address belongs to another sign-in, or is cut "
		         "short");
	else if (code == NULL)
		complain("that address has no code in it; paste the one that "
		         "the browser ends on");
	else
		return g_strdup(code);
	return NULL;
}

static char *
ask_for_code(const char *page, const char *state)
{
	g_autofree char *address = g_malloc(MAX_ADDRESS_BYTES);

	fputs(
	    "Open this in a browser, on any machine, and sign in:\n\n", stderr);
	puts(page);
	fflush(stdout);
	fputs("\nThe browser then fails to load a page on its own machine.\n"
	      "Paste that page's whole address here: ",
	    stderr);
	if (fgets(address, MAX_ADDRESS_BYTES, stdin) == NULL)
		*address = '\0';
	if (!isatty(STDIN_FILENO) || *address == '\0')
		fputc('\n', stderr);
	return code_from(g_strstrip(address), state);
}

static char *
obtain_token(const struct sign_in *sign_in, const char *provider)
{
	g_autofree char *state = random_token(RANDOM_BYTES);
	g_autofree char *verifier = random_token(RANDOM_BYTES);
	struct consent_request request = {
		.provider = provider,
		.oauth2 = sign_in->oauth2,
		.trusted_pem = sign_in->trusted_pem,
		.state = state,
		.verifier = verifier,
	};
	g_auto(Error) err = { 0 };
	g_autofree char *page = sign_in->consent->page_url(&request, &err);
	g_autofree char *code = page != NULL ? ask_for_code(page, state) : NULL;
	char *token = code != NULL ?
	    sign_in->consent->redeem(&request, code, &err) :
	    NULL;

	if (err.code != ERROR_NONE)
		complain("%s", err.message);
	return token;
}

/* The lock is taken only now, as the operator may have been slow. */
static bool
save_token(const struct sign_in *sign_in, const struct config_source *source,
    const char *token)
{
	g_auto(Descriptor) lock = directory_lock(source->directory);
	g_autoptr(TextFile) file =
	    lock >= 0 ? text_file_open(config_env_path(sign_in->config)) : NULL;

	if (file == NULL)
		return false;
	for (unsigned i = 0; i < sign_in->variables->len; i++) {
		const char *name = sign_in->variables->pdata[i];

		env_file_set(file, name, token);
		if (getenv(name) != NULL)
			caution("%s is also set in the environment, which "
			        "wins over the env file",
			    name);
	}
	if (!env_file_save(file))
		return false;
	printf("wrote %s\n", file->path);
	remind_of_reload();
	return true;
}

static int
run_login(const struct command_line *cmdline)
{
	const char *name = flag_value(cmdline, "account");
	const char *provider = flag_value(cmdline, "provider");
	g_auto(SignIn) sign_in = {
		.variables = g_ptr_array_new_with_free_func(g_free),
	};
	g_autofree char *token = NULL;

	if (name == NULL || provider == NULL)
		return usage_error(
		    cmdline, "--account and --provider are needed");
	if (!name_is_usable(cmdline, "account", name))
		return EXIT_USAGE;
	if (!prepare(&sign_in, cmdline))
		return EXIT_FAILURE;
	if (sign_in.consent == NULL) {
		complain("no active account named '%s' has an oauth2 setting\n"
		         "see arbiter-providers(7), and `config activate`",
		    name);
		return EXIT_FAILURE;
	}
	plugins_start();
	token = obtain_token(&sign_in, provider);
	return exit_status(
	    token != NULL && save_token(&sign_in, &cmdline->source, token));
}

static const struct flag flags[] = {
	{ .name = "account",
	    .value = "NAME",
	    .help = "an active account that has an oauth2 setting" },
	{ .name = "provider", .value = "NAME", .help = "google or microsoft" },
	{ .name = "plugin",
	    .value = "P",
	    .help = "only this plugin's account of that name" },
	{ 0 }
};

static const struct command login_command = {
	.name = "login",
	.summary =
	    "Get an account's refresh token, and put it in the env file.",
	.details =
	    "This machine needs no browser. arbiter-providers(7) has the "
	    "steps.",
	.area = "oauth",
	.flags = flags,
	.run = run_login,
};

const struct command oauth_command = {
	.name = "oauth",
	.summary = "Sign in to a provider that uses OAuth2.",
	SUBCOMMANDS(&login_command),
};
