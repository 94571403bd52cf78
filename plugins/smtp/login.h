/* SMTP AUTH. */
#pragma once

#include "plugins/smtp/session.h"

/* Whether logging in needs "username" or "password", and that key is empty. */
bool smtp_misses_credential(const struct account *account, const char *key);

/* Does nothing unless the account has authenticate or oauth2. */
bool smtp_log_in(struct smtp_session *session, const struct endpoint *endpoint,
    gint64 deadline, struct error *err);
