/* The rules of the server's own settings, on the resolved "arbiter" tree. */
#pragma once

#include "shared/deployment.h"

/* Makes paths absolute, and works out defaults that depend on the machine. */
void settings_complete(json_object *settings);
/* The part of that which concerns these two records. */
void settings_complete_paths(json_object *storage, json_object *audit);

/*
 * Checks what the schema cannot, and decides server.allow_anonymous. running
 * is NULL except on a reload, and is_moving says that a new address waits for a
 * restart. The findings have keys, but no places yet.
 */
void settings_check(json_object *settings, json_object *running, bool is_moving,
    struct findings *findings);
