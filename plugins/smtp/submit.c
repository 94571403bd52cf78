#include "plugins/smtp/submit.h"

#include <inttypes.h>
#include <string.h>

#include "plugins/smtp/account.h"
#include "plugins/smtp/session.h"
#include "shared/store.h"

/* Commands in flight. Many more could fill both ends' buffers, and stall. */
#define PIPELINE_DEPTH 128
#define GO_AHEAD 354

/* Its commands are MAIL, a RCPT for each recipient, and DATA. */
struct transaction {
	const struct smtp_account *account;
	const struct submission *submission;
	const GPtrArray *recipients;
	struct smtp_session *session;
	unsigned written;
	unsigned answered;
	bool mid_line; /* in the message */
	bool dot_sent;
};

bool
smtp_error_counts(struct error *err, size_t accepted, size_t rejected)
{
	error_detail(err, "accepted_count", json_object_new_uint64(accepted));
	return error_detail(
	    err, "rejected_count", json_object_new_uint64(rejected));
}

bool
smtp_error_step(struct error *err, const char *step, const char *state)
{
	if (value_get(err->details, "steps") == NULL)
		error_detail(err, "steps", json_object_new_object());
	value_put_string(value_get(err->details, "steps"), step, state);
	return false;
}

static bool
write_mail(struct transaction *mail, struct error *err)
{
	const struct composed *message = mail->submission->message;
	char size[32] = "";

	if (mail->session->extensions.takes_size)
		g_snprintf(size, sizeof(size), " SIZE=%" PRIu64, message->size);
	return smtp_write(mail->session, err, "MAIL FROM:<%s>%s%s",
	    mail->account->from->mailbox, size,
	    message->eight_bit ? " BODY=8BITMIME" : "");
}

static bool
write_command(struct transaction *mail, struct error *err)
{
	unsigned index = mail->written++;
	const struct address *recipient;

	if (index == 0)
		return write_mail(mail, err);
	if (index > mail->recipients->len)
		return smtp_write(mail->session, err, "DATA");
	recipient = mail->recipients->pdata[index - 1];
	return smtp_write(
	    mail->session, err, "RCPT TO:<%s>", recipient->mailbox);
}

/* Writes as far ahead as the server allows, and reads the next reply. */
static bool
advance(struct transaction *mail, struct error *err)
{
	unsigned depth =
	    mail->session->extensions.pipelining ? PIPELINE_DEPTH : 1;
	unsigned until = MIN(mail->answered + depth, mail->recipients->len + 2);

	while (mail->written < until)
		if (!write_command(mail, err))
			return false;
	if (!smtp_read(mail->session, err))
		return false;
	mail->answered++;
	return true;
}

/*
 * Ends a transaction that was refused, so that the connection can be kept. Once
 * the server waits for a message, only closing abandons it.
 */
static void
abandon(struct transaction *mail)
{
	struct smtp_session *session = mail->session;
	g_auto(Error) ignored = { 0 };

	for (; mail->answered < mail->written; mail->answered++)
		if (!smtp_read(session, &ignored))
			return;
	if (session->code == GO_AHEAD ||
	    !smtp_write(session, &ignored, "RSET") ||
	    !smtp_read(session, &ignored) || !smtp_is_positive(session))
		link_break(session->link);
}

static bool
refused(struct transaction *mail, const char *what, struct error *err)
{
	smtp_refused(mail->session, what, err);
	if (!link_is_broken(mail->session->link))
		abandon(mail);
	return false;
}

static bool
server_can_take(struct transaction *mail, struct error *err)
{
	const struct smtp_extensions *offered = &mail->session->extensions;
	const struct composed *message = mail->submission->message;

	if (message->eight_bit && !offered->eight_bit)
		return smtp_lacks(
		    "8BITMIME, which an enclosed message needs", err);
	if (offered->max_size == 0 || message->size <= offered->max_size)
		return true;
	error_set(err, ERROR_UPSTREAM_REJECTED, "submission_rejected",
	    "The message has %" PRIu64 " bytes, and the SMTP server takes at "
	    "most %" PRIu64 ". Nothing was sent.",
	    message->size, offered->max_size);
	/* The code that RFC 1870 has the server give. */
	error_detail(err, "smtp_code", json_object_new_int(552));
	return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

static bool
name_sender(struct transaction *mail, struct error *err)
{
	struct smtp_session *session = mail->session;
	bool kept = session->used;

	session->used = true;
	mail->written = mail->answered = 0;
	/* Words that answer nothing would be taken for the next reply. */
	if (link_has_unread(session->link))
		return link_turned_away(session->link, err);
	if (!server_can_take(mail, err) || !advance(mail, err))
		return false;
	if (smtp_is_positive(session))
		return true;
	if (!kept)
		return refused(mail, "the sender", err);
	/*
	 * The server has tired of a kept connection, or its login has lapsed; a
	 * new one will do. DATA may be on its way, but none of the message is.
	 */
	if (link_is_broken(session->link) || session->code == SMTP_LOGIN_NEEDED)
		return link_turned_away(session->link, err);
	/* It may have had its share of mail. */
	link_break(session->link);
	return refused(mail, "the sender", err);
}

static bool
name_recipients(struct transaction *mail, struct error *err)
{
	struct smtp_session *session = mail->session;
	json_object *refusals = mail->submission->refused;

	for (unsigned i = 0; i < mail->recipients->len; i++) {
		const struct address *recipient = mail->recipients->pdata[i];

		if (!advance(mail, err))
			return false;
		if (smtp_is_positive(session))
			continue;
		if (session->code < 400 || link_is_broken(session->link))
			return refused(mail, "the recipients", err);
		value_append_string(refusals, recipient->mailbox);
	}
	if (value_count(refusals) < mail->recipients->len)
		return true;
	error_set(err, ERROR_UPSTREAM_REJECTED, "recipients_rejected",
	    "The SMTP server refused every recipient, the last with %d%s. "
	    "Nothing was sent.",
	    session->code, smtp_known_cause(session));
	smtp_error_counts(err, 0, mail->recipients->len);
	smtp_error_step(err, "smtp_submission", "failed");
	abandon(mail);
	return error_retry(err, TRANSIENT_UNKNOWN, REPLAY_SAFE);
}

/* Doubles each dot that starts a line. */
static bool
write_piece(void *context, const char *bytes, size_t length, struct error *err)
{
	struct transaction *mail = context;
	struct link *link = mail->session->link;

	while (length > 0) {
		const char *next = memmem(bytes, length, "\n.", 2);
		size_t run = next != NULL ? (size_t)(next - bytes) + 1 : length;

		if (!mail->mid_line && *bytes == '.' &&
		    !link_write(link, ".", 1, err))
			return false;
		if (!link_write(link, bytes, run, err))
			return false;
		mail->mid_line = bytes[run - 1] != '\n';
		bytes += run;
		length -= run;
	}
	return true;
}

/*
 * A server may refuse a message before its end, and then hang up. If it has not
 * spoken, *err stays as it is.
 */
static bool
interrupted(struct smtp_session *session, struct error *err)
{
	g_auto(Error) ignored = { 0 };

	if (link_has_unread(session->link) && smtp_read(session, &ignored))
		smtp_refused(session, "the message", err);
	return false;
}

/* All but the final dot, without which the server discards it. */
static bool
write_message(struct transaction *mail, struct error *err)
{
	const struct submission *submission = mail->submission;
	struct link *link = mail->session->link;

	if (!store_read_file(submission->message->fd, submission->message->size,
	        write_piece, mail, err) ||
	    !link_flush(link, err))
		return interrupted(mail->session, err);
	if (!link_is_alive(link) || link_has_unread(link)) {
		link_turned_away(link, err);
		return interrupted(mail->session, err);
	}
	return submission->before_final_dot == NULL ||
	    submission->before_final_dot(submission->context, err);
}

static bool
send_message(struct transaction *mail, struct error *err)
{
	struct smtp_session *session = mail->session;
	gint64 patience = SMTP_FINAL_REPLY_SECONDS * G_TIME_SPAN_SECOND;

	if (!advance(mail, err))
		return false;
	if (session->code != GO_AHEAD)
		return refused(mail, "the message", err);
	if (!write_message(mail, err)) {
		link_break(session->link);
		return false;
	}
	mail->dot_sent = true;
	link_set_patience(
	    session->link, patience, g_get_monotonic_time() + patience);
	if (!smtp_write(session, err, ".") || !smtp_read(session, err))
		return false;
	return smtp_is_positive(session) ||
	    smtp_refused(session, "the message", err);
}

static bool
transact(struct transaction *mail, struct mail_connection *connection,
    struct error *err)
{
	for (;;) {
		mail->session = connection->session;
		if (name_sender(mail, err))
			break;
		if (!pool_replace_dead(connection, err))
			return false;
	}
	return name_recipients(mail, err) && send_message(mail, err);
}

bool
smtp_submit(
    struct call *call, const struct submission *submission, struct error *err)
{
	struct transaction mail = {
		.account = smtp_account(call->account),
		.submission = submission,
		.recipients = submission->recipients->distinct,
	};
	g_autoptr(MailConnection) connection =
	    smtp_borrow(mail.account->endpoint, call->deadline, err);

	if (connection != NULL && transact(&mail, connection, err))
		return true;
	if (!mail.dot_sent)
		err->replay = REPLAY_SAFE;
	else if (err->replay != REPLAY_SAFE)
		error_append(err,
		    "The message may have been sent, so find out before "
		    "sending it again.");
	return false;
}
