/* The operation send_email. */
#pragma once

#include "shared/plugin.h"

extern const struct operation smtp_send_email_operation;
