#include "shared/deployment.h"

#include <stdlib.h>
#include <string.h>

#include "shared/agents.h"
#include "shared/plugin.h"
#include "shared/text.h"

struct account_name {
	const char *plugin;
	const char *name;
};

struct parsed_file {
	void *value;
	GDestroyNotify release;
};

static void
parsed_file_free(void *item)
{
	struct parsed_file *file = item;

	g_clear_pointer(&file->value, file->release);
	g_free(file);
}

static void
policy_free(void *item)
{
	struct policy *policy = item;

	if (policy->compiled != NULL)
		policy->plugin->policy_free(policy->compiled);
	g_free(policy->key);
	g_free(policy);
}

static void
account_free(void *item)
{
	struct account *account = item;

	if (account->compiled != NULL)
		account->plugin->account_free(account->compiled);
	g_free(account->key);
	g_free(account);
}

static int
compare_name_to_account(const void *key, const void *item)
{
	const struct account_name *wanted = key;
	const struct account *account = *(const struct account *const *)item;
	int order = strcmp(wanted->plugin, account->plugin->name);

	return order != 0 ? order : strcmp(wanted->name, account->name);
}

static int
compare_accounts(const void *left, const void *right)
{
	const struct account *account = *(const struct account *const *)left;
	const struct account_name name = { account->plugin->name,
		account->name };

	return compare_name_to_account(&name, right);
}

static const struct account *
find_account(const GPtrArray *sorted, const char *plugin, const char *name)
{
	const struct account_name wanted = { plugin, name };
	const struct account *const *found;

	if (sorted->len == 0 || name == NULL)
		return NULL;
	found = bsearch(&wanted, sorted->pdata, sorted->len, sizeof(void *),
	    compare_name_to_account);
	return found != NULL ? *found : NULL;
}

const struct account *
deployment_account(
    const struct deployment *deployment, const char *plugin, const char *name)
{
	return find_account(deployment->accounts, plugin, name);
}

const struct account *
agent_account(const struct agent *agent, const char *plugin, const char *name)
{
	return find_account(agent->accounts, plugin, name);
}

void
accounts_sort(GPtrArray *accounts)
{
	g_ptr_array_sort(accounts, compare_accounts);
}

/* Returns a table of those that loaded without a failure, by name. */
static GHashTable *
load_policies(struct deployment *deployment, const struct plugin *plugin,
    json_object *section, struct findings *findings)
{
	GHashTable *sound = g_hash_table_new(g_str_hash, g_str_equal);

	value_each_member (section, member) {
		struct policy *policy = g_new0(struct policy, 1);
		unsigned first = findings->items->len;

		policy->plugin = plugin;
		policy->name = member.key;
		policy->key =
		    g_strjoin(".", "policy", plugin->name, member.key, NULL);
		policy->settings = member.val;
		if (plugin->policy_load != NULL)
			policy->compiled =
			    plugin->policy_load(policy, findings);
		g_ptr_array_add(deployment->policies, policy);
		if (!findings_failed_since(findings, first))
			g_hash_table_insert(sound, member.key, policy);
	}
	return sound;
}

static const char *
string_or_empty(json_object *settings, const char *key)
{
	const char *text = value_string(settings, key);

	return text != NULL ? text : "";
}

static void
load_plugin(struct deployment *deployment, const struct plugin *plugin,
    json_object *accounts, struct findings *findings)
{
	json_object *policies =
	    value_get(value_get(deployment->settings, "policy"), plugin->name);
	g_autoptr(GHashTable) sound =
	    load_policies(deployment, plugin, policies, findings);

	value_each_member (accounts, member) {
		struct account *account = g_new0(struct account, 1);
		const char *policy = string_or_empty(member.val, "policy");

		account->deployment = deployment;
		account->plugin = plugin;
		account->policy = g_hash_table_lookup(sound, policy);
		account->name = member.key;
		account->description =
		    string_or_empty(member.val, "description");
		account->guidance = string_or_empty(member.val, "guidance");
		account->key =
		    g_strjoin(".", "account", plugin->name, member.key, NULL);
		account->settings = member.val;
		g_ptr_array_add(deployment->accounts, account);
		if (!value_has(policies, policy))
			findings_fail(findings, account->key, "policy",
			    "no active %s policy is named \"%s\"", plugin->name,
			    policy);
	}
}

static void
load_plugins(struct deployment *deployment, struct findings *findings)
{
	value_each_member (value_get(deployment->settings, "account"), member) {
		const struct plugin *plugin = plugin_find(member.key);
		g_autofree char *key =
		    g_strconcat("account.", member.key, NULL);

		if (member.key[0] == '_' ||
		    value_first_member(member.val).entry == NULL)
			continue;
		if (plugin != NULL)
			load_plugin(deployment, plugin, member.val, findings);
		else
			findings_fail(findings, NULL, key,
			    "no plugin is named \"%s\"", member.key);
	}
	accounts_sort(deployment->accounts);

	/* Last, so that an account can find its namesake in another plugin. */
	for (unsigned i = 0; i < deployment->accounts->len; i++) {
		struct account *account = deployment->accounts->pdata[i];

		if (account->policy != NULL &&
		    account->plugin->account_load != NULL)
			account->compiled =
			    account->plugin->account_load(account, findings);
	}
}

static struct limits
read_limits(json_object *limits)
{
	return (struct limits){
		.max_request_body_bytes =
		    value_int(limits, "max_request_body_bytes"),
		.max_artifact_bytes = value_int(limits, "max_artifact_bytes"),
		.max_artifact_storage_bytes =
		    value_int(limits, "max_artifact_storage_bytes"),
		.max_artifact_count = value_int(limits, "max_artifact_count"),
		.max_blocking_workers =
		    value_int(limits, "max_blocking_workers"),
	};
}

struct deployment *
deployment_load(json_object *document, struct findings *findings)
{
	g_autoptr(Deployment) deployment =
	    g_atomic_rc_box_new0(struct deployment);
	json_object *settings = value_get(document, "arbiter");
	unsigned first = findings->items->len;

	deployment->document = document;
	deployment->settings = settings;
	deployment->limits = read_limits(value_get(settings, "limits"));
	deployment->base_url = text_without_final_slashes(
	    string_or_empty(value_at(settings, "server.public"), "base_url"));
	deployment->policies = g_ptr_array_new_with_free_func(policy_free);
	deployment->accounts = g_ptr_array_new_with_free_func(account_free);
	deployment->parsed_files = g_hash_table_new_full(
	    g_str_hash, g_str_equal, g_free, parsed_file_free);
	load_plugins(deployment, findings);
	agents_load(deployment, findings);
	if (findings_failed_since(findings, first))
		return NULL;
	return g_steal_pointer(&deployment);
}

struct deployment *
deployment_ref(struct deployment *deployment)
{
	return g_atomic_rc_box_acquire(deployment);
}

static void
deployment_clear(void *box)
{
	struct deployment *deployment = box;

	agents_free(deployment);
	g_ptr_array_unref(deployment->accounts);
	g_ptr_array_unref(deployment->policies);
	g_hash_table_unref(deployment->parsed_files);
	g_free(deployment->base_url);
	json_object_put(deployment->document);
}

void
deployment_unref(struct deployment *deployment)
{
	if (deployment != NULL)
		g_atomic_rc_box_release_full(deployment, deployment_clear);
}

const char *
deployment_file(const struct deployment *deployment, const char *path)
{
	return value_string(value_get(deployment->document, "files"), path);
}

void *
deployment_parsed_file(const struct deployment *deployment, const char *path,
    void *(*parse)(const char *text), GDestroyNotify release)
{
	struct parsed_file *file =
	    g_hash_table_lookup(deployment->parsed_files, path);
	const char *text = deployment_file(deployment, path);

	if (file == NULL) {
		file = g_new(struct parsed_file, 1);
		file->value = text != NULL ? parse(text) : NULL;
		file->release = release;
		g_hash_table_insert(
		    deployment->parsed_files, g_strdup(path), file);
	}
	return file->value;
}
