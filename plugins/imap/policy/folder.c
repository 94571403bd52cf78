#include "plugins/imap/policy/folder.h"

#include <string.h>

#include "plugins/imap/names.h"
#include "plugins/imap/policy/access.h"
#include "plugins/imap/policy/denials.h"
#include "plugins/imap/policy/labels.h"
#include "shared/plugin.h"
#include "shared/text.h"

static struct imap_folder *
adopt(struct call *call, const struct account *account,
    struct imap_folder *folder)
{
	folder->call = call;
	folder->account = account;
	return call_own(call, folder, (GDestroyNotify)imap_folder_free);
}

static json_object *
describe_rules(const struct imap_folder *folder)
{
	g_autoptr(GPtrArray) rules =
	    imap_matching_rules(imap_account(folder->account), folder);
	json_object *shown = json_object_new_array();

	for (size_t i = 0; i < rules->len; i++) {
		const struct imap_rule *rule = rules->pdata[i];
		json_object *item = value_append_object(shown);

		value_put_int(item, "index", (int64_t)rule->number);
		value_put_string(value_put_object(item, "rule"), rule->key,
		    rule->matcher->source);
		value_put_string(
		    item, "decision", rule->allows ? "allow" : "deny");
	}
	return shown;
}

static void
show_evidence(json_object *evidence, const struct imap_folder *folder)
{
	value_put_string(evidence, "name", folder->name);
	value_put_string(
	    evidence, "access", folder->accessible ? "allowed" : "denied");
	value_put_string(evidence, "kind", folder->kind);
	value_put(
	    evidence, "operations", imap_rights_describe(&folder->rights));
	value_put(evidence, "access_rules", describe_rules(folder));
}

static const char *
checked_name(struct call *call, const struct account *account, const char *name,
    const char *what, struct error *err)
{
	char *checked;

	if (name == NULL || name[0] == '\0')
		name = imap_account(account)->default_folder;
	if (name == NULL) {
		error_invalid(err,
		    "The argument %s is needed, since the account has no "
		    "default folder. imap:list_folders gives the names.",
		    what);
		return NULL;
	}
	checked = imap_line_argument(call, name, what, err);
	if (checked == NULL)
		return NULL;
	if (strlen(checked) > IMAP_MAX_FOLDER_BYTES) {
		error_invalid(err, "The argument %s is longer than %d bytes.",
		    what, IMAP_MAX_FOLDER_BYTES);
		return NULL;
	}
	imap_name_fix_inbox(checked);
	return checked;
}

struct imap_folder *
imap_folder_assess(struct call *call, const struct account *account,
    const char *name, const char *role, struct error *err)
{
	bool is_destination = g_strcmp0(role, "destination_folder") == 0;
	struct imap_folder *folder;

	name = checked_name(
	    call, account, name, is_destination ? role : "folder", err);
	if (name == NULL)
		return NULL;
	folder =
	    adopt(call, account, imap_judge(imap_account(account), name, NULL));
	if (role != NULL)
		call_note_string(call, role, name);
	if (role != NULL && call->evidence != NULL)
		show_evidence(value_put_object(call->evidence, role), folder);
	return folder;
}

bool
imap_gate_access(
    struct imap_folder *folder, const char *gate, struct error *err)
{
	const struct imap_rule *rule = folder->rule;
	struct call *call = folder->call;
	g_autofree char *reason = NULL;

	folder->gate = gate;
	if (folder->accessible)
		return true;
	reason = rule == NULL ?
	    g_strdup(folder->obstacle) :
	    g_strdup_printf("folder_access rule %zu, %s: %s", rule->number,
	        rule->key, rule->matcher->source);
	call_note_string(call, "rule", reason);
	if (call->verdict != NULL && call->operation->effect == EFFECT_READ)
		value_put(
		    call->verdict, "access_rules", describe_rules(folder));
	return error_denied(err, gate,
	    "Policy denies access to the folder \"%.200s\" (%s). "
	    "imap:list_folders with recursive: true shows the folders that you "
	    "may use.",
	    folder->name, reason);
}

struct imap_folder *
imap_folder_approve(struct call *call, const struct account *account,
    const char *name, const char *role, struct error *err)
{
	struct imap_folder *folder =
	    imap_folder_assess(call, account, name, role, err);

	if (folder == NULL || !imap_gate_access(folder, "folder_access", err))
		return NULL;
	return folder;
}

const char *
imap_blame(const struct imap_folder *folder, const char *decided_by)
{
	char *rule = decided_by != NULL ?
	    g_strconcat("folders.", decided_by, NULL) :
	    g_strdup("operation_defaults");

	call_note_string(folder->call, "rule", rule);
	return call_own(folder->call, rule, g_free);
}

bool
imap_gate(const struct imap_folder *folder, enum imap_decision decision,
    const char *gate, struct error *err)
{
	g_autofree char *allowed = NULL;

	if (folder->rights.allows[decision]) {
		folder->passed[decision] = gate;
		return true;
	}
	allowed = imap_rights_summary(&folder->rights);
	return error_denied(err, gate,
	    "Policy denies %s in the folder \"%.200s\" (set in %s). Allowed "
	    "there: %s.",
	    imap_decision_names[decision], folder->name,
	    imap_blame(folder, folder->rights.decided_by[decision]), allowed);
}

/* Changing these two on stored mail needs a decision as well. */
static const char *
proviso(const struct imap_rights *rights, const char *flag)
{
	if ((g_str_equal(flag, "SEEN") && !rights->allows[IMAP_MARK_READ]) ||
	    (g_str_equal(flag, "DELETED") && !rights->allows[IMAP_DELETE]))
		return " (only on a new message)";
	return "";
}

/* "SEEN, triaged" or "none", for g_free(). */
static char *
changeable_flags(const struct imap_rights *rights)
{
	static const char *const groups[] = { "system_flags", "user_flags" };
	g_autoptr(json_object) shown = imap_rights_describe(rights);
	GString *names = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
		value_each_member (value_get(shown, groups[i]), flag)
			if (g_str_equal(value_text(flag.val), "read_write"))
				text_list_add(names, "%s%s", flag.key,
				    proviso(rights, flag.key));
	if (names->len == 0)
		g_string_append(names, "none");
	return g_string_free(names, FALSE);
}

bool
imap_gate_flags(const struct imap_folder *folder, const char *const *flags,
    const char *gate, struct error *err)
{
	g_autofree char *allowed = NULL;

	while (*flags != NULL &&
	    imap_flag_mode(&folder->rights, *flags) == IMAP_READ_WRITE)
		flags++;
	if (*flags == NULL)
		return true;
	allowed = changeable_flags(&folder->rights);
	call_note_string(folder->call, "rule",
	    (*flags)[0] == '\\' ? "system_flags" : "user_flags");
	return error_denied(err, gate,
	    "Policy does not make the flag %.80s read_write in the folder "
	    "\"%.200s\". Flags that you may set there: %s.",
	    *flags, folder->name, allowed);
}

struct imap_folder *
imap_folder_argument(
    struct call *call, enum imap_decision decision, struct error *err)
{
	struct imap_folder *folder = imap_folder_approve(call, call->account,
	    value_string(call->args, "folder"), "folder", err);

	if (folder == NULL ||
	    !imap_gate(folder, decision, call->operation->name, err))
		return NULL;
	return folder;
}

struct imap_folder *
imap_folder_listed(struct call *call, const struct account *account,
    const struct imap_entry *entry)
{
	const struct imap_account *compiled = imap_account(account);
	g_autoptr(ImapFolder) folder = NULL;

	if (imap_denials_have(compiled->denials, entry))
		return NULL;
	folder = imap_judge(compiled, entry->name, entry);
	if (!folder->accessible) {
		imap_denials_add(compiled->denials, entry);
		return NULL;
	}
	folder->gate = "folder_access";
	return adopt(call, account, g_steal_pointer(&folder));
}

bool
imap_folder_confirm(struct imap_folder *folder, const struct imap_entry *entry,
    struct error *err)
{
	bool ok;

	g_assert(folder->gate != NULL);
	imap_judge_again(imap_account(folder->account), folder, entry);
	ok = imap_gate_access(folder, folder->gate, err);
	for (size_t i = 0; ok && i < IMAP_DECISIONS; i++)
		if (folder->passed[i] != NULL)
			ok = imap_gate(folder, i, folder->passed[i], err);
	if (!ok)
		folder->selectable = false;
	return ok;
}

GPtrArray *
imap_folders_of_kind(const struct account *account, const char *kind)
{
	return imap_labels_of_kind(imap_account(account)->labels, kind);
}
