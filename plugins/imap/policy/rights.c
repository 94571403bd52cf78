#include "plugins/imap/policy/rights.h"

#include <string.h>

#include "plugins/imap/policy/matcher.h"
#include "shared/text.h"

#define ALPHANUMERICS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS

const char *const imap_decision_names[] = { "read", "search", "mark_read",
	"delete", "folder_append", NULL };
const char *const imap_flag_mode_names[] = { "hidden", "read_only",
	"read_write", NULL };
const char *const imap_system_flag_names[] = { "SEEN", "FLAGGED", "ANSWERED",
	"DELETED", "DRAFT", NULL };
const char *const imap_selector_names[] = { "to_exact", "to_glob", "to_regex",
	"to_kind", NULL };

static const char *const wire_names[IMAP_SYSTEM_FLAGS] = { "\\Seen",
	"\\Flagged", "\\Answered", "\\Deleted", "\\Draft" };

/* With or without its backslash; -1 for any other flag. */
static int
system_index(const char *flag)
{
	const char *name = flag[0] == '\\' ? flag + 1 : flag;

	for (int i = 0; i < IMAP_SYSTEM_FLAGS; i++)
		if (g_ascii_strcasecmp(name, imap_system_flag_names[i]) == 0)
			return i;
	return -1;
}

static const struct imap_user_flag *
find_user_flag(const struct imap_rights *rights, const char *name)
{
	const GArray *flags = rights->user_flags;

	for (size_t i = 0; flags != NULL && i < flags->len; i++) {
		const struct imap_user_flag *flag =
		    &g_array_index(flags, struct imap_user_flag, i);

		if (g_ascii_strcasecmp(flag->name, name) == 0)
			return flag;
	}
	return NULL;
}

enum imap_flag_mode
imap_flag_mode(const struct imap_rights *rights, const char *flag)
{
	const struct imap_user_flag *keyword;
	int index;

	if (flag[0] == '\\') {
		index = system_index(flag);
		return index >= 0 ? rights->system_flags[index] :
		                    IMAP_READ_ONLY;
	}
	keyword = find_user_flag(rights, flag);
	return keyword != NULL ? keyword->mode : IMAP_HIDDEN;
}

const char *
imap_flag_shown(const struct imap_rights *rights, const char *flag)
{
	int index = system_index(flag);

	if (imap_flag_mode(rights, flag) == IMAP_HIDDEN)
		return NULL;
	if (flag[0] != '\\')
		return find_user_flag(rights, flag)->name;
	return index >= 0 ? imap_system_flag_names[index] : flag;
}

bool
imap_is_word(const char *text)
{
	return g_ascii_isalnum(text[0]) &&
	    text[strspn(text, ALPHANUMERICS "._-")] == '\0';
}

bool
imap_is_keyword(const char *text)
{
	return imap_is_word(text) && system_index(text) < 0;
}

const char *
imap_flag_parse(const char *text)
{
	int index = system_index(text);

	if (index >= 0)
		return wire_names[index];
	return imap_is_keyword(text) ? text : NULL;
}

bool
imap_move_selects(
    const GPtrArray *const selectors[], const char *name, const char *kind)
{
	for (size_t test = 0; test < IMAP_TESTS; test++) {
		const GPtrArray *matchers = selectors[test];

		for (size_t i = 0; matchers != NULL && i < matchers->len; i++)
			if (imap_matcher_test(matchers->pdata[i], name, kind) ==
			    IMAP_MATCH)
				return true;
	}
	return false;
}

static void
describe_move(json_object *move, const struct imap_rights *rights)
{
	value_put_bool(move, "allowed", rights->may_move);
	for (size_t test = 0; test < IMAP_TESTS; test++) {
		const GPtrArray *matchers = rights->move_to[test];
		json_object *list;

		if (matchers == NULL || matchers->len == 0)
			continue;
		list = value_put_array(move, imap_selector_names[test]);
		for (size_t i = 0; i < matchers->len; i++) {
			const struct imap_matcher *matcher = matchers->pdata[i];

			value_append_string(list, matcher->text);
		}
	}
}

json_object *
imap_rights_describe(const struct imap_rights *rights)
{
	const GArray *user_flags = rights->user_flags;
	json_object *shown = json_object_new_object();
	json_object *flags;

	for (size_t i = 0; i < IMAP_DECISIONS; i++)
		value_put_string(shown, imap_decision_names[i],
		    rights->allows[i] ? "allow" : "deny");
	describe_move(value_put_object(shown, "move"), rights);
	flags = value_put_object(shown, "system_flags");
	for (size_t i = 0; i < IMAP_SYSTEM_FLAGS; i++)
		value_put_string(flags, imap_system_flag_names[i],
		    imap_flag_mode_names[rights->system_flags[i]]);
	flags = value_put_object(shown, "user_flags");
	for (size_t i = 0; user_flags != NULL && i < user_flags->len; i++) {
		const struct imap_user_flag *flag =
		    &g_array_index(user_flags, struct imap_user_flag, i);

		if (flag->mode != IMAP_HIDDEN)
			value_put_string(flags, flag->name,
			    imap_flag_mode_names[flag->mode]);
	}
	return shown;
}

char *
imap_rights_summary(const struct imap_rights *rights)
{
	GString *summary = g_string_new(NULL);

	for (size_t i = 0; i < IMAP_DECISIONS; i++)
		if (rights->allows[i])
			text_list_add(summary, "%s", imap_decision_names[i]);
	if (rights->may_move)
		text_list_add(summary, "move");
	if (summary->len == 0)
		g_string_append(summary, "nothing");
	return g_string_free(summary, FALSE);
}

void
imap_rights_set_user_flag(
    struct imap_rights *rights, const struct imap_user_flag *flag)
{
	struct imap_user_flag *earlier =
	    (struct imap_user_flag *)find_user_flag(rights, flag->name);

	if (earlier != NULL) {
		*earlier = *flag;
		return;
	}
	if (rights->user_flags == NULL)
		rights->user_flags = g_array_new(FALSE, FALSE, sizeof(*flag));
	g_array_append_vals(rights->user_flags, flag, 1);
}

void
imap_rights_clear(struct imap_rights *rights)
{
	g_clear_pointer(&rights->user_flags, g_array_unref);
	*rights = (struct imap_rights){ 0 };
}
