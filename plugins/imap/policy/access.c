#include "plugins/imap/policy/access.h"

#include <string.h>

#include "plugins/imap/policy/labels.h"

#define TOO_SLOW "a folder pattern takes too long on this name"

/* A folder as the access rules look at it. */
struct subject {
	const struct imap_folder *folder;
	GPtrArray *kinds_above;
};

static GPtrArray *
find_parents(const struct imap_folder *folder)
{
	GPtrArray *parents = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; folder->name[i] != '\0'; i++)
		if (imap_has_parent(folder->name, i, folder->separator))
			g_ptr_array_add(parents, g_strndup(folder->name, i));
	return parents;
}

static GPtrArray *
find_kinds_above(
    const struct imap_account *account, const struct imap_folder *folder)
{
	g_autoptr(GPtrArray) parents = find_parents(folder);
	GPtrArray *kinds = g_ptr_array_new();

	for (size_t i = 0; i < parents->len; i++) {
		const char *kind =
		    imap_labels_find(account->labels, parents->pdata[i], NULL)
		        .kind;

		if (kind != NULL)
			g_ptr_array_add(kinds, (char *)kind);
	}
	return kinds;
}

/* Most policies have no rule that needs them. */
static GPtrArray *
find_kinds_for_rules(
    const struct imap_account *account, const struct imap_folder *folder)
{
	return account->policy->has_deny_kind ?
	    find_kinds_above(account, folder) :
	    g_ptr_array_new();
}

static bool
rule_matches(const struct imap_rule *rule, const struct subject *subject)
{
	const struct imap_folder *folder = subject->folder;
	const struct imap_matcher *matcher = rule->matcher;

	/* Most rules are about other folders, and this is the quickest test. */
	if (strncmp(folder->name, matcher->text, matcher->stem_length) != 0)
		return false;
	if (rule->allows)
		return imap_matcher_test(matcher, folder->name, folder->kind) ==
		    IMAP_MATCH;
	if (imap_matcher_denies(matcher, folder->name, folder->kind))
		return true;
	if (matcher->test == IMAP_EXACT)
		return imap_is_below(
		    folder->name, matcher->text, folder->separator);
	return matcher->test == IMAP_KIND &&
	    g_ptr_array_find_with_equal_func(
	        subject->kinds_above, matcher->text, g_str_equal, NULL);
}

GPtrArray *
imap_matching_rules(
    const struct imap_account *account, const struct imap_folder *folder)
{
	g_autoptr(GPtrArray) kinds = find_kinds_for_rules(account, folder);
	struct subject subject = { folder, kinds };
	GArray *rules = account->policy->rules;
	GPtrArray *matching = g_ptr_array_new();

	for (size_t i = 0; i < rules->len; i++) {
		struct imap_rule *rule =
		    &g_array_index(rules, struct imap_rule, i);

		if (rule_matches(rule, &subject))
			g_ptr_array_add(matching, rule);
	}
	return matching;
}

bool
imap_is_trash(const struct imap_folder *folder)
{
	g_autoptr(GPtrArray) kinds =
	    find_kinds_above(imap_account(folder->account), folder);

	return folder->in_marked_trash ||
	    g_strcmp0(folder->kind, "TRASH") == 0 ||
	    g_ptr_array_find_with_equal_func(kinds, "TRASH", g_str_equal, NULL);
}

static void
obstruct(struct imap_folder *folder, const char *obstacle)
{
	folder->accessible = false;
	folder->rule = NULL;
	folder->obstacle = obstacle;
}

/* The last rule that matches decides. With by_name, wildcards cannot allow. */
static void
decide_access(const struct imap_account *account, struct imap_folder *folder,
    bool by_name)
{
	g_autoptr(GPtrArray) kinds = find_kinds_for_rules(account, folder);
	struct subject subject = { folder, kinds };
	const GArray *rules = account->policy->rules;
	bool passed_over = false;

	for (size_t i = rules->len; i-- > 0;) {
		const struct imap_rule *rule =
		    &g_array_index(rules, struct imap_rule, i);
		enum imap_test test = rule->matcher->test;

		if (!rule_matches(rule, &subject))
			continue;
		if (by_name && rule->allows &&
		    (test == IMAP_GLOB || test == IMAP_REGEX)) {
			passed_over = true;
			continue;
		}
		folder->accessible = rule->allows;
		folder->rule = rule;
		if (rule->allows || !passed_over)
			return;
		break;
	}
	obstruct(folder,
	    "it shows the mail of other folders, so only an allow_exact or "
	    "allow_kind rule can open it");
}

/* How a block bears on a folder. */
enum reach {
	REACH_NONE,
	REACH_FOLDER,
	REACH_PARENT,
	REACH_UNDECIDED,
};

static enum reach
find_reach(
    const struct imap_block *block, const char *name, const GPtrArray *parents)
{
	enum imap_match match = block->pattern != NULL ?
	    imap_pattern_test(block->pattern, name) :
	    IMAP_MATCH;

	if (match == IMAP_MATCH)
		return REACH_FOLDER;
	for (size_t i = 0;
	     block->denies_below && match == IMAP_MISS && i < parents->len; i++)
		match = imap_pattern_test(block->pattern, parents->pdata[i]);
	if (match == IMAP_UNDECIDED)
		return REACH_UNDECIDED;
	return match == IMAP_MATCH ? REACH_PARENT : REACH_NONE;
}

void
imap_note_blocks(const struct imap_policy *policy,
    const struct imap_folder *folder, bool *reached)
{
	g_autoptr(GPtrArray) parents = find_parents(folder);

	for (size_t i = 0; i < policy->blocks->len; i++)
		reached[i] |= find_reach(policy->blocks->pdata[i], folder->name,
		                  parents) != REACH_NONE;
}

static void
decide_rights(const struct imap_policy *policy, struct imap_folder *folder)
{
	g_autoptr(GPtrArray) parents = find_parents(folder);

	imap_rights_clear(&folder->rights);
	for (size_t i = 0; i < policy->blocks->len; i++) {
		const struct imap_block *block = policy->blocks->pdata[i];
		enum reach reach = find_reach(block, folder->name, parents);

		if (reach == REACH_FOLDER) {
			imap_block_apply(block, &folder->rights);
		} else if (reach == REACH_PARENT) {
			imap_block_apply_below(block, &folder->rights);
		} else if (reach == REACH_UNDECIDED) {
			obstruct(folder, TOO_SLOW);
			return;
		}
	}
}

/* Whether a view of all mail would allow what some other folder denies. */
static bool
could_evade(const struct imap_policy *policy, const struct imap_rights *view)
{
	struct imap_rights gained = *view;

	/* Appending touches no stored mail, and moving can lead to reading. */
	gained.allows[IMAP_FOLDER_APPEND] = false;
	gained.allows[IMAP_READ] |= view->may_move;
	for (size_t i = 0; i < policy->blocks->len; i++)
		if (imap_block_withholds(policy->blocks->pdata[i], &gained))
			return true;
	return policy->has_deny_rule;
}

/* entry may be NULL. Not every server marks its views, but the operator can. */
static void
decide_access_as_listed(const struct imap_account *account,
    struct imap_folder *folder, const struct imap_entry *entry)
{
	bool is_view = (entry != NULL && entry->is_view) ||
	    g_strcmp0(folder->kind, "ALL") == 0 ||
	    g_strcmp0(folder->kind, "FLAGGED") == 0;

	if (folder->obstacle == NULL)
		decide_access(account, folder,
		    is_view && could_evade(account->policy, &folder->rights));
}

void
imap_judge_again(const struct imap_account *account, struct imap_folder *folder,
    const struct imap_entry *entry)
{
	g_free(folder->wire_name);
	folder->wire_name = g_strdup(entry->wire_name);
	folder->separator = entry->separator;
	folder->selectable = entry->selectable;
	folder->in_marked_trash = entry->in_trash;
	/* Any other separator gives it parents that were not known before. */
	if (strchr("/.", entry->separator) == NULL)
		decide_rights(account->policy, folder);
	decide_access_as_listed(account, folder, entry);
}

struct imap_folder *
imap_judge(const struct imap_account *account, const char *name,
    const struct imap_entry *entry)
{
	struct imap_folder *folder = g_new0(struct imap_folder, 1);
	struct imap_label label =
	    imap_labels_find(account->labels, name, &folder->description);

	folder->name = g_strdup(name);
	folder->kind = label.kind;
	folder->passed = g_new0(const char *, IMAP_DECISIONS);
	decide_rights(account->policy, folder);
	if (label.undecided)
		obstruct(folder, TOO_SLOW);
	if (entry != NULL)
		imap_judge_again(account, folder, entry);
	else
		decide_access_as_listed(account, folder, NULL);
	return folder;
}

void
imap_folder_free(struct imap_folder *folder)
{
	if (folder == NULL)
		return;
	imap_rights_clear(&folder->rights);
	g_free(folder->name);
	g_free(folder->description);
	g_free(folder->passed);
	g_free(folder->wire_name);
	g_free(folder);
}
