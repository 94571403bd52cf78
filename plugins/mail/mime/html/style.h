/* The cascade: which declarations win on an element, and what they hide. */
#pragma once

#include "plugins/mail/mime/html/declaration.h"

/* Those of a sheet lie between the two. Among equals, the later wins. */
#define STYLE_RANK_DEFAULT 0
#define STYLE_RANK_INLINE (UINT64_C(1) << 62)

/* Only ->declared needs zeroing. */
struct style {
	uint32_t declared; /* a bit for each property */
	uint64_t ranks[PROPERTY_COUNT];
	struct declaration winners[PROPERTY_COUNT];
};

struct visibility {
	bool removed; /* with all that it holds */
	/* An element inside can undo these. Layouts rely on it. */
	bool invisible;
	bool transparent;
	bool camouflaged; /* in the colour of its background */
	float font_size;
};

void style_declare(
    struct style *style, struct declaration declaration, uint64_t rank);

/*
 * Turns a parent's visibility into its child's. An element that stretches to
 * fit its text is not flat unless its style makes it another kind of box.
 */
void style_apply(
    const struct style *style, bool stretches, struct visibility *visibility);

bool style_hides(const struct visibility *visibility);
