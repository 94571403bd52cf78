/* The settings that a reload cannot change. */
#pragma once

#include "master/config/state.h"

/*
 * Puts their running values into the unresolved tree, with a warning for each
 * that was changed there, even to something invalid. Both calls return whether
 * they held back a change of the address.
 */
bool restart_pin(
    struct config *config, json_object *running, struct findings *findings);

/*
 * The same for the resolved tree, where a record that a resolver gave as a
 * whole could not be pinned before.
 */
bool restart_enforce(json_object *settings, json_object *running);
