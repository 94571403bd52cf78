/* Takes the Bcc and Resent-Bcc fields out of a message's own header. */
#pragma once

#include "plugins/mail/stored.h"

/* As stored->stream() for the whole message, less those fields. */
bool bcc_stream_without(const struct stored_mail *stored,
    struct mailbox_message *message, const struct mailbox_sink *sink,
    struct error *err);
