#include "plugins/imap/starter.h"

#include "plugins/mail/providers.h"

#define RULES_INTRO \
	"# Which folders the agent may use at all. The last rule that " \
	"matches\n" \
	"# decides. A rule is allow_ or deny_ with exact, glob, regex or " \
	"kind.\n" \
	"# `arbiter-server config check --live` shows the effect on each " \
	"folder.\n" \
	"folder_access:\n" \
	"  rules:\n"

/* This and RIGHTS each take the names of the sent and the drafts folder. */
#define CLOSED_RULES \
	RULES_INTRO \
	"    - deny_glob: \"*\"\n" \
	"    - allow_exact: INBOX\n" \
	"    - allow_exact: %s\n" \
	"    - allow_exact: %s\n" \
	"    # - allow_kind: TRASH\n"

#define OPEN_RULES \
	RULES_INTRO \
	"    - allow_glob: \"*\"\n" \
	"    # This would also hide the folders below Private.\n" \
	"    # - deny_exact: Private\n"

#define RIGHTS \
	"\n" \
	"# What it may do in those folders: allow or deny.\n" \
	"operation_defaults:\n" \
	"  # search goes with read, unless you set it too.\n" \
	"  read: allow\n" \
	"  # true, false, or such as {allowed: true, to_kind: ARCHIVE}.\n" \
	"  move: false\n" \
	"  # Also needs SEEN: read_write below.\n" \
	"  mark_read: deny\n" \
	"  # Covers both moving to the trash and destroying for good.\n" \
	"  delete: deny\n" \
	"  folder_append: deny\n" \
	"  # hidden, read_only or read_write.\n" \
	"  system_flags:\n" \
	"    SEEN: read_only\n" \
	"    FLAGGED: read_only\n" \
	"    ANSWERED: read_only\n" \
	"    DELETED: read_only\n" \
	"    DRAFT: read_only\n" \
	"  # Keywords are hidden unless named, as in {triaged: read_write}.\n" \
	"  user_flags: {}\n" \
	"\n" \
	"# Exceptions, applied in order. These let it file sent mail and " \
	"drafts.\n" \
	"folders:\n" \
	"  %s:\n" \
	"    folder_append: allow\n" \
	"    system_flags:\n" \
	"      SEEN: read_write\n" \
	"  %s:\n" \
	"    folder_append: allow\n" \
	"    system_flags:\n" \
	"      SEEN: read_write\n" \
	"      DRAFT: read_write\n" \
	"\n" \
	"# Whether it may see how full the mailbox is, and change the " \
	"limits.\n" \
	"quota:\n" \
	"  read: allow\n" \
	"  set: deny\n" \
	"\n" \
	"# The most messages that one call may move, delete or flag.\n" \
	"max_batch: 200\n"

const struct policy_variant imap_variants[] = {
	{ "default-closed",
	    "Only the inbox, sent mail and drafts; nothing is moved or "
	    "deleted.",
	    NULL },
	{ "default-open",
	    "Every folder can be read; nothing is moved or deleted.", NULL },
	{ 0 },
};

/* A provider's folder name as YAML: a leading [ would start a list. */
static char *
scalar(const char *name)
{
	return g_strdup_printf(name[0] == '[' ? "\"%s\"" : "%s", name);
}

char *
imap_starter_policy(const struct policy_variant *variant,
    const struct starter *starter, struct error *err)
{
	const struct provider *provider = provider_find(starter->provider, err);
	g_autofree char *sent = NULL;
	g_autofree char *drafts = NULL;

	if (provider == NULL)
		return NULL;
	sent = scalar(provider->sent);
	drafts = scalar(provider->drafts);
	if (variant != &imap_variants[0])
		return g_strdup_printf(OPEN_RULES RIGHTS, sent, drafts);
	return g_strdup_printf(CLOSED_RULES RIGHTS, sent, drafts, sent, drafts);
}

static void
write_folder(
    GString *yaml, const char *name, const char *kind, const char *description)
{
	g_autofree char *key = name != NULL ? scalar(name) : NULL;

	if (key != NULL)
		g_string_append_printf(yaml,
		    "  %s:\n    description: %s\n    kind: %s\n", key,
		    description, kind);
}

char *
imap_starter_account(const struct starter *starter, struct error *err)
{
	const struct provider *provider = provider_find(starter->provider, err);
	GString *yaml;

	if (provider == NULL)
		return NULL;
	yaml = g_string_new(
	    "# Agents see these two. Say what the mailbox is for, and how to "
	    "use it.\n"
	    "description: IMAP account for (${.username})\n"
	    "guidance: \"\"\n");
	g_string_append_printf(yaml, "policy: %s\n\n", starter->policy);
	provider_write_connection(yaml, provider, &provider->imap, starter);
	g_string_append(yaml,
	    "\n# Used when a call names no folder.\n"
	    "default_folder: INBOX\n"
	    "# This describes folders; only the policy grants access. Kinds: "
	    "INBOX, ALL,\n"
	    "# ARCHIVE, DRAFTS, FLAGGED, JUNK, SENT and TRASH, which deleting "
	    "needs.\n"
	    "folders:\n");
	write_folder(yaml, "INBOX", "INBOX", "Incoming mail");
	write_folder(yaml, provider->sent, "SENT", "Mail that was sent");
	write_folder(yaml, provider->drafts, "DRAFTS", "Mail not yet sent");
	write_folder(yaml, provider->trash, "TRASH", "Deleted mail");
	write_folder(yaml, provider->junk, "JUNK", "Suspected spam");
	write_folder(yaml, provider->archive, "ARCHIVE", "Mail put away");
	write_folder(yaml, provider->views, "ALL", "Mail of other folders");
	return g_string_free(yaml, FALSE);
}
