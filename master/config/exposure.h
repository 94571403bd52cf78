/*
 * Looks for the text of credentials in what agents are shown. The resolver
 * knows only where a value came from, and so misses one that is written twice.
 */
#pragma once

#include "shared/deployment.h"

/* The findings have owners and keys, but no places yet. */
void exposure_check(
    const struct deployment *deployment, struct findings *findings);
