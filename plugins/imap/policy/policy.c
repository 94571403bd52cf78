#include "plugins/imap/policy/policy.h"

static const char *const rule_keys[2][IMAP_TESTS] = {
	{ "deny_exact", "deny_glob", "deny_regex", "deny_kind" },
	{ "allow_exact", "allow_glob", "allow_regex", "allow_kind" },
};

static void
rule_clear(void *rule)
{
	imap_matcher_free(((struct imap_rule *)rule)->matcher);
}

static bool
load_rule(struct imap_rule *rule, const struct imap_place *place,
    json_object *settings)
{
	enum imap_test chosen = IMAP_EXACT;
	int given = 0;

	for (size_t allows = 0; allows < G_N_ELEMENTS(rule_keys); allows++) {
		for (size_t test = 0; test < IMAP_TESTS; test++) {
			const char *text =
			    value_string(settings, rule_keys[allows][test]);

			if (text == NULL || text[0] == '\0')
				continue;
			given++;
			chosen = test;
			rule->key = rule_keys[allows][test];
			rule->allows = allows;
		}
	}
	if (given != 1)
		return findings_fail(place->findings, place->policy->key,
		    place->key,
		    "a rule needs exactly one non-empty key, such as "
		    "allow_exact or deny_glob, and this has %d",
		    given);
	rule->matcher =
	    imap_matcher_load(place, chosen, value_string(settings, rule->key));
	return rule->matcher != NULL;
}

static bool
is_baseline(const struct imap_rule *rule)
{
	return rule->matcher->test == IMAP_GLOB &&
	    g_str_equal(rule->matcher->text, "*");
}

static void
load_rules(struct imap_policy *compiled, const struct policy *policy,
    struct findings *findings)
{
	static const char needs_baseline[] =
	    "the first rule must be allow_glob: \"*\" or deny_glob: \"*\"";
	json_object *rules = value_at(policy->settings, "folder_access.rules");

	if (value_count(rules) == 0)
		findings_fail(findings, policy->key, "folder_access.rules",
		    "there is no rule; %s", needs_baseline);
	value_each_item (rules, item) {
		g_autofree char *key =
		    g_strdup_printf("folder_access.rules[%zu]", item_index);
		struct imap_place place = { policy, findings, key };
		struct imap_rule rule = { .number = item_index + 1 };

		if (!load_rule(&rule, &place, item))
			continue;
		if (item_index == 0 && !is_baseline(&rule))
			findings_fail(
			    findings, policy->key, key, "%s", needs_baseline);
		compiled->has_deny_rule |= !rule.allows;
		compiled->has_deny_kind |=
		    !rule.allows && rule.matcher->test == IMAP_KIND;
		g_array_append_val(compiled->rules, rule);
	}
}

static bool
undoes(const struct imap_block *wildcard, const struct imap_block *literal)
{
	struct imap_rights granted = { 0 };
	bool undone;

	if (imap_pattern_test(wildcard->pattern,
	        imap_pattern_literal(literal->pattern)) != IMAP_MATCH)
		return false;
	imap_block_apply(wildcard, &granted);
	undone = imap_block_withholds(literal, &granted);
	imap_rights_clear(&granted);
	return undone;
}

/* A key that several files set keeps its first place, which is easy to miss. */
static void
warn_of_undone_keys(const GPtrArray *blocks, const struct policy *policy,
    struct findings *findings)
{
	g_autoptr(GPtrArray) later = g_ptr_array_new();

	for (size_t i = blocks->len; i-- > 0;) {
		struct imap_block *block = blocks->pdata[i];
		g_autofree char *key = NULL;

		if (block->pattern == NULL)
			continue;
		if (imap_pattern_literal(block->pattern) == NULL) {
			g_ptr_array_add(later, block);
			continue;
		}
		for (size_t j = 0; key == NULL && j < later->len; j++) {
			const struct imap_block *wildcard = later->pdata[j];

			if (!undoes(wildcard, block))
				continue;
			key = g_strconcat("folders.", block->key, NULL);
			findings_warn(findings, policy->key, key,
			    "the later key \"%s\" allows what this one denies; "
			    "put it first, in the first file that has either",
			    wildcard->key);
		}
	}
}

void *
imap_policy_load(const struct policy *policy, struct findings *findings)
{
	struct imap_policy *compiled = g_new0(struct imap_policy, 1);
	json_object *settings = policy->settings;

	compiled->rules = g_array_new(FALSE, FALSE, sizeof(struct imap_rule));
	g_array_set_clear_func(compiled->rules, rule_clear);
	load_rules(compiled, policy, findings);
	compiled->blocks = g_ptr_array_new_with_free_func(imap_block_free);
	g_ptr_array_add(compiled->blocks,
	    imap_block_load(policy, NULL,
	        value_get(settings, "operation_defaults"), findings));
	value_each_member (value_get(settings, "folders"), member)
		g_ptr_array_add(compiled->blocks,
		    imap_block_load(policy, member.key, member.val, findings));
	warn_of_undone_keys(compiled->blocks, policy, findings);
	compiled->max_batch = value_int(settings, "max_batch");
	compiled->quota = value_get(settings, "quota");
	return compiled;
}

void
imap_policy_free(void *data)
{
	struct imap_policy *compiled = data;

	if (compiled == NULL)
		return;
	g_array_unref(compiled->rules);
	g_ptr_array_unref(compiled->blocks);
	g_free(compiled);
}

/* A new map, without the flags of this mode (NULL for those that are unset). */
static json_object *
flags_without(json_object *flags, const char *mode)
{
	json_object *kept = flags != NULL ? json_object_new_object() : NULL;

	value_each_member (flags, flag)
		if (g_strcmp0(value_text(flag.val), mode) != 0)
			value_put_string(kept, flag.key, value_text(flag.val));
	return kept;
}

static void
tidy_block(json_object *block)
{
	value_put(block, "system_flags",
	    flags_without(value_get(block, "system_flags"), NULL));
	value_put(block, "user_flags",
	    flags_without(value_get(block, "user_flags"), "hidden"));
}

json_object *
imap_policy_describe(const struct policy *policy)
{
	json_object *shown = value_copy(policy->settings);

	tidy_block(value_get(shown, "operation_defaults"));
	value_each_member (value_get(shown, "folders"), member)
		tidy_block(member.val);
	return shown;
}

bool
imap_policy_has_block(const struct imap_policy *policy,
    bool (*test)(const struct imap_block *block))
{
	for (size_t i = 0; i < policy->blocks->len; i++)
		if (test(policy->blocks->pdata[i]))
			return true;
	return false;
}

bool
imap_policy_ever_allows(
    const struct imap_policy *policy, enum imap_decision decision)
{
	for (size_t i = 0; i < policy->blocks->len; i++) {
		const struct imap_block *block = policy->blocks->pdata[i];

		if (block->allows[decision] == true)
			return true;
	}
	return false;
}
