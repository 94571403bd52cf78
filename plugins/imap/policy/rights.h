/* What policy lets a caller do in one folder. */
#pragma once

#include "shared/value.h"

enum imap_decision {
	IMAP_READ,
	IMAP_SEARCH,
	IMAP_MARK_READ,
	IMAP_DELETE,
	IMAP_FOLDER_APPEND,
	IMAP_DECISIONS,
};

enum imap_flag_mode {
	IMAP_HIDDEN,
	IMAP_READ_ONLY,
	IMAP_READ_WRITE,
};

/* What an access rule or a move's selector compares. */
enum imap_test {
	IMAP_EXACT,
	IMAP_GLOB,
	IMAP_REGEX,
	IMAP_KIND,
	IMAP_TESTS,
};

#define IMAP_SYSTEM_FLAGS 5

/* As the configuration spells them; each ends with NULL. */
extern const char *const imap_decision_names[];
extern const char *const imap_flag_mode_names[];
extern const char *const imap_system_flag_names[];
extern const char *const imap_selector_names[];

/* It borrows from the policy, except for the array user_flags itself. */
struct imap_rights {
	bool allows[IMAP_DECISIONS];
	/* The keys of "folders" that decided; NULL for the defaults. */
	const char *decided_by[IMAP_DECISIONS];
	const char *move_decided_by;
	bool may_move;
	bool moves_anywhere;
	const GPtrArray *move_to[IMAP_TESTS]; /* of matchers; may be NULL */
	/* Those of them that were written where read was denied, or later. */
	const GPtrArray *release_to[IMAP_TESTS];
	enum imap_flag_mode system_flags[IMAP_SYSTEM_FLAGS];
	GArray *user_flags; /* of struct imap_user_flag; NULL if none */
};

struct imap_user_flag {
	const char *name;
	enum imap_flag_mode mode;
};

/* flag is spelt as on the wire, in any case: "\\Seen", "triaged". */
enum imap_flag_mode imap_flag_mode(
    const struct imap_rights *rights, const char *flag);

/* The name to report for a flag from the server, borrowed; NULL if hidden. */
const char *imap_flag_shown(const struct imap_rights *rights, const char *flag);

/*
 * A caller's flag as the wire spells it, borrowed; NULL if it is neither a
 * system flag nor a keyword.
 */
const char *imap_flag_parse(const char *text);
/* Whether text is a letter or digit, then more of them and of "._-". */
bool imap_is_word(const char *text);
/* Whether it is such a word, and no system flag's name. */
bool imap_is_keyword(const char *text);

/* Whether one of .move_to or .release_to matches this folder. */
bool imap_move_selects(
    const GPtrArray *const selectors[], const char *name, const char *kind);

/* A new object, as callers see it. */
json_object *imap_rights_describe(const struct imap_rights *rights);
/* "read, search" or "nothing", for g_free(). */
char *imap_rights_summary(const struct imap_rights *rights);

/* Replaces a keyword of the same name, in any case. */
void imap_rights_set_user_flag(
    struct imap_rights *rights, const struct imap_user_flag *flag);
void imap_rights_clear(struct imap_rights *rights);
