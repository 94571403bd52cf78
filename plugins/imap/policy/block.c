#include "plugins/imap/policy/block.h"

struct imap_matcher *
imap_matcher_load(
    const struct imap_place *place, enum imap_test test, const char *source)
{
	g_autofree char *problem = NULL;
	struct imap_matcher *matcher = imap_matcher_new(test, source, &problem);

	if (matcher == NULL)
		findings_fail(place->findings, place->policy->key, place->key,
		    "this regular expression is malformed: %s", problem);
	else if (imap_matcher_looks_mistaken(matcher))
		findings_warn(place->findings, place->policy->key, place->key,
		    "the glob \"%s\" starts with a class, which matches one "
		    "letter; for a folder's own bracket write \"[[]%s\"",
		    source, source + 1);
	return matcher;
}

static int
flag_mode(const char *name)
{
	for (int i = 0; name != NULL && imap_flag_mode_names[i] != NULL; i++)
		if (g_str_equal(name, imap_flag_mode_names[i]))
			return i;
	return IMAP_UNSET;
}

static void
add_selector(GPtrArray *matchers, const struct imap_place *place,
    enum imap_test test, const char *source)
{
	struct imap_matcher *matcher;

	/* An empty expression would match every folder. */
	if (source == NULL || source[0] == '\0')
		return;
	matcher = imap_matcher_load(place, test, source);
	if (matcher != NULL)
		g_ptr_array_add(matchers, matcher);
}

static GPtrArray *
load_selector(
    const struct imap_place *block, enum imap_test test, json_object *selector)
{
	g_autofree char *key =
	    g_strconcat(block->key, ".move.", imap_selector_names[test], NULL);
	struct imap_place place = { block->policy, block->findings, key };
	GPtrArray *matchers = g_ptr_array_new_with_free_func(imap_matcher_free);

	add_selector(matchers, &place, test, value_text(selector));
	value_each_item (selector, item)
		add_selector(matchers, &place, test, value_text(item));
	return matchers;
}

static bool
has_selector(const GPtrArray *const move_to[])
{
	for (size_t test = 0; test < IMAP_TESTS; test++)
		if (move_to[test] != NULL && move_to[test]->len > 0)
			return true;
	return false;
}

static void
load_move(
    struct imap_block *block, const struct imap_place *place, json_object *move)
{
	if (json_object_is_type(move, json_type_boolean)) {
		block->move_form = IMAP_MOVE_BOOLEAN;
		block->may_move = json_object_get_boolean(move);
	}
	if (!json_object_is_type(move, json_type_object))
		return;
	block->move_form = IMAP_MOVE_MAPPING;
	block->may_move = value_bool(move, "allowed");
	for (size_t test = 0; test < IMAP_TESTS; test++) {
		json_object *selector =
		    value_get(move, imap_selector_names[test]);

		if (selector != NULL)
			block->move_to[test] =
			    load_selector(place, test, selector);
	}
	if (block->key == NULL && block->may_move &&
	    !has_selector((const GPtrArray *const *)block->move_to))
		findings_fail(place->findings, place->policy->key,
		    "operation_defaults.move",
		    "an allowed move needs to_exact, to_glob, to_regex or "
		    "to_kind; write move: true to allow every destination");
}

static void
load_flags(struct imap_block *block, const struct imap_place *place,
    json_object *settings)
{
	for (size_t i = 0; i < IMAP_SYSTEM_FLAGS; i++)
		block->system_flags[i] =
		    flag_mode(value_string(value_get(settings, "system_flags"),
		        imap_system_flag_names[i]));
	value_each_member (value_get(settings, "user_flags"), member) {
		g_autofree char *key =
		    g_strconcat(place->key, ".user_flags.", member.key, NULL);
		struct imap_user_flag flag = { member.key,
			flag_mode(value_text(member.val)) };

		if (!imap_is_keyword(member.key))
			findings_fail(place->findings, place->policy->key, key,
			    "a keyword starts with a letter or digit, goes on "
			    "with those or \"._-\", and is not the name of a "
			    "system flag");
		g_array_append_val(block->user_flags, flag);
	}
}

/* These denials also hold in the folders below. */
static bool
is_inherited(const struct imap_block *block, enum imap_decision decision)
{
	return block->allows[decision] == false &&
	    (decision == IMAP_READ || decision == IMAP_SEARCH ||
	        decision == IMAP_DELETE);
}

static void
load_decisions(struct imap_block *block, json_object *settings)
{
	for (size_t i = 0; i < IMAP_DECISIONS; i++) {
		const char *word =
		    value_string(settings, imap_decision_names[i]);

		block->allows[i] =
		    word != NULL ? g_str_equal(word, "allow") : IMAP_UNSET;
	}
	/* Searching would tell what reading may not. */
	if (block->allows[IMAP_READ] == false &&
	    block->allows[IMAP_SEARCH] == IMAP_UNSET)
		block->allows[IMAP_SEARCH] = false;
	for (size_t i = 0; i < IMAP_DECISIONS; i++)
		block->denies_below |= is_inherited(block, i);
}

struct imap_block *
imap_block_load(const struct policy *policy, const char *key,
    json_object *settings, struct findings *findings)
{
	struct imap_block *block = g_new0(struct imap_block, 1);
	g_autofree char *path = key != NULL ?
	    g_strconcat("folders.", key, NULL) :
	    g_strdup("operation_defaults");
	struct imap_place place = { policy, findings, path };

	block->key = key;
	block->user_flags =
	    g_array_new(FALSE, FALSE, sizeof(struct imap_user_flag));
	if (key != NULL)
		block->pattern = imap_pattern_load(key, policy->key, findings);
	load_decisions(block, settings);
	load_move(block, &place, value_get(settings, "move"));
	load_flags(block, &place, settings);
	return block;
}

void
imap_block_free(void *data)
{
	struct imap_block *block = data;

	imap_pattern_free(block->pattern);
	for (size_t test = 0; test < IMAP_TESTS; test++)
		g_clear_pointer(&block->move_to[test], g_ptr_array_unref);
	g_array_unref(block->user_flags);
	g_free(block);
}

static void
apply_move(const struct imap_block *block, struct imap_rights *rights)
{
	bool boolean = block->move_form == IMAP_MOVE_BOOLEAN;

	for (size_t test = 0; test < IMAP_TESTS; test++)
		if (boolean || block->move_to[test] != NULL)
			rights->move_to[test] = rights->release_to[test] =
			    block->move_to[test];
	rights->moves_anywhere = boolean && block->may_move;
	rights->may_move =
	    block->may_move && (boolean || has_selector(rights->move_to));
	rights->move_decided_by = block->key;
}

static void
apply_decision(const struct imap_block *block, enum imap_decision decision,
    struct imap_rights *rights)
{
	rights->allows[decision] = block->allows[decision];
	rights->decided_by[decision] = block->key;
	/* Earlier selectors were not written with this in mind. */
	for (size_t test = 0; decision == IMAP_READ && test < IMAP_TESTS;
	     test++)
		rights->release_to[test] = NULL;
}

void
imap_block_apply_below(
    const struct imap_block *block, struct imap_rights *rights)
{
	for (size_t i = 0; i < IMAP_DECISIONS; i++)
		if (is_inherited(block, i))
			apply_decision(block, i, rights);
}

void
imap_block_apply(const struct imap_block *block, struct imap_rights *rights)
{
	for (size_t i = 0; i < IMAP_DECISIONS; i++)
		if (block->allows[i] != IMAP_UNSET)
			apply_decision(block, i, rights);
	if (block->move_form != IMAP_MOVE_UNSET)
		apply_move(block, rights);
	for (size_t i = 0; i < IMAP_SYSTEM_FLAGS; i++)
		if (block->system_flags[i] != IMAP_UNSET)
			rights->system_flags[i] = block->system_flags[i];
	for (size_t i = 0; i < block->user_flags->len; i++)
		imap_rights_set_user_flag(rights,
		    &g_array_index(
		        block->user_flags, struct imap_user_flag, i));
}

static bool
guards_flags_more(
    const struct imap_block *block, const struct imap_rights *rights)
{
	for (size_t i = 0; i < IMAP_SYSTEM_FLAGS; i++)
		if (block->system_flags[i] != IMAP_UNSET &&
		    block->system_flags[i] < (int)rights->system_flags[i])
			return true;
	for (size_t i = 0; i < block->user_flags->len; i++) {
		const struct imap_user_flag *flag =
		    &g_array_index(block->user_flags, struct imap_user_flag, i);

		if (flag->mode < imap_flag_mode(rights, flag->name))
			return true;
	}
	return false;
}

/* The defaults also hide every keyword that they do not name. */
static bool
hides_keywords_of(
    const struct imap_block *defaults, const struct imap_rights *rights)
{
	const struct imap_rights named = { .user_flags = defaults->user_flags };
	const GArray *flags = rights->user_flags;

	for (size_t i = 0; flags != NULL && i < flags->len; i++) {
		const struct imap_user_flag *flag =
		    &g_array_index(flags, struct imap_user_flag, i);

		if (imap_flag_mode(&named, flag->name) < flag->mode)
			return true;
	}
	return false;
}

bool
imap_block_withholds(
    const struct imap_block *block, const struct imap_rights *rights)
{
	bool limits_moves = block->move_form == IMAP_MOVE_MAPPING ||
	    (block->move_form == IMAP_MOVE_BOOLEAN && !block->may_move);

	for (size_t i = 0; i < IMAP_DECISIONS; i++)
		if (rights->allows[i] && block->allows[i] == false)
			return true;
	return (limits_moves && rights->may_move &&
	           rights->move_decided_by != block->key) ||
	    guards_flags_more(block, rights) ||
	    (block->key == NULL && hides_keywords_of(block, rights));
}

bool
imap_block_restricts(const struct imap_block *block)
{
	struct imap_rights all = { .may_move = true };

	for (size_t i = 0; i < block->user_flags->len; i++)
		if (g_array_index(block->user_flags, struct imap_user_flag, i)
		        .mode != IMAP_READ_WRITE)
			return true;
	for (size_t i = 0; i < IMAP_DECISIONS; i++)
		all.allows[i] = true;
	for (size_t i = 0; i < IMAP_SYSTEM_FLAGS; i++)
		all.system_flags[i] = IMAP_READ_WRITE;
	return imap_block_withholds(block, &all);
}
