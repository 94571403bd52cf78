/* Where the plugin keeps its records and files, and how it names them. */
#pragma once

#include "shared/deployment.h"
#include "shared/store.h"

#define SMTP_TABLE "smtp"

/*
 * A digest of the account's login and two more strings, either of which may be
 * NULL, for g_free(). What callers choose never becomes a key or a path itself.
 */
char *smtp_record_name(
    const struct account *account, const char *first, const char *second);

/* Restates a failure of the store as the plugin's own. Returns false. */
bool smtp_store_failed(struct error *err);
