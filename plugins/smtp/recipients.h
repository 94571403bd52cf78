/* The recipient gates of a policy. */
#pragma once

#include "shared/call.h"

struct letter;

/* Only smtp_approve() makes these, and only these reach the wire. */
struct approved_recipients {
	GPtrArray *distinct; /* of the letter's addresses */
	unsigned entries; /* with repeats */
};

/* Applies the recipient gates to all that the letter has so far. */
const struct approved_recipients *smtp_approve(
    struct call *call, const struct letter *letter, struct error *err);

/* A new array of their addresses. */
json_object *smtp_approved_list(const struct approved_recipients *approved);
