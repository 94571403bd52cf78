#include "plugins/smtp/session.h"

#include "plugins/smtp/login.h"

bool
smtp_write(
    struct smtp_session *session, struct error *err, const char *format, ...)
{
	g_autoptr(GString) line = g_string_new(NULL);
	va_list arguments;

	va_start(arguments, format);
	g_string_append_vprintf(line, format, arguments);
	va_end(arguments);
	g_string_append(line, "\r\n");
	return link_write(session->link, line->str, line->len, err);
}

static bool
out_of_step(struct smtp_session *session, struct error *err)
{
	link_break(session->link);
	return error_set(err, ERROR_PLUGIN, "protocol_failed",
	    "The SMTP server's reply was malformed, too long or out of place.");
}

bool
smtp_read(struct smtp_session *session, struct error *err)
{
	GString *reply = session->reply;
	enum smtp_line kind = SMTP_LINE_MORE;

	session->code = 0;
	g_string_truncate(reply, 0);
	while (kind == SMTP_LINE_MORE) {
		size_t start = reply->len;

		if (!link_read_line(session->link, reply,
		        SMTP_MAX_REPLY_BYTES - start, err))
			return false;
		kind = smtp_parse_line(
		    reply->str + start, reply->len - start, &session->code);
	}
	if (session->code == 421)
		link_break(session->link);
	return kind == SMTP_LINE_LAST || out_of_step(session, err);
}

const char *
smtp_known_cause(const struct smtp_session *session)
{
	if (smtp_reply_is_over_quota(session->reply->str))
		return " because a mailbox is over its quota";
	if (session->code == SMTP_LOGIN_NEEDED)
		return " for want of a login or of TLS (the operator should "
		       "check authenticate and tls)";
	return "";
}

bool
smtp_refused(struct smtp_session *session, const char *what, struct error *err)
{
	bool temporary = session->code < 500;

	if (session->code < 400)
		return out_of_step(session, err);
	error_set(err, ERROR_UPSTREAM_REJECTED, "submission_rejected",
	    "The SMTP server refused %s%s (%d)%s. Nothing was sent.", what,
	    temporary ? " for now" : "", session->code,
	    smtp_known_cause(session));
	error_detail(err, "smtp_code", json_object_new_int(session->code));
	return error_retry(
	    err, temporary ? TRANSIENT_YES : TRANSIENT_NO, REPLAY_SAFE);
}

bool
smtp_lacks(const char *what, struct error *err)
{
	error_set(err, ERROR_PLUGIN, "unsupported_capability",
	    "The SMTP server does not offer %s.", what);
	return error_retry(err, TRANSIENT_NO, REPLAY_SAFE);
}

static bool
say_hello(struct smtp_session *session, const char *verb, struct error *err)
{
	return smtp_write(session, err, "%s " LINK_EHLO_NAME, verb) &&
	    smtp_read(session, err);
}

static bool
greet(struct smtp_session *session, struct error *err)
{
	if (!smtp_read(session, err))
		return false;
	if (session->code >= 400)
		return link_turned_away(session->link, err);
	if (!smtp_is_positive(session))
		return out_of_step(session, err);
	if (!say_hello(session, "EHLO", err) ||
	    (session->code >= 500 && !say_hello(session, "HELO", err)))
		return false;
	if (session->code == 421)
		return link_turned_away(session->link, err);
	return smtp_is_positive(session) ||
	    smtp_refused(session, "our greeting", err);
}

static void
session_close(void *data)
{
	struct smtp_session *session = data;

	g_string_free(session->reply, TRUE);
	g_free(session);
}

static void *
session_open(struct link *link, const struct endpoint *endpoint,
    gint64 deadline, struct error *err)
{
	struct smtp_session *session = g_new0(struct smtp_session, 1);

	session->link = link;
	session->reply = g_string_new(link_hello(link));
	if (link_hello(link) != NULL || greet(session, err)) {
		session->extensions =
		    smtp_parse_extensions(session->reply->str);
		if (smtp_log_in(session, endpoint, deadline, err))
			return session;
	}
	session_close(session);
	return NULL;
}

static const struct pool_protocol smtp_protocol = {
	.idle_seconds = SMTP_IDLE_SECONDS,
	.farewell = "QUIT\r\n",
	.open = session_open,
	.close = session_close,
};

struct mail_connection *
smtp_borrow(const struct endpoint *endpoint, gint64 deadline, struct error *err)
{
	return pool_borrow(&smtp_protocol, endpoint, deadline, err);
}
