#include "plugins/mail/mime/html/style.h"

#include "plugins/mail/mime/html/slice.h"

#define UNREADABLE_PIXELS 2
#define FAINTEST_OPACITY 0.05
/* Layouts pull text over a picture by less. */
#define OFF_SCREEN_PIXELS (-900)
#define PIXELS_PER_EM 16
#define SCREEN_PIXELS 1000

enum property {
	DISPLAY,
	VISIBILITY,
	OPACITY,
	TRANSFORM,
	POSITION,
	CLIP,
	LEFT,
	TOP,
	RIGHT,
	INDENT,
	MARGIN_LEFT,
	MARGIN_TOP,
	HEIGHT,
	MAX_HEIGHT,
	WIDTH,
	MAX_WIDTH,
	OVERFLOW,
	STRETCH, /* room for the text, whatever height and width say */
	FONT_SIZE,
	COLOR,
	BACKGROUND,
	BACKDROP,
	ANIMATION,
	/* The rest never hide text. */
	WHITE_SPACE,
	ALIGNMENT,
	DECORATION,
	FLOAT,
	MARGIN,
	PROPERTY_COUNT
};

#define ANY NULL
#define NUMBER "0 1 2 3 4 5 6 7 8 9 . - + "
#define POSITIVE "1 2 3 4 5 6 7 8 9"
#define OVERFLOWS "hidden clip visible auto scroll"

/* A browser ignores a value that is not valid, and one before it stands. */
static const struct {
	struct slice name;
	enum property property;
	const char *starts; /* how a valid value may start */
} properties[] = {
	{ SLICE("display"), DISPLAY,
	    "none block inline table flex grid list-item contents flow "
	    "-webkit- -moz-" },
	{ SLICE("visibility"), VISIBILITY, "visible hidden collapse" },
	{ SLICE("opacity"), OPACITY, NUMBER },
	{ SLICE("transform"), TRANSFORM, ANY },
	{ SLICE("position"), POSITION,
	    "static absolute fixed relative sticky" },
	{ SLICE("clip"), CLIP, "rect( auto" },
	{ SLICE("left"), LEFT, NUMBER "auto" },
	{ SLICE("top"), TOP, NUMBER "auto" },
	{ SLICE("right"), RIGHT, NUMBER "auto" },
	{ SLICE("text-indent"), INDENT, NUMBER },
	{ SLICE("margin-left"), MARGIN_LEFT, NUMBER "auto" },
	{ SLICE("margin-top"), MARGIN_TOP, NUMBER "auto" },
	{ SLICE("height"), HEIGHT, NUMBER "auto fit- max-" },
	{ SLICE("max-height"), MAX_HEIGHT, NUMBER "none fit- max-" },
	{ SLICE("width"), WIDTH, NUMBER "auto fit- max-" },
	{ SLICE("max-width"), MAX_WIDTH, NUMBER "none fit- max-" },
	{ SLICE("overflow"), OVERFLOW, OVERFLOWS },
	{ SLICE("overflow-x"), OVERFLOW, OVERFLOWS },
	{ SLICE("overflow-y"), OVERFLOW, OVERFLOWS },
	{ SLICE("padding"), STRETCH, POSITIVE },
	{ SLICE("padding-left"), STRETCH, POSITIVE },
	{ SLICE("padding-right"), STRETCH, POSITIVE },
	{ SLICE("padding-top"), STRETCH, POSITIVE },
	{ SLICE("padding-bottom"), STRETCH, POSITIVE },
	{ SLICE("min-height"), STRETCH, POSITIVE },
	{ SLICE("min-width"), STRETCH, POSITIVE },
	{ SLICE("aspect-ratio"), STRETCH, POSITIVE },
	{ SLICE("flex"), STRETCH, POSITIVE },
	{ SLICE("flex-grow"), STRETCH, POSITIVE },
	{ SLICE("font-size"), FONT_SIZE,
	    NUMBER "medium small large x- xx- xxx-" },
	{ SLICE("font"), FONT_SIZE, ANY },
	{ SLICE("color"), COLOR, ANY },
	{ SLICE("background"), BACKGROUND, ANY },
	{ SLICE("background-color"), BACKGROUND, ANY },
	{ SLICE("background-image"), BACKDROP, "url( linear- radial-" },
	{ SLICE("animation"), ANIMATION, ANY },
	{ SLICE("white-space"), WHITE_SPACE, "normal nowrap pre break-spaces" },
	{ SLICE("vertical-align"), ALIGNMENT, ANY },
	{ SLICE("text-decoration"), DECORATION, ANY },
	{ SLICE("text-decoration-line"), DECORATION, ANY },
	{ SLICE("float"), FLOAT, "left right none" },
	{ SLICE("margin"), MARGIN, POSITIVE },
	{ SLICE("margin-right"), MARGIN, POSITIVE },
};

/* The value that wins for each property, or NULL. */
struct cascade {
	const char *values[PROPERTY_COUNT];
	bool important[PROPERTY_COUNT];
};

/* at follows a backslash. Only ASCII letters and the like matter here. */
static const char *
read_escape(const char *at, char *out)
{
	unsigned code = 0;
	int digits = 0;

	for (; digits < 6 && g_ascii_isxdigit(*at); digits++)
		code = code * 16 + (unsigned)g_ascii_xdigit_value(*at++);
	if (digits == 0 && *at != '\0')
		code = (unsigned char)*at++;
	*out = '?';
	if (code < 0x80 && (g_ascii_isalnum(code) || code == '-'))
		*out = lower((char)code);
	return at;
}

/*
 * Writes the list in lower case, without blanks, comments, escapes and strings,
 * and with a semicolon only at the end of each declaration. Returns its end.
 */
static char *
normalize(const char *at, char *out)
{
	for (size_t brackets = 0; at != NULL && *at != '\0';) {
		char byte = *at++;

		if (g_ascii_isalnum(byte)) {
			*out++ = lower(byte);
		} else if (byte == '/' && *at == '*') {
			at = strstr(at + 1, "*/");
			at = at != NULL ? at + 2 : NULL;
		} else if (byte == '"' || byte == '\'') {
			at += strcspn(at, byte == '"' ? "\"\n" : "'\n");
			at += *at != '\0';
			*out++ = '?';
		} else if (byte == '\\') {
			at = read_escape(at, out++);
		} else if (!g_ascii_isspace(byte) &&
		    (byte != ';' || brackets == 0)) {
			brackets += byte == '(';
			brackets -= byte == ')' && brackets > 0;
			*out++ = byte;
		}
	}
	*out++ = ';';
	return out;
}

static bool
is(const char *text, const char *word)
{
	return text != NULL && strcmp(text, word) == 0;
}

static bool
starts_with_one_of(const char *value, const char *starts)
{
	for (struct slice rest = slice_of(starts); rest.length > 0;) {
		struct slice start = slice_take_word(&rest);

		if (start.length > 0 && *value == *start.start &&
		    strncmp(value, start.start, start.length) == 0)
			return true;
	}
	return false;
}

static bool
is_valid(const char *value, const char *starts)
{
	return *value != '\0' &&
	    (starts == ANY || starts_with_one_of(value, starts) ||
	        starts_with_one_of(value,
	            "inherit unset initial revert var( calc( min( max( "
	            "clamp("));
}

static enum bearing
declare(struct cascade *cascade, struct slice name, char *value)
{
	for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
		if (!slice_same(name, properties[i].name))
			continue;

		enum property property = properties[i].property;
		char *flag = value;

		strsep(&flag, "!");
		/* Any side of a padding will do, and so will 0.5em. */
		if (property == STRETCH || property == MARGIN)
			value += strspn(value, "0.px");
		if ((flag != NULL ? !is(flag, "important") :
		                    cascade->important[property]) ||
		    !is_valid(value, properties[i].starts))
			return BEARS_ON_NOTHING;
		cascade->important[property] = flag != NULL;
		cascade->values[property] =
		    is(value, "inherit") || is(value, "unset") ? NULL : value;
		/* It matters only beside a display or a float. */
		if (property == MARGIN)
			return BEARS_ON_NOTHING;
		return property < WHITE_SPACE ? BEARS_ON_HIDING :
		                                BEARS_ON_SHAPE;
	}
	return BEARS_ON_NOTHING;
}

/* False for what is no length, such as "auto" or, in most mail programs, 1. */
static bool
is_below(const char *length, double pixels)
{
	if (length == NULL)
		return false;

	char *unit;
	double number = g_ascii_strtod(length, &unit);

	if (starts_with_one_of(unit, "em rem pc lh"))
		number *= PIXELS_PER_EM;
	else if (starts_with_one_of(unit, "ex ch"))
		number *= PIXELS_PER_EM / 2.0;
	else if (*unit == '%')
		number *= PIXELS_PER_EM / 100.0;
	else if (is(unit, "in") || is(unit, "cm"))
		number *= 40;
	else if (*unit == 'v')
		number *= SCREEN_PIXELS / 100.0;
	return unit != length && (*unit != '\0' || number == 0) &&
	    number < pixels;
}

static bool
is_faint(const char *opacity)
{
	char *unit;
	double number = g_ascii_strtod(opacity, &unit);

	return unit != opacity &&
	    (*unit == '%' ? number / 100 : number) <= FAINTEST_OPACITY;
}

static bool
is_transparent(const char *color)
{
	const char *alpha = strrchr(color, '/');

	/* It is the fourth value, which even rgba() may leave out. */
	if (alpha == NULL && starts_with_one_of(color, "rgb hsl")) {
		alpha = color;
		for (int i = 0; i < 3 && alpha != NULL; i++)
			alpha = strchr(alpha + 1, ',');
	}
	return is(color, "transparent") ||
	    (alpha != NULL && is_faint(alpha + 1)) ||
	    (*color == '#' && strlen(color) == 9 && is(color + 7, "00"));
}

static bool
is_flat(const char *const *values, bool positioned)
{
	const char *display = values[DISPLAY];

	/* Inline elements and tables stretch to fit their text. */
	if (!(is(values[OVERFLOW], "hidden") || is(values[OVERFLOW], "clip")) ||
	    (!positioned && display != NULL &&
	        (is(display, "inline") ||
	            g_str_has_prefix(display, "table"))) ||
	    values[STRETCH] != NULL)
		return false;
	/* A small share of an unknown box may be much. */
	for (int i = HEIGHT; i <= MAX_WIDTH; i++)
		if (is_below(values[i], UNREADABLE_PIXELS) &&
		    (strchr(values[i], '%') == NULL || is(values[i], "0%")))
			return true;
	return false;
}

/* Layouts also pull a box one way and push it back, to centre or widen it. */
static bool
is_off_screen(const char *const *values, bool positioned)
{
	for (int i = 0; i < 2; i++) {
		const char *offset = positioned ? values[LEFT + i] : NULL;

		if (is_below(values[MARGIN_LEFT + i], OFF_SCREEN_PIXELS) &&
		    values[STRETCH] == NULL &&
		    (offset == NULL || !starts_with_one_of(offset, POSITIVE)))
			return true;
	}
	return positioned &&
	    (is_below(values[TOP], OFF_SCREEN_PIXELS) ||
	        is_below(values[LEFT], OFF_SCREEN_PIXELS) !=
	            is_below(values[RIGHT], OFF_SCREEN_PIXELS));
}

static bool
removes(const char *const *values)
{
	const char *clip = values[CLIP];
	bool positioned =
	    values[POSITION] != NULL && !is(values[POSITION], "static");

	if (is(values[DISPLAY], "none"))
		return true;
	/* It may fade in, or slide in. */
	if (values[ANIMATION] != NULL && !is(values[ANIMATION], "none"))
		return false;
	return is_off_screen(values, positioned) ||
	    (values[OPACITY] != NULL && is_faint(values[OPACITY])) ||
	    is(values[TRANSFORM], "scale(0)") ||
	    (positioned && clip != NULL && g_str_has_prefix(clip, "rect(") &&
	        is(clip + 5 + strspn(clip + 5, "01px,"), ")")) ||
	    is_flat(values, positioned);
}

static bool
is_tiny(const char *size, bool parent_is)
{
	const char *unit = size + strspn(size, "0123456789.");
	bool relative = unit != size && starts_with_one_of(unit, "% em");

	return is_below(size, UNREADABLE_PIXELS) || (relative && parent_is);
}

/* These words mean one thing for text and another for its background. */
static bool
is_camouflaged(const char *color, const char *background)
{
	return color != NULL && is(background, color) &&
	    !starts_with_one_of(color, "initial revert none auto");
}

static bool
has_picture(const char *const *values)
{
	const char *all = values[BACKGROUND] != NULL ? values[BACKGROUND] : "";

	return values[BACKDROP] != NULL || strstr(all, "url(") != NULL ||
	    strstr(all, "gradient(") != NULL;
}

static void
set(unsigned *hidden, unsigned way, bool holds)
{
	*hidden = holds ? *hidden | way : *hidden & ~way;
}

static void
apply_hiding(unsigned *hidden, const char *const *values)
{
	if (removes(values))
		*hidden |= REMOVED;
	if (values[VISIBILITY] != NULL)
		set(hidden, INVISIBLE,
		    is(values[VISIBILITY], "hidden") ||
		        is(values[VISIBILITY], "collapse"));
	if (values[INDENT] != NULL && !is(values[DISPLAY], "inline"))
		set(hidden, INDENTED,
		    is_below(values[INDENT], OFF_SCREEN_PIXELS));
	if (values[FONT_SIZE] != NULL)
		set(hidden, TINY, is_tiny(values[FONT_SIZE], *hidden & TINY));
	if (values[COLOR] != NULL)
		set(hidden, TRANSPARENT, is_transparent(values[COLOR]));
	if (values[COLOR] != NULL || values[BACKGROUND] != NULL)
		set(hidden, CAMOUFLAGED,
		    is_camouflaged(values[COLOR], values[BACKGROUND]));
	/* A picture may lie behind the text, or fill it. */
	if (has_picture(values))
		set(hidden, TRANSPARENT | CAMOUFLAGED, false);
}

static void
apply_shape(unsigned *shape, const char *const *values)
{
	const char *display = values[DISPLAY], *blanks = values[WHITE_SPACE];
	const char *alignment = values[ALIGNMENT];
	bool roomy = values[STRETCH] != NULL || values[WIDTH] != NULL ||
	    values[MARGIN] != NULL || values[MARGIN_LEFT] != NULL;
	bool is_box = (*shape & BOX) || is(values[FLOAT], "left");

	if (display != NULL && !is(display, "inline")) {
		if (starts_with_one_of(display, "inline table-cell"))
			is_box = true;
		else if (starts_with_one_of(
		             display, "block table flex grid list-item flow"))
			*shape |= BLOCK;
		set(shape, HOLDS_BOXES,
		    g_str_has_suffix(display, "flex") ||
		        g_str_has_suffix(display, "grid"));
	}
	/* With no room around it, a box touches its neighbours. */
	if ((is_box && roomy) || is(values[FLOAT], "right"))
		*shape |= BOX;
	if (blanks != NULL) {
		set(shape, PRESERVED, starts_with_one_of(blanks, "pre break"));
		if (is(blanks, "pre-line"))
			*shape &= ~KEEPS_BLANKS;
	}
	/* Boxes side by side line up at the top, and none is above another. */
	if (alignment != NULL && !is_box && !(*shape & BOX) &&
	    starts_with_one_of(alignment, "top text-top " POSITIVE))
		*shape |= RAISED;
	if (is(alignment, "super"))
		*shape |= RAISED;
	if (is(alignment, "sub"))
		*shape |= LOWERED;
	if (values[DECORATION] != NULL)
		set(shape, STRUCK,
		    strstr(values[DECORATION], "line-through") != NULL);
}

enum bearing
style_apply(struct look *look, struct style style)
{
	const char *lists[] = { style.defaults, style.sheet, style.own };
	struct cascade cascade = { 0 };
	size_t size = 1;
	enum bearing most = BEARS_ON_NOTHING;

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		size += 1 + (lists[i] != NULL ? strlen(lists[i]) : 0);

	g_autofree char *text = g_malloc(size);
	char *end = text;

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		end = normalize(lists[i], end);
	*end = '\0';
	for (char *rest = text, *name; (name = strsep(&rest, ";")) != NULL;) {
		char *colon = strchr(name, ':');

		if (colon == NULL)
			continue;

		enum bearing bearing =
		    declare(&cascade, slice_between(name, colon), colon + 1);

		most = MAX(most, bearing);
	}
	apply_hiding(&look->hidden, cascade.values);
	apply_shape(&look->shape, cascade.values);
	return most;
}
