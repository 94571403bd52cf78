#include "plugins/mail/mime/html/declaration.h"

#include "plugins/mail/mime/html/css.h"

#define FAINTEST_OPACITY 0.05
/* Layouts pull text over a picture by less. */
#define OFF_SCREEN_PIXELS (-900)
#define MAX_NAME_BYTES 32
#define MAX_VALUE_BYTES 96

/*
 * A judge is given a normalized value, and a declaration that shows. It returns
 * false to have it ignored, as a browser does with a value that is not valid.
 */
typedef bool judge(const char *value, struct declaration *out);

static bool
is(const char *text, const char *word)
{
	return strcmp(text, word) == 0;
}

static bool
starts_with_one_of(const char *value, const char *words)
{
	struct slice rest = slice_of(value), first = slice_take_word(&rest);

	for (rest = slice_of(words); rest.length > 0;)
		if (slice_same(slice_take_word(&rest), first))
			return true;
	return false;
}

static bool
hides_if(bool hides, struct declaration *out)
{
	out->effect = hides ? EFFECT_HIDES : EFFECT_SHOWS;
	return true;
}

static bool
judge_display(const char *value, struct declaration *out)
{
	return hides_if(is(value, "none"), out) &&
	    (is(value, "none") || g_str_has_prefix(value, "-webkit-") ||
	        g_str_has_prefix(value, "-moz-") ||
	        starts_with_one_of(value,
	            "block inline-block inline table table-cell table-row flex "
	            "grid inline-table inline-flex inline-grid list-item "
	            "contents flow flow-root table-row-group table-caption "
	            "table-header-group table-footer-group ruby ruby-text "
	            "math"));
}

static bool
judge_visibility(const char *value, struct declaration *out)
{
	return is(value, "visible") ||
	    (hides_if(true, out) &&
	        (is(value, "hidden") || is(value, "collapse")));
}

static bool
judge_overflow(const char *value, struct declaration *out)
{
	return hides_if(is(value, "hidden") || is(value, "clip"), out) &&
	    starts_with_one_of(
	        value, "hidden clip visible auto scroll overlay");
}

static bool
is_faint(const char *opacity)
{
	double number;

	return css_length(opacity, 1, &number) && number <= FAINTEST_OPACITY;
}

static bool
judge_opacity(const char *value, struct declaration *out)
{
	return css_length(value, 1, &(double){ 0 }) &&
	    hides_if(is_faint(value), out);
}

static bool
holds_only(const char *value, const char *function, const char *bytes)
{
	if (!g_str_has_prefix(value, function))
		return false;
	value += strlen(function);
	return is(value + strspn(value, bytes), ")");
}

static bool
judge_transform(const char *value, struct declaration *out)
{
	return hides_if(holds_only(value, "scale(", "0., "), out);
}

static bool
judge_clip(const char *value, struct declaration *out)
{
	/* All sides are 0 or 1: no digit follows a 1. */
	return hides_if(holds_only(value, "rect(", "01px, ") &&
	        strstr(value, "10") == NULL && strstr(value, "11") == NULL,
	    out);
}

static bool
judge_position(const char *value, struct declaration *out)
{
	return is(value, "static") ||
	    (hides_if(true, out) &&
	        starts_with_one_of(value, "absolute fixed relative"));
}

static bool
judge_offset(const char *value, struct declaration *out)
{
	double pixels;

	if (!css_length(value, CSS_PIXELS_PER_EM, &pixels))
		return is(value, "auto");
	return hides_if(pixels < OFF_SCREEN_PIXELS, out);
}

static bool
judge_extent(const char *value, struct declaration *out)
{
	double pixels;

	if (!css_length(value, CSS_PIXELS_PER_EM, &pixels))
		return starts_with_one_of(value,
		    "auto none fit-content min-content max-content stretch");
	/* A share of an unknown box may be much. */
	return pixels >= 0 &&
	    hides_if(pixels == 0 ||
	            (pixels < UNREADABLE_PIXELS && strchr(value, '%') == NULL),
	        out);
}

static bool
judge_room(const char *value, struct declaration *out)
{
	struct declaration extent = *out;

	return judge_extent(value, &extent) && extent.effect == EFFECT_SHOWS;
}

static bool
judge_font_size(const char *value, struct declaration *out)
{
	double at_one, at_two;

	if (!css_length(value, 1, &at_one) || !css_length(value, 2, &at_two)) {
		if (!starts_with_one_of(value, "smaller larger"))
			return starts_with_one_of(value,
			    "medium small large x-small x-large xx-small "
			    "xx-large xxx-large");
		at_one = 1;
		at_two = 2;
	}
	out->effect = at_two > at_one ? EFFECT_SCALES : EFFECT_SHOWS;
	out->size = (float)MIN(at_one, G_MAXINT);
	return at_one >= 0;
}

/* The size comes before the family, and after a weight such as 700. */
static bool
judge_font(const char *value, struct declaration *out)
{
	for (const char *word = value; *word != '\0';) {
		size_t digits = strspn(word, G_CSET_DIGITS);

		if (!(digits == 3 && word[digits] == ' ') &&
		    judge_font_size(word, out))
			return true;
		word = strchrnul(word, ' ');
		word += *word == ' ';
	}
	return is(value, "caption") || is(value, "menu");
}

static bool
is_transparent(const char *color)
{
	const char *alpha = strrchr(color, '/'), *comma = color;
	size_t length = strlen(color);

	if (*color == '#')
		return (length == 9 && is(color + 7, "00")) ||
		    (length == 5 && color[4] == '0');
	for (int i = 0; i < 3 && comma != NULL; i++)
		comma = strchr(comma + 1, ',');
	alpha = alpha != NULL ? alpha : comma;
	return is(color, "transparent") ||
	    (alpha != NULL &&
	        (g_str_has_prefix(color, "rgb") ||
	            g_str_has_prefix(color, "hsl")) &&
	        is_faint(css_skip(alpha + 1)));
}

static bool
judge_color(const char *value, struct declaration *out)
{
	out->color = slice_hash(slice_of(value));
	out->effect = is_transparent(value) ? EFFECT_HIDES : EFFECT_SHOWS;
	if (is(value, "currentcolor"))
		out->effect = EFFECT_INHERITS;
	return true;
}

static bool
judge_background(const char *value, struct declaration *out)
{
	out->color = slice_hash(slice_of(value));
	if (is(value, "none") || is_transparent(value))
		out->effect = EFFECT_INHERITS;
	return true;
}

static bool
judge_presence(const char *value, struct declaration *out G_GNUC_UNUSED)
{
	return !is(value, "none");
}

static bool
judge_text_clip(const char *value, struct declaration *out G_GNUC_UNUSED)
{
	return is(value, "text");
}

/* Senders use the shorthand to reset a side, so it is never taken to hide. */
static bool
judge_margins(
    const char *value G_GNUC_UNUSED, struct declaration *out G_GNUC_UNUSED)
{
	return true;
}

static const struct property_name {
	struct slice name;
	enum property property;
	judge *judge;
} names[] = {
	{ SLICE("color"), PROPERTY_COLOR, judge_color },
	{ SLICE("font-size"), PROPERTY_FONT_SIZE, judge_font_size },
	{ SLICE("font"), PROPERTY_FONT_SIZE, judge_font },
	{ SLICE("display"), PROPERTY_DISPLAY, judge_display },
	{ SLICE("visibility"), PROPERTY_VISIBILITY, judge_visibility },
	{ SLICE("opacity"), PROPERTY_OPACITY, judge_opacity },
	{ SLICE("transform"), PROPERTY_TRANSFORM, judge_transform },
	{ SLICE("position"), PROPERTY_POSITION, judge_position },
	{ SLICE("clip"), PROPERTY_CLIP, judge_clip },
	{ SLICE("left"), PROPERTY_LEFT, judge_offset },
	{ SLICE("top"), PROPERTY_TOP, judge_offset },
	{ SLICE("right"), PROPERTY_RIGHT, judge_offset },
	{ SLICE("text-indent"), PROPERTY_INDENT, judge_offset },
	{ SLICE("margin-left"), PROPERTY_MARGIN_LEFT, judge_offset },
	{ SLICE("margin-top"), PROPERTY_MARGIN_TOP, judge_offset },
	{ SLICE("margin"), PROPERTY_MARGIN_LEFT, judge_margins },
	{ SLICE("margin"), PROPERTY_MARGIN_TOP, judge_margins },
	{ SLICE("height"), PROPERTY_HEIGHT, judge_extent },
	{ SLICE("max-height"), PROPERTY_MAX_HEIGHT, judge_extent },
	{ SLICE("width"), PROPERTY_WIDTH, judge_extent },
	{ SLICE("max-width"), PROPERTY_MAX_WIDTH, judge_extent },
	{ SLICE("overflow"), PROPERTY_OVERFLOW, judge_overflow },
	{ SLICE("overflow-x"), PROPERTY_OVERFLOW, judge_overflow },
	{ SLICE("overflow-y"), PROPERTY_OVERFLOW, judge_overflow },
	{ SLICE("min-height"), PROPERTY_ROOM, judge_room },
	{ SLICE("padding-top"), PROPERTY_ROOM, judge_room },
	{ SLICE("padding-bottom"), PROPERTY_ROOM, judge_room },
	{ SLICE("background"), PROPERTY_BACKGROUND, judge_background },
	{ SLICE("background-color"), PROPERTY_BACKGROUND, judge_background },
	{ SLICE("background-image"), PROPERTY_BACKDROP, judge_presence },
	{ SLICE("background-clip"), PROPERTY_BACKDROP, judge_text_clip },
	{ SLICE("-webkit-background-clip"), PROPERTY_BACKDROP,
	    judge_text_clip },
	{ SLICE("animation"), PROPERTY_ANIMATION, judge_presence },
	{ SLICE("animation-name"), PROPERTY_ANIMATION, judge_presence },
};

/* What has to be worked out is taken to show. */
static bool
is_computed(const char *value)
{
	return strchr(value, '(') != NULL &&
	    (strstr(value, "var(") != NULL || strstr(value, "calc(") != NULL ||
	        strstr(value, "min(") != NULL ||
	        strstr(value, "max(") != NULL ||
	        strstr(value, "clamp(") != NULL);
}

static bool
judge_value(const struct property_name *name, const char *value,
    struct declaration *out)
{
	out->property = name->property;
	out->effect = EFFECT_SHOWS;
	if (name->property == PROPERTY_FONT_SIZE)
		out->size = CSS_PIXELS_PER_EM;
	if (is(value, "inherit") || is(value, "unset") ||
	    g_str_has_prefix(value, "revert")) {
		out->effect = EFFECT_INHERITS;
		return name->property <= PROPERTY_BACKGROUND;
	}
	if (is(value, "initial") || is_computed(value))
		return true;
	return *value != '\0' && name->judge(value, out);
}

static void
add(GArray *out, struct slice name, struct slice value, bool important)
{
	char text[MAX_VALUE_BYTES];

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (!slice_same(name, names[i].name))
			continue;

		struct declaration declaration = { .important = important };

		css_normalize(value, text, sizeof(text));
		if (judge_value(&names[i], text, &declaration))
			g_array_append_val(out, declaration);
	}
}

/* Returns the semicolon after it, a nested block, or the end. */
static const char *
read_one(const char *at, GArray *out)
{
	char name[MAX_NAME_BYTES], flag[MAX_NAME_BYTES];
	const char *colon = css_skip(css_read_name(at, name, sizeof(name)));
	const char *value_end = css_find(colon, ";!{"), *end = value_end;

	if (*value_end == '!') {
		end = css_find(value_end, ";{");
		css_normalize(
		    slice_between(value_end + 1, end), flag, sizeof(flag));
	}
	if (*colon == ':' && *end != '{' &&
	    (end == value_end || is(flag, "important")))
		add(out, slice_of(name), slice_between(colon + 1, value_end),
		    end != value_end);
	return end;
}

bool
declarations_read(const char *list, GArray *out, size_t max)
{
	bool nested = false;

	while (*(list = css_skip(list)) != '\0') {
		if (out->len >= max)
			return false;
		list = read_one(list, out);
		nested |= *list == '{';
		list =
		    *list == '{' ? css_skip_block(list) : list + (*list == ';');
	}
	return !nested;
}

bool
declaration_doubt(struct declaration *declaration)
{
	bool hides = declaration->effect == EFFECT_HIDES;

	if (declaration->property == PROPERTY_FONT_SIZE) {
		hides = declaration->effect != EFFECT_INHERITS &&
		    declaration->size *
		            (declaration->effect == EFFECT_SCALES ?
		                    CSS_PIXELS_PER_EM :
		                    1) <
		        UNREADABLE_PIXELS;
		declaration->size = CSS_PIXELS_PER_EM;
	} else {
		declaration->color = 0;
	}
	declaration->effect = EFFECT_SHOWS;
	return !hides;
}
