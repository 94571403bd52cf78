/* What an IMAP policy's file may hold. */
#include "plugins/imap/policy/labels.h"
#include "plugins/imap/policy/policy.h"

static const char *const decisions[] = { "allow", "deny", NULL };

#define TEXT .type = FIELD_STRING
#define KIND .type = FIELD_ENUM, .choices = imap_kinds
#define DECISION .type = FIELD_ENUM, .choices = decisions
#define FLAG_MODE .type = FIELD_ENUM, .choices = imap_flag_mode_names
#define ALLOW .fallback = "\"allow\""
#define DENY .fallback = "\"deny\""
#define READ_ONLY .fallback = "\"read_only\""
#define INHERITED .nullable = true, .inherits = true

static const struct field rule_fields[] = {
	{ .name = "allow_exact", TEXT, .nullable = true },
	{ .name = "deny_exact", TEXT, .nullable = true },
	{ .name = "allow_glob", TEXT, .nullable = true },
	{ .name = "deny_glob", TEXT, .nullable = true },
	{ .name = "allow_regex", TEXT, .nullable = true },
	{ .name = "deny_regex", TEXT, .nullable = true },
	{ .name = "allow_kind", KIND, .nullable = true },
	{ .name = "deny_kind", KIND, .nullable = true },
	{ 0 },
};

static const struct field rule = { .type = FIELD_RECORD,
	.fields = rule_fields };
static const struct field kind = { KIND };
static const struct field flag_mode = { FLAG_MODE };

static const struct field access_fields[] = {
	{ .name = "rules", .type = FIELD_LIST, .item = &rule },
	{ 0 },
};

static const struct field texts[] = {
	{ .name = "a string", TEXT },
	{ .name = "a list of strings", FIELD_STRING_LIST },
	{ 0 },
};

static const struct field kinds[] = {
	{ .name = "a kind", KIND },
	{ .name = "a list of kinds", .type = FIELD_LIST, .item = &kind },
	{ 0 },
};

#define SELECTOR .type = FIELD_EITHER, .nullable = true

static const struct field move_fields[] = {
	{ .name = "allowed", .type = FIELD_BOOL, .fallback = "false" },
	{ .name = "to_exact", SELECTOR, .fields = texts },
	{ .name = "to_glob", SELECTOR, .fields = texts },
	{ .name = "to_regex", SELECTOR, .fields = texts },
	{ .name = "to_kind", SELECTOR, .fields = kinds },
	{ 0 },
};

static const struct field move_forms[] = {
	{ .name = "true or false", .type = FIELD_BOOL },
	{ .name = "a mapping", .type = FIELD_RECORD, .fields = move_fields },
	{ 0 },
};

static const struct field default_flags[] = {
	{ .name = "SEEN", FLAG_MODE, READ_ONLY },
	{ .name = "FLAGGED", FLAG_MODE, READ_ONLY },
	{ .name = "ANSWERED", FLAG_MODE, READ_ONLY },
	{ .name = "DELETED", FLAG_MODE, READ_ONLY },
	{ .name = "DRAFT", FLAG_MODE, READ_ONLY },
	{ 0 },
};

static const struct field default_fields[] = {
	{ .name = "read", DECISION, ALLOW },
	/* Searching would tell what reading may not. */
	{ .name = "search", DECISION, .fallback = "\"${.read}\"" },
	{ .name = "move",
	    .type = FIELD_EITHER,
	    .fields = move_forms,
	    .fallback = "false" },
	{ .name = "mark_read", DECISION, DENY },
	{ .name = "delete", DECISION, DENY },
	{ .name = "folder_append", DECISION, DENY },
	{ .name = "system_flags",
	    .type = FIELD_RECORD,
	    .fields = default_flags },
	{ .name = "user_flags", .type = FIELD_MAP, .item = &flag_mode },
	{ 0 },
};

static const struct field override_flags[] = {
	{ .name = "SEEN", FLAG_MODE, INHERITED },
	{ .name = "FLAGGED", FLAG_MODE, INHERITED },
	{ .name = "ANSWERED", FLAG_MODE, INHERITED },
	{ .name = "DELETED", FLAG_MODE, INHERITED },
	{ .name = "DRAFT", FLAG_MODE, INHERITED },
	{ 0 },
};

static const struct field override_fields[] = {
	{ .name = "read", DECISION, INHERITED },
	{ .name = "search", DECISION, INHERITED },
	{ .name = "move",
	    .type = FIELD_EITHER,
	    .fields = move_forms,
	    INHERITED },
	{ .name = "mark_read", DECISION, INHERITED },
	{ .name = "delete", DECISION, INHERITED },
	{ .name = "folder_append", DECISION, INHERITED },
	{ .name = "system_flags",
	    .type = FIELD_RECORD,
	    .fields = override_flags,
	    INHERITED },
	{ .name = "user_flags",
	    .type = FIELD_MAP,
	    .item = &flag_mode,
	    INHERITED },
	{ 0 },
};

static const struct field override = { .type = FIELD_RECORD,
	.fields = override_fields };

static const struct field quota_fields[] = {
	{ .name = "read", DECISION, ALLOW },
	{ .name = "set", DECISION, DENY },
	{ .name = "extra_roots", FIELD_STRING_LIST },
	{ 0 },
};

const struct field imap_policy_schema[] = {
	{ .name = "folder_access",
	    .type = FIELD_RECORD,
	    .fields = access_fields },
	{ .name = "operation_defaults",
	    .type = FIELD_RECORD,
	    .fields = default_fields },
	{ .name = "folders", .type = FIELD_MAP, .item = &override },
	{ .name = "quota", .type = FIELD_RECORD, .fields = quota_fields },
	{ .name = "max_batch",
	    .type = FIELD_INT,
	    .fallback = "200",
	    FIELD_RANGE(1, IMAP_MAX_BATCH) },
	{ 0 },
};
