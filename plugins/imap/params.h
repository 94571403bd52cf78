/* What several operations share: arguments, and the start of a result. */
#pragma once

#include "plugins/imap/names.h"
#include "plugins/imap/policy/folder.h"
#include "shared/plugin.h"

#define IMAP_FOLDER_PARAM \
	{ \
		.name = "folder", .type = FIELD_STRING, \
		.summary = "The folder's full name. Leave out for the " \
		           "account's default folder." \
	}

#define IMAP_MESSAGE_ID_PARAM \
	{ \
		.name = "message_id", .type = FIELD_STRING, .required = true, \
		.summary = "The message's id in that folder, from a list." \
	}

#define IMAP_UIDVALIDITY_PARAM \
	{ \
		.name = "uidvalidity", .type = FIELD_INT, \
		FIELD_RANGE(1, UINT32_MAX), \
		.summary = "The uidvalidity that came with the id; the call " \
		           "fails if the folder was renumbered since." \
	}

/* A member that every result of the operation has. */
#define IMAP_RESULT(member, of_type) \
	{ \
		.name = (member), .type = (of_type), .required = true \
	}

/* what is the argument's name, for the error. */
bool imap_uid_parse(
    const char *text, const char *what, uint32_t *uid, struct error *err);

/* A new JSON string. */
json_object *imap_uid_value(uint32_t uid);

/* A new result holding "account" and, unless it is NULL, "folder". */
json_object *imap_result_new(
    const struct call *call, const struct imap_folder *folder);

/* A new result holding "ok" and "account", for a write. */
json_object *imap_success_new(const struct call *call);

/* Reports message_not_found. Returns false. */
bool imap_message_not_found(
    const struct imap_folder *folder, uint32_t uid, struct error *err);

/* Whether the decision is allow anywhere, for an operation's usable(). */
bool imap_ever_allows(
    const struct account *account, enum imap_decision decision);
