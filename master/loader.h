/*
 * Reads the configuration and the certificate in a short-lived process. The
 * master, and so each worker forked from it, never holds a value of the env
 * file that no active account uses, and outlives a crash in the reading.
 */
#pragma once

#include "master/config/load.h"
#include "worker/edition.h"

/*
 * Returns a file for edition_import(), or -1 after adding a failure. served is
 * NULL except on a reload. The findings keep only their severity and message.
 */
int loader_run(const struct config_source *source, struct edition *served,
    struct findings *findings);
