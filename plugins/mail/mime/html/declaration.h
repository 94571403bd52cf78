/* What a CSS declaration, such as "display: none", means for seeing text. */
#pragma once

#include "plugins/mail/mime/html/slice.h"

#define UNREADABLE_PIXELS 2

enum property {
	/* Each of these can take an element away. */
	PROPERTY_DISPLAY,
	PROPERTY_TRANSFORM,
	PROPERTY_INDENT,
	PROPERTY_MARGIN_LEFT,
	PROPERTY_MARGIN_TOP,
	PROPERTY_OPACITY,
	/* So can these, if it has a position. */
	PROPERTY_CLIP,
	PROPERTY_LEFT,
	PROPERTY_TOP,
	PROPERTY_RIGHT,
	PROPERTY_POSITION,
	/* These can together: a flat box that clips. */
	PROPERTY_HEIGHT,
	PROPERTY_MAX_HEIGHT,
	PROPERTY_WIDTH,
	PROPERTY_MAX_WIDTH,
	PROPERTY_OVERFLOW,
	/* These are inherited, and an element inside can undo them. */
	PROPERTY_VISIBILITY,
	PROPERTY_FONT_SIZE,
	PROPERTY_COLOR,
	/* These only bear on the others. */
	PROPERTY_BACKGROUND,
	PROPERTY_BACKDROP, /* a picture behind the text, or in it */
	PROPERTY_ROOM, /* padding or a least height, which a flat box keeps */
	PROPERTY_ANIMATION,
	PROPERTY_COUNT
};

enum effect {
	EFFECT_INHERITS, /* as if nothing were declared */
	EFFECT_SHOWS,
	EFFECT_HIDES,
	EFFECT_SCALES, /* a font size that is a multiple of the parent's */
};

struct declaration {
	unsigned char property;
	unsigned char effect;
	bool important;
	union {
		float size; /* of a font */
		uint32_t color; /* a hash of its spelling; 0 if unknown */
	};
};

/*
 * Appends to an array of struct declaration, up to max in all, those of a list
 * that bear on seeing text. The list ends at NUL. Returns false if it left out
 * some, or if the list has nested rules, which are not read.
 */
bool declarations_read(const char *list, GArray *out, size_t max);

/* Makes one that may or may not apply safe to apply. False if it can only hide.
 */
bool declaration_doubt(struct declaration *declaration);
