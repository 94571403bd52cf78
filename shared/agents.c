#include "shared/agents.h"

#include <openssl/crypto.h>
#include <string.h>

#include "shared/crypto.h"

static void
agent_free(void *item)
{
	struct agent *agent = item;

	if (agent == NULL)
		return;
	g_ptr_array_unref(agent->accounts);
	g_free(agent);
}

static int
compare_agents(const void *left, const void *right)
{
	return strcmp((*(const struct agent *const *)left)->name,
	    (*(const struct agent *const *)right)->name);
}

static bool
is_sha256(const char *text)
{
	return text != NULL && strlen(text) == SHA256_HEX_LENGTH &&
	    strspn(text, "0123456789abcdef") == SHA256_HEX_LENGTH;
}

/*
 * Returns the set of accounts that the grants name. The master leaves out an
 * account that is faulty, so after a failure a missing one proves nothing.
 */
static GHashTable *
read_grants(const struct deployment *deployment, json_object *grants,
    const char *owner, struct findings *findings)
{
	GHashTable *granted = g_hash_table_new(NULL, NULL);
	bool some_left_out = findings_worst(findings) == SEVERITY_FAIL;

	value_each_item (grants, grant) {
		g_auto(GStrv) names =
		    g_strsplit(json_object_get_string(grant), "/", 2);
		g_autofree char *key =
		    g_strdup_printf("%s.accounts[%zu]", owner, grant_index);
		const struct account *account;

		if (g_strv_length(names) != 2) {
			findings_fail(findings, NULL, key,
			    "a grant has the form PLUGIN/ACCOUNT");
			continue;
		}
		account = deployment_account(deployment, names[0], names[1]);
		if (account != NULL)
			g_hash_table_add(granted, (void *)account);
		else if (!some_left_out)
			findings_warn(findings, NULL, key,
			    "%s/%s is not an active account, so this grants "
			    "nothing",
			    names[0], names[1]);
	}
	return granted;
}

static struct agent *
agent_load(const struct deployment *deployment, const char *name,
    json_object *settings, GHashTable *tokens, struct findings *findings)
{
	struct agent *agent = g_new0(struct agent, 1);
	g_autofree char *owner = g_strconcat("agent.", name, NULL);
	g_autofree char *token_key = g_strconcat(owner, ".token_sha256", NULL);
	g_autoptr(GHashTable) granted = read_grants(
	    deployment, value_get(settings, "accounts"), owner, findings);
	GHashTableIter each;
	void *account;

	agent->name = name;
	agent->token_sha256 = value_string(settings, "token_sha256");
	agent->accounts = g_ptr_array_new();
	g_hash_table_iter_init(&each, granted);
	while (g_hash_table_iter_next(&each, &account, NULL))
		g_ptr_array_add(agent->accounts, account);
	accounts_sort(agent->accounts);

	if (!is_sha256(agent->token_sha256))
		findings_fail(findings, NULL, token_key,
		    "must be the token's SHA-256, as 64 lower-case hex digits");
	else if (!g_hash_table_add(tokens, (void *)agent->token_sha256))
		findings_fail(findings, NULL, token_key,
		    "another agent has the same token");
	return agent;
}

void
agents_load(struct deployment *deployment, struct findings *findings)
{
	g_autoptr(GHashTable) tokens =
	    g_hash_table_new(g_str_hash, g_str_equal);

	deployment->agents = g_ptr_array_new_with_free_func(agent_free);
	value_each_member (value_get(deployment->settings, "agent"), member)
		g_ptr_array_add(deployment->agents,
		    agent_load(
		        deployment, member.key, member.val, tokens, findings));
	g_ptr_array_sort(deployment->agents, compare_agents);

	if (value_bool(
	        value_get(deployment->settings, "server"), "allow_anonymous")) {
		struct agent *anonymous = g_new0(struct agent, 1);

		anonymous->accounts = g_ptr_array_ref(deployment->accounts);
		deployment->anonymous = anonymous;
	}
}

void
agents_free(struct deployment *deployment)
{
	g_ptr_array_unref(deployment->agents);
	agent_free((void *)deployment->anonymous);
}

const struct agent *
deployment_caller(const struct deployment *deployment, const char *token)
{
	g_autofree char *digest = NULL;
	const struct agent *caller = NULL;

	if (token == NULL)
		return deployment->anonymous;
	digest = sha256_hex(token);
	for (unsigned i = 0; i < deployment->agents->len; i++) {
		const struct agent *agent = deployment->agents->pdata[i];

		if (CRYPTO_memcmp(
		        digest, agent->token_sha256, SHA256_HEX_LENGTH) == 0)
			caller = agent;
	}
	return caller;
}
