#include "plugins/imap/live.h"

#include <inttypes.h>
#include <math.h>

#include "plugins/imap/policy/access.h"
#include "plugins/imap/policy/labels.h"
#include "plugins/imap/quota/usage.h"
#include "plugins/imap/session/listing.h"
#include "plugins/imap/session/select.h"

struct test {
	struct call *call;
	const struct imap_account *account;
	struct findings *findings;
	struct imap *imap;
	const GPtrArray *entries;
	GPtrArray *usable; /* the accessible, selectable folders */
};

#define report(test, severity, ...) \
	findings_add((test)->findings, SEVERITY_##severity, \
	    (test)->call->account->key, NULL, __VA_ARGS__)

static struct imap_folder *
usable_folder(const struct test *test, const char *name)
{
	for (size_t i = 0; i < test->usable->len; i++) {
		struct imap_folder *folder = test->usable->pdata[i];

		if (g_strcmp0(folder->name, name) == 0)
			return folder;
	}
	return NULL;
}

static void
show_folder(const struct test *test, const struct imap_folder *folder)
{
	g_autofree char *rights = imap_rights_summary(&folder->rights);

	if (folder->accessible)
		report(test, PASS, "folder \"%s\": %s", folder->name, rights);
	else if (folder->rule != NULL)
		report(test, PASS, "folder \"%s\": no access (rule %zu)",
		    folder->name, folder->rule->number);
	else
		report(test, PASS, "folder \"%s\": no access: %s", folder->name,
		    folder->obstacle);
}

static void
warn_of_idle_rules(const struct test *test, const bool *matched)
{
	const GArray *rules = test->account->policy->rules;

	for (size_t i = 1; i < rules->len; i++) {
		const struct imap_rule *rule =
		    &g_array_index(rules, struct imap_rule, i);

		if (!rule->allows && !matched[i])
			report(test, WARN,
			    "folder_access rule %zu (%s: %s) matches no folder "
			    "on the server, so it protects nothing",
			    rule->number, rule->key, rule->matcher->source);
	}
}

static void
warn_of_idle_keys(const struct test *test, const bool *reached)
{
	const GPtrArray *blocks = test->account->policy->blocks;

	for (size_t i = 1; i < blocks->len; i++) {
		const struct imap_block *block = blocks->pdata[i];

		if (!reached[i] && imap_block_restricts(block))
			report(test, WARN,
			    "the policy's folders key \"%s\" matches no folder "
			    "on the server, so it protects nothing",
			    block->key);
	}
}

static void
warn_of_dots(const struct test *test, const struct imap_block *block)
{
	for (size_t i = 0; i < test->usable->len; i++) {
		const struct imap_folder *folder = test->usable->pdata[i];

		if (!imap_pattern_misses_for_dots(
		        block->pattern, folder->name) ||
		    !imap_block_withholds(block, &folder->rights))
			continue;
		report(test, WARN,
		    "the policy's folders key \"%s\" misses \"%s\" only for "
		    "its dot; the wildcard {**:name} also matches dots",
		    block->key, folder->name);
		return;
	}
}

static void
survey_folders(struct test *test)
{
	const struct imap_account *account = test->account;
	const GPtrArray *blocks = account->policy->blocks;
	g_autofree bool *matched = g_new0(bool, account->policy->rules->len);
	g_autofree bool *reached = g_new0(bool, blocks->len);

	for (size_t i = 0; i < test->entries->len; i++) {
		const struct imap_entry *entry = test->entries->pdata[i];
		g_autoptr(ImapFolder) folder =
		    imap_judge(account, entry->name, entry);
		g_autoptr(GPtrArray) rules =
		    imap_matching_rules(account, folder);

		for (size_t j = 0; j < rules->len; j++)
			matched[((struct imap_rule *)rules->pdata[j])->number -
			    1] = true;
		imap_note_blocks(account->policy, folder, reached);
		if (i < IMAP_MAX_SHOWN_FOLDERS && entry->selectable)
			show_folder(test, folder);
		if (entry->special_use != NULL && folder->kind == NULL)
			report(test, PASS,
			    "the server suggests kind: %s for the folder "
			    "\"%s\"",
			    entry->special_use, entry->name);
		if (folder->accessible && entry->selectable)
			g_ptr_array_add(test->usable,
			    imap_folder_listed(
			        test->call, test->call->account, entry));
	}
	if (test->entries->len > IMAP_MAX_SHOWN_FOLDERS)
		report(test, PASS, "%u more folders are not shown",
		    test->entries->len - IMAP_MAX_SHOWN_FOLDERS);
	warn_of_idle_rules(test, matched);
	warn_of_idle_keys(test, reached);
	for (size_t i = 1; i < blocks->len; i++)
		warn_of_dots(test, blocks->pdata[i]);
}

static bool
is_on_server(const struct test *test, const char *name)
{
	const struct imap_entry *entry = imap_entries_find(test->entries, name);

	return entry != NULL && entry->selectable;
}

static void
check_special_folders(const struct test *test)
{
	const char *default_folder = test->account->default_folder;
	const char *drafts = imap_labels_drafts(test->account->labels);
	bool has_trash = false;

	if (default_folder != NULL &&
	    usable_folder(test, default_folder) == NULL)
		report(test, FAIL, "the default folder \"%s\" is %s",
		    default_folder,
		    is_on_server(test, default_folder) ?
		        "denied by the policy" :
		        "not on the server");
	if (drafts != NULL && !is_on_server(test, drafts))
		report(test, WARN,
		    "the DRAFTS folder \"%s\" is not on the server", drafts);
	for (size_t i = 0; i < test->usable->len; i++) {
		const struct imap_folder *folder = test->usable->pdata[i];

		has_trash |= g_strcmp0(folder->kind, "TRASH") == 0;
	}
	if (!has_trash &&
	    imap_policy_ever_allows(test->account->policy, IMAP_DELETE))
		report(test, WARN,
		    "the policy allows delete, but the server has no "
		    "accessible folder of kind TRASH");
}

static bool
examine_folders(const struct test *test, struct error *err)
{
	const struct imap_account *account = test->account;
	bool examined = false;

	for (size_t i = 0; i < test->usable->len; i++) {
		struct imap_folder *folder = test->usable->pdata[i];
		g_autoptr(ImapExchange) exchange = imap_exchange_new();
		struct imap_view view;

		if (g_strcmp0(folder->name, account->default_folder) != 0 &&
		    !imap_labels_find(account->labels, folder->name, NULL)
		         .listed)
			continue;
		if (!imap_examine(test->imap, folder, 0, exchange, &view, err))
			return error_set(err, err->code, NULL,
			    "folder \"%.200s\": %s", folder->name,
			    err->message);
		examined = true;
	}
	if (!examined)
		report(test, WARN,
		    "no configured folder is on the server and accessible, so "
		    "none was opened");
	return true;
}

static void
show_resource(const struct test *test, const char *root, json_object *resource)
{
	uint64_t usage = json_object_get_uint64(value_get(resource, "usage"));
	uint64_t limit = json_object_get_uint64(value_get(resource, "limit"));
	const char *name = value_string(resource, "name");
	double percent = limit > 0 ? 100 * (double)usage / (double)limit : 100;

	findings_add(test->findings,
	    percent >= IMAP_QUOTA_WARNING_PERCENT ? SEVERITY_WARN :
	                                            SEVERITY_PASS,
	    test->call->account->key, NULL,
	    "quota \"%s\": %s %" PRIu64 " of %" PRIu64 "%s (%.0f%%)", root,
	    name, usage, limit, g_str_has_suffix(name, "STORAGE") ? " KiB" : "",
	    floor(percent));
}

/* For the operator, so the policy's quota block has no say. */
static void
show_quota(const struct test *test)
{
	const struct imap_folder *folder =
	    usable_folder(test, test->account->default_folder);
	g_autoptr(json_object) roots = NULL;
	g_auto(Error) err = { 0 };

	if (folder == NULL && test->usable->len > 0)
		folder = test->usable->pdata[0];
	if (folder == NULL || !quota_supported(test->imap, false, &err))
		return;
	roots = quota_of_folder(test->imap, folder, &err);
	if (roots == NULL)
		report(test, WARN, "quota: %s", err.message);
	value_each_item (roots, root)
		value_each_item (value_get(root, "resources"), resource)
			show_resource(
			    test, value_string(root, "root"), resource);
}

static bool
run(struct test *test, struct error *err)
{
	g_autoptr(ImapExchange) noop = imap_exchange_new();

	imap_ask(noop, "NOOP");
	test->entries = imap_list(test->imap, err);
	if (test->entries == NULL || !imap_run(test->imap, noop, err))
		return false;
	survey_folders(test);
	check_special_folders(test);
	if (!examine_folders(test, err))
		return false;
	show_quota(test);
	return true;
}

void
imap_live_test(struct call *call, struct findings *findings)
{
	g_autoptr(GPtrArray) usable = g_ptr_array_new();
	struct test test = { call, imap_account(call->account), findings,
		.usable = usable };
	g_auto(Error) err = { 0 };

	if (imap_missing_credential(call->account) != NULL) {
		report(&test, FAIL, "only one of username and password is set");
		return;
	}
	test.imap = imap_borrow(call, call->account, &err);
	if (test.imap == NULL || !run(&test, &err))
		report(&test, FAIL, "%s", err.message);
	imap_release(test.imap);
}
