/* Hands one composed message to the SMTP server. */
#pragma once

#include "plugins/mail/compose/letter.h"
#include "plugins/smtp/recipients.h"

/* How long the server may take over the message: giving up risks a double. */
#define SMTP_FINAL_REPLY_SECONDS 600

struct submission {
	const struct approved_recipients *recipients;
	const struct composed *message;

	/*
	 * Optional. Runs at the last moment at which the message has certainly
	 * not been sent. If it fails, the message never is.
	 */
	bool (*before_final_dot)(void *context, struct error *err);
	void *context;

	/* The caller's array, which gets the addresses that were refused. */
	json_object *refused;
};

/*
 * True if the server took the message, for some recipients at least. Otherwise
 * replay is safe exactly when the message was certainly not sent.
 */
bool smtp_submit(
    struct call *call, const struct submission *submission, struct error *err);

/* Adds accepted_count and rejected_count to the details. Returns false. */
bool smtp_error_counts(struct error *err, size_t accepted, size_t rejected);
/* Sets one step in details.steps. Returns false. */
bool smtp_error_step(struct error *err, const char *step, const char *state);
