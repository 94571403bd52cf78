#include "plugins/mail/mime/html/style.h"

#define RANK_IMPORTANT (UINT64_C(1) << 63)

static bool
is_declared(const struct style *style, enum property property)
{
	return style->declared & (1U << property);
}

void
style_declare(
    struct style *style, struct declaration declaration, uint64_t rank)
{
	enum property property = declaration.property;

	if (declaration.important)
		rank |= RANK_IMPORTANT;
	if (is_declared(style, property) && rank < style->ranks[property])
		return;
	style->declared |= 1U << property;
	style->ranks[property] = rank;
	style->winners[property] = declaration;
}

static enum effect
effect_of(const struct style *style, enum property property)
{
	return is_declared(style, property) ? style->winners[property].effect :
	                                      EFFECT_INHERITS;
}

static bool
any_hides(const struct style *style, enum property first, enum property last)
{
	for (enum property property = first; property <= last; property++)
		if (effect_of(style, property) == EFFECT_HIDES)
			return true;
	return false;
}

static bool
removes(const struct style *style, bool stretches)
{
	bool positioned = effect_of(style, PROPERTY_POSITION) == EFFECT_HIDES;

	/* An animation may fade it in, or slide it in. */
	if (is_declared(style, PROPERTY_ANIMATION))
		return effect_of(style, PROPERTY_DISPLAY) == EFFECT_HIDES;
	if (any_hides(style, PROPERTY_DISPLAY, PROPERTY_OPACITY) ||
	    (positioned && any_hides(style, PROPERTY_CLIP, PROPERTY_RIGHT)))
		return true;
	return effect_of(style, PROPERTY_OVERFLOW) == EFFECT_HIDES &&
	    any_hides(style, PROPERTY_HEIGHT, PROPERTY_MAX_WIDTH) &&
	    !is_declared(style, PROPERTY_ROOM) &&
	    (!stretches || positioned || is_declared(style, PROPERTY_DISPLAY));
}

static void
apply_colors(const struct style *style, struct visibility *visibility)
{
	enum effect color = effect_of(style, PROPERTY_COLOR);
	enum effect background = effect_of(style, PROPERTY_BACKGROUND);

	if (color != EFFECT_INHERITS)
		visibility->transparent = color == EFFECT_HIDES;
	if (color != EFFECT_INHERITS || background != EFFECT_INHERITS)
		visibility->camouflaged = color == background &&
		    style->winners[PROPERTY_COLOR].color != 0 &&
		    style->winners[PROPERTY_COLOR].color ==
		        style->winners[PROPERTY_BACKGROUND].color;
	if (is_declared(style, PROPERTY_BACKDROP))
		visibility->transparent = visibility->camouflaged = false;
}

void
style_apply(
    const struct style *style, bool stretches, struct visibility *visibility)
{
	enum effect shown = effect_of(style, PROPERTY_VISIBILITY);
	enum effect size = effect_of(style, PROPERTY_FONT_SIZE);

	if (style->declared == 0)
		return;
	visibility->removed |= removes(style, stretches);
	if (shown != EFFECT_INHERITS)
		visibility->invisible = shown == EFFECT_HIDES;
	if (size != EFFECT_INHERITS)
		visibility->font_size =
		    style->winners[PROPERTY_FONT_SIZE].size *
		    (size == EFFECT_SCALES ? visibility->font_size : 1);
	apply_colors(style, visibility);
}

bool
style_hides(const struct visibility *visibility)
{
	return visibility->removed || visibility->invisible ||
	    visibility->transparent || visibility->camouflaged ||
	    visibility->font_size < UNREADABLE_PIXELS;
}
