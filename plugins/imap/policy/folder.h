/*
 * Folders as policy judges them, and the gates on them. Nothing here uses the
 * network. Only an accessible folder can be named in a command.
 */
#pragma once

#include "plugins/imap/policy/rights.h"
#include "plugins/imap/wire/list.h"
#include "shared/call.h"

#define IMAP_MAX_FOLDER_BYTES 1024

struct imap_rule;

/* The call owns it. */
struct imap_folder {
	struct call *call;
	const struct account *account;
	char *name; /* UTF-8, with INBOX in upper case */
	const char *kind; /* "SENT" and so on, or NULL */
	char *description;
	struct imap_rights rights;

	bool accessible;
	const struct imap_rule *rule; /* that decided; NULL if .obstacle did */
	const char *obstacle;
	const char *gate; /* the name under which access was granted */
	const char **passed; /* the same, or NULL, for each imap_decision */

	/* These are known once the server's LIST has been consulted. */
	char *wire_name;
	char separator; /* 0 if there is no hierarchy */
	bool selectable;
	bool in_marked_trash;
};

/*
 * Checks a caller's folder name, where NULL or "" means the default folder,
 * and applies the gate folder_access. Unless role is NULL, it is the name,
 * such as "folder", under which the audit log and a dry run show the folder.
 */
struct imap_folder *imap_folder_approve(struct call *call,
    const struct account *account, const char *name, const char *role,
    struct error *err);

/* Its two halves, for operations with two folders. */
struct imap_folder *imap_folder_assess(struct call *call,
    const struct account *account, const char *name, const char *role,
    struct error *err);
bool imap_gate_access(
    struct imap_folder *folder, const char *gate, struct error *err);

/* Refuses, at the gate of this name, unless the decision is allow. */
bool imap_gate(const struct imap_folder *folder, enum imap_decision decision,
    const char *gate, struct error *err);

/* Each flag, spelt as on the wire, must be read_write. NULL ends them. */
bool imap_gate_flags(const struct imap_folder *folder, const char *const *flags,
    const char *gate, struct error *err);

/* Names a rights' .decided_by, for a refusal and the audit log. */
const char *imap_blame(
    const struct imap_folder *folder, const char *decided_by);

/*
 * What most operations start with: approves the argument "folder", then
 * applies the gate that has the operation's name.
 */
struct imap_folder *imap_folder_argument(
    struct call *call, enum imap_decision decision, struct error *err);

/* A folder of the server's, or NULL if it is not accessible. */
struct imap_folder *imap_folder_listed(struct call *call,
    const struct account *account, const struct imap_entry *entry);

/* Takes in what LIST says of the folder, and applies its gates again. */
bool imap_folder_confirm(struct imap_folder *folder,
    const struct imap_entry *entry, struct error *err);

/*
 * The names of this kind among the account's folder keys that are not
 * patterns, in order of name. The array is new; its strings are borrowed.
 */
GPtrArray *imap_folders_of_kind(
    const struct account *account, const char *kind);
