/* config_load() and its reload rules, with a toy plugin in the registry. */

#include <glib/gstdio.h>
#include <string.h>

#include "master/config/config.h"
#include "shared/plugin.h"
#include "t/unit/unit.h"

#define TOKEN_SHA256 \
	"abababababababababababababababababababababababababababababababab"
#define AGENT "+arbiter.agent.a={token_sha256:" TOKEN_SHA256 "}"

static const struct field account_fields[] = {
	{ .name = "policy", .type = FIELD_STRING },
	{ .name = "password", .type = FIELD_STRING, .secret = true },
	{ .name = "roots",
	    .type = FIELD_STRING,
	    .nullable = true,
	    .names_file = true },
	{ 0 },
};

static const struct field policy_fields[] = {
	{ .name = "rules", .type = FIELD_MAP, .item = &field_any },
	{ 0 },
};

static void *
policy_load(const struct policy *policy, struct findings *findings)
{
	if (value_get(value_get(policy->settings, "rules"), "a.b") != NULL)
		findings_warn(findings, policy->key, "rules.a.b[1]", "odd");
	return NULL;
}

static void *
account_load(const struct account *account G_GNUC_UNUSED,
    struct findings *findings G_GNUC_UNUSED)
{
	return NULL;
}

static const struct plugin toy = {
	.name = "toy",
	.account_schema = account_fields,
	.policy_schema = policy_fields,
	.policy_load = policy_load,
	.account_load = account_load,
};

const struct plugin *const plugin_registry[] = { &toy, NULL };

static char *directory;
static GString *said; /* by the last load */

static void
put_file(const char *name, const char *text)
{
	assert_true(g_file_set_contents_full(
	    name, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));
}

static int
set_up(void **state G_GNUC_UNUSED)
{
	directory = g_dir_make_tmp(NULL, NULL);
	said = g_string_new(NULL);
	assert_int_equal(g_chdir(directory), 0);
	g_setenv("XDG_STATE_HOME", "/state", TRUE);
	put_file("env", "TOY_PASSWORD=first\n");
	put_file("root.yaml",
	    "arbiter:\n"
	    "  env_file: env\n"
	    "  account:\n"
	    "    toy:\n"
	    "      bot:\n"
	    "        policy: p\n"
	    "        password: ${oc.env:TOY_PASSWORD}\n"
	    "  policy:\n"
	    "    toy:\n"
	    "      p: {}\n");
	return 0;
}

static int
tear_down(void **state G_GNUC_UNUSED)
{
	int status = g_unlink("env") | g_unlink("root.yaml") | g_chdir("/") |
	    g_rmdir(directory);

	g_string_free(said, TRUE);
	g_free(directory);
	return status;
}

static struct deployment *
load_with(const struct deployment *running, const char *const *overrides)
{
	const struct config_source source = { ".", "root", overrides, false };
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(json_object) kept =
	    running != NULL ? config_running(running) : NULL;
	struct deployment *loaded = config_load(&source, kept, findings);

	g_string_truncate(said, 0);
	for (unsigned i = 0; i < findings->items->len; i++)
		g_string_append_printf(said, "%s\n",
		    ((struct finding *)findings->items->pdata[i])->message);
	return loaded;
}

#define load(running, ...) \
	load_with(running, (const char *const[]){ __VA_ARGS__, NULL })

static void
assert_said(const char *part)
{
	if (strstr(said->str, part) == NULL)
		fail_msg("\"%s\" lacks \"%s\"", said->str, part);
}

static const char *
setting(const struct deployment *deployment, const char *path)
{
	if (deployment == NULL) {
		fail_msg("not loaded: %s", said->str);
		return NULL;
	}
	return json_object_get_string(value_at(deployment->settings, path));
}

static void
the_document_is_complete(void **state G_GNUC_UNUSED)
{
	g_autoptr(Deployment) plain = load(NULL, "+arbiter.etc.a=1");

	assert_string_equal(setting(plain, "etc"), "{ }");
	assert_string_equal(said->str, "");
	assert_string_equal(plain->base_url, "https://127.0.0.1:8075");
	assert_string_equal(
	    setting(plain, "audit.file"), "/state/arbiter/server/audit.jsonl");
	assert_in_range(
	    json_object_get_int(value_at(plain->settings, "server.workers")), 1,
	    4);

	g_autoptr(Deployment) moved = load(NULL,
	    "arbiter.storage.server_data_dir=data/../s",
	    "arbiter.audit.enabled=no",
	    "arbiter.server.tls.cert_file=", "arbiter.server.public.host=::1",
	    "arbiter.account.toy.bot.roots=env");
	g_autofree char *data = g_canonicalize_filename("s", NULL);

	assert_string_equal(setting(moved, "storage.server_data_dir"), data);
	assert_string_equal(setting(moved, "storage.plugin_data_dir"),
	    "/state/arbiter/server/plugins");
	assert_null(setting(moved, "audit.file"));
	assert_null(setting(moved, "server.tls.cert_file"));
	assert_string_equal(moved->base_url, "https://[::1]:8075");
	assert_string_equal(
	    deployment_file(moved, setting(moved, "account.toy.bot.roots")),
	    "TOY_PASSWORD=first\n");
}

static void
a_plugins_finding_gets_its_line(void **state G_GNUC_UNUSED)
{
	put_file("root.yaml",
	    "arbiter:\n"
	    "  account: {toy: {bot: {policy: p, password: x}}}\n"
	    "  policy:\n"
	    "    toy:\n"
	    "      p:\n"
	    "        rules:\n"
	    "          a: 1\n"
	    "          a.b:\n"
	    "          - first\n"
	    "          - second\n");

	g_autoptr(Deployment) loaded = load(NULL, NULL);

	assert_non_null(loaded);
	assert_string_equal(said->str,
	    "./root.yaml:10: arbiter.policy.toy.p.rules.a.b[1]: odd\n");
}

static void
anonymous_callers_need_loopback_and_no_agent(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][4] = {
		/* host, allow_anonymous, an agent, the outcome */
		{ "127.0.0.1", "null", NULL, "true" },
		{ "127.9.9.9", "null", NULL, "true" },
		{ "::1", "null", NULL, "true" },
		{ "localhost", "null", NULL, "true" },
		{ "127.0.0.1", "null", AGENT, "false" },
		{ "127.0.0.1", "false", NULL, "false" },
		{ "0.0.0.0", "null", AGENT, "false" },
		{ "0.0.0.0", "true", AGENT, "true" },
		{ "0.0.0.0", "true", NULL, "true" },
		{ "0.0.0.0", "null", NULL, NULL },
		{ "::", "false", NULL, NULL },
		{ "127.0.0.1.example", "null", NULL, NULL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *server = g_strdup_printf(
		    "arbiter.server={bind:{host:%s},allow_anonymous:%s}",
		    cases[i][0], cases[i][1]);
		g_autoptr(Deployment) loaded = load(NULL, server, cases[i][2]);

		if (cases[i][3] != NULL) {
			assert_string_equal(
			    setting(loaded, "server.allow_anonymous"),
			    cases[i][3]);
			continue;
		}
		assert_null(loaded);
		assert_said("agent add");
		assert_said("allow_anonymous: true");
	}
}

static void
a_reload_reads_the_env_file_anew(void **state G_GNUC_UNUSED)
{
	g_autoptr(Deployment) first = load(NULL, NULL);

	assert_null(g_getenv("TOY_PASSWORD"));
	put_file("env", "TOY_PASSWORD=second\n");

	g_autoptr(Deployment) second = load(first, NULL);

	assert_string_equal(
	    setting(second, "account.toy.bot.password"), "second");
	assert_string_equal(said->str, "");
	put_file("env", "");
	assert_null(load(second, NULL));
	assert_said("./root.yaml:7: arbiter.account.toy.bot.password: "
	            "environment variable TOY_PASSWORD is not set");
}

static void
a_reload_keeps_what_needs_a_restart(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "server.bind.host", "0.0.0.0" },
		{ "server.bind.port", "9000" },
		{ "server.bind.port", "nonsense" },
		{ "server.bind.port", "[1]" },
		{ "server.bind.port", "${oc.env:NO_SUCH_VARIABLE}" },
		{ "server.workers", "999" },
		{ "server.user", "no-such-user" },
		{ "storage.server_data_dir", "/elsewhere" },
		{ "storage.plugin_data_dir", "/elsewhere" },
		{ "audit.file", "/elsewhere" },
		{ "audit.enabled", "false" },
	};
	g_autoptr(Deployment) running = load(NULL, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const char *key = cases[i][0];
		g_autofree char *change =
		    g_strdup_printf("arbiter.%s=%s", key, cases[i][1]);
		g_autofree char *warning = g_strdup_printf(
		    "override 1: arbiter.%s: a change needs a restart; the "
		    "running value stays\n",
		    key);
		g_autoptr(Deployment) next = load(
		    running, change, "arbiter.limits.max_blocking_workers=3");

		assert_int_equal(
		    g_strcmp0(setting(next, key), setting(running, key)), 0);
		assert_string_equal(said->str, warning);
		assert_string_equal(next->base_url, running->base_url);
		assert_int_equal(next->limits.max_blocking_workers, 3);
	}
}

static void
revoking_always_works(void **state G_GNUC_UNUSED)
{
	static const char *const hosts[] = { "arbiter.server.bind.host=0.0.0.0",
		"arbiter.server.bind.host=127.0.0.1" };

	assert_null(load(NULL, "~arbiter.account.toy.bot"));
	assert_said("no account is active");
	for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
		g_autoptr(Deployment) running = load(NULL, hosts[i], AGENT);
		g_autoptr(Deployment) no_account =
		    load(running, hosts[i], AGENT, "~arbiter.account.toy.bot",
		        "arbiter.agent.a.accounts=[toy/bot]");
		g_autoptr(Deployment) no_agent = load(running, hosts[i]);

		assert_string_equal(setting(no_account, "account.toy"), "{ }");
		assert_string_equal(
		    setting(no_agent, "server.allow_anonymous"), "false");
	}
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(the_document_is_complete),
		TEST(a_plugins_finding_gets_its_line),
		TEST(anonymous_callers_need_loopback_and_no_agent),
		TEST(a_reload_reads_the_env_file_anew),
		TEST(a_reload_keeps_what_needs_a_restart),
		TEST(revoking_always_works),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
