/*
 * The sent copy, which goes through the IMAP account of the same name. Its
 * progress is a report: {status, account, folder, reason, error_type, quota}.
 */
#pragma once

#include "shared/call.h"

struct sent_copy {
	json_object *report;
	struct imap_folder *folder; /* NULL if there is nothing to append to */
};

/*
 * Finds the folder and applies IMAP policy, with no network. The status is then
 * resolved, disabled, provider, skipped or, if policy refuses, failed. The call
 * owns the result.
 */
struct sent_copy *sent_copy_plan(struct call *call);

/* Makes the status failed unless the IMAP server shows the planned folder. */
void sent_copy_probe(struct call *call, struct sent_copy *copy);

/* Fails if policy requires a copy that is already ruled out. */
bool sent_copy_preflight(
    struct call *call, const struct sent_copy *copy, struct error *err);

/* What to record before appending, in case that is the last word. */
void sent_copy_begin(struct sent_copy *copy);
/* Makes the status saved, failed or unknown. */
void sent_copy_save(
    struct call *call, struct sent_copy *copy, int fd, uint64_t size);

bool sent_copy_has_status(json_object *report, const char *status);

/* A new report, with as much as this caller may know. */
json_object *sent_copy_show(const struct call *call, json_object *report);
