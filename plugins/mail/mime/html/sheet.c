#include "plugins/mail/mime/html/sheet.h"

#define BLANKS " \t\r\n"
/* A copy stays in memory, and in a buffer of up to twice its size. */
#define COPY_COST 4
/* What a tree takes for a key, beyond its text. */
#define NODE_COST 64

struct name {
	GString *declarations; /* of its plain rules */
	int number;
	bool doubtful;
	unsigned undone; /* the ways of hiding that a doubtful rule may end */
};

struct sheet {
	GTree *names; /* strangers could make hashes collide */
	GTree *known; /* what apply_rules() made of each key_of() */
	ssize_t room; /* below 0 once a limit is passed */
};

static void
name_free(void *name)
{
	g_string_free(((struct name *)name)->declarations, TRUE);
	g_free(name);
}

static int
compare_names(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
	return strcmp(left, right);
}

struct sheet *
sheet_new(size_t html_bytes)
{
	struct sheet *sheet = g_new0(struct sheet, 1);

	sheet->names = g_tree_new_full(compare_names, NULL, g_free, name_free);
	sheet->known = g_tree_new_full(compare_names, NULL, g_free, g_free);
	sheet->room =
	    (ssize_t)MIN(html_bytes * SHEET_MAX_GROWTH, SHEET_MAX_WORK);
	return sheet;
}

void
sheet_free(struct sheet *sheet)
{
	if (sheet == NULL)
		return;
	g_tree_unref(sheet->names);
	g_tree_unref(sheet->known);
	g_free(sheet);
}

/* Blanks out comments and what strings hold, so that every brace is one. */
static void
blank_out(char *at)
{
	for (char *end; *(at += strcspn(at, "/\"'")) != '\0'; at = end) {
		end = at + 1;
		if (*at == '"' || *at == '\'') {
			end += strcspn(end, *at == '"' ? "\"\n" : "'\n");
			memset(at + 1, ' ', (size_t)(end - at - 1));
			end += *end != '\0';
		} else if (strncmp(at, "/*", 2) == 0) {
			end = strstr(at + 2, "*/");
			end = end != NULL ? end + 2 : strchr(at, '\0');
			memset(at, ' ', (size_t)(end - at));
		}
	}
}

/* Takes the key. */
static struct name *
name_for(struct sheet *sheet, char *key)
{
	struct name *name = g_tree_lookup(sheet->names, key);

	if (name == NULL) {
		name = g_new0(struct name, 1);
		name->declarations = g_string_new(NULL);
		name->number = g_tree_nnodes(sheet->names);
		g_tree_insert(sheet->names, g_steal_pointer(&key), name);
	}
	g_free(key);
	return name;
}

/* The next tag, .class or #id for g_free(), or "*" for anything else. */
static char *
take_name(const char **at)
{
	GString *name = g_string_new_len((*at)++, 1);

	for (; g_ascii_isalnum(**at) || **at == '-' || **at == '_' ||
	     (unsigned char)**at >= 0x80 || (**at == '\\' && *++*at != '\0');
	     ++*at)
		g_string_append_c(name, **at);
	if (g_ascii_isalpha(*name->str))
		g_string_ascii_down(name);
	else if (strchr(".#", *name->str) == NULL || name->len == 1 ||
	    g_ascii_isdigit(name->str[1]))
		g_string_assign(name, "*");
	return g_string_free(name, FALSE);
}

static bool
is_plain(const char *at)
{
	do {
		if (*(at += strspn(at, BLANKS)) == '\0')
			return false;

		g_autofree char *name = take_name(&at);

		if (*name != '.' && *name != '#')
			return false;
		at += strspn(at, BLANKS);
	} while (*at++ == ',');
	return at[-1] == '\0';
}

static void
add_rule(
    struct sheet *sheet, const char *at, const char *declarations, bool sure)
{
	struct look look = { .hidden = ~0U };
	size_t length = strlen(declarations);
	enum bearing bearing =
	    style_apply(&look, (struct style){ .sheet = declarations });

	if (bearing == BEARS_ON_NOTHING)
		return;
	sure = sure && is_plain(at);
	if (!sure && bearing != BEARS_ON_HIDING)
		return;
	while (*(at += strspn(at, BLANKS ",>+~")) != '\0' && sheet->room >= 0) {
		struct name *name = name_for(sheet, take_name(&at));

		if (sure)
			g_string_append_printf(
			    name->declarations, "%s;", declarations);
		name->doubtful |= !sure;
		name->undone |= sure ? 0 : ~look.hidden;
		sheet->room -= sure ? COPY_COST * (ssize_t)length : 0;
		if (g_tree_nnodes(sheet->names) > SHEET_MAX_NAMES)
			sheet->room = -1;
		at += strcspn(at, BLANKS ",>+~.#");
	}
}

void
sheet_read(struct sheet *sheet, struct slice css, bool sure)
{
	g_autofree char *text = g_strndup(css.start, css.length);
	const char *selectors = NULL;
	size_t depth = 0;

	if (g_str_has_prefix(g_strchug(text), "<!--"))
		memset(text, ' ', strlen("<!--"));
	blank_out(text);
	for (char *at = text, brace = '}'; brace != '\0';) {
		char *end = at + strcspn(at, depth > 0 ? "{}" : "{");

		brace = *end;
		*end = '\0';
		if (selectors != NULL)
			add_rule(sheet, selectors, at,
			    sure && depth == 1 && brace != '{');
		selectors = brace == '{' ? at : NULL;
		depth = brace == '{' ? depth + 1 : depth - 1;
		at = end + 1;
	}
}

/* Alike for two elements only if apply_rules() would do the same to both. */
static char *
key_of(const GPtrArray *ruled, struct look look, struct style style)
{
	GString *key = g_string_new(NULL);

	g_string_printf(key, "%x %x %s{", look.hidden, look.shape,
	    style.defaults != NULL ? style.defaults : "");
	for (size_t i = 0; i < ruled->len; i++)
		g_string_append_printf(
		    key, "%x ", ((const struct name *)ruled->pdata[i])->number);
	g_string_append_c(key, '}');
	g_string_append(key, style.own != NULL ? style.own : "");
	return g_string_free(key, FALSE);
}

static const GString *
rules_at(const GPtrArray *ruled, size_t i)
{
	return ((const struct name *)ruled->pdata[i])->declarations;
}

/*
 * The text is hidden only if it would be whichever name's rules came last.
 * Elements that are styled alike pay once. NULL if there is no room.
 */
static const struct look *
apply_rules(struct sheet *sheet, const GPtrArray *ruled, struct look inherited,
    struct style style)
{
	g_autofree char *key = key_of(ruled, inherited, style);
	struct look *result = g_tree_lookup(sheet->known, key);
	size_t length = 0;

	if (result != NULL)
		return result;
	for (size_t i = 0; i < ruled->len; i++)
		length += rules_at(ruled, i)->len;
	sheet->room -=
	    (ssize_t)(NODE_COST + (ruled->len + 1) * (length + strlen(key)));
	if (sheet->room < 0)
		return NULL;

	g_autoptr(GString) all = g_string_new(NULL);

	for (size_t i = 0; i < ruled->len; i++)
		g_string_append(all, rules_at(ruled, i)->str);
	result = g_new0(struct look, 1);
	result->hidden = ~0U;
	for (size_t i = 0; i < ruled->len; i++) {
		struct look with_rules = inherited;

		g_string_truncate(all, length);
		style.sheet =
		    g_string_append(all, rules_at(ruled, i)->str)->str;
		style_apply(&with_rules, style);
		result->hidden &= with_rules.hidden;
		result->shape = with_rules.shape;
	}
	g_tree_insert(sheet->known, g_steal_pointer(&key), result);
	return result;
}

void
sheet_apply(
    struct sheet *sheet, char *names, struct look *look, struct style style)
{
	g_autoptr(GPtrArray) ruled = g_ptr_array_new();
	const struct look *with_rules = NULL;
	bool doubtful = false;

	for (const char *key; (key = strsep(&names, " ")) != NULL;) {
		struct name *name = g_tree_lookup(sheet->names, key);

		if (name == NULL)
			continue;
		doubtful |= name->doubtful;
		look->hidden &= ~name->undone;
		if (name->declarations->len > 0)
			g_ptr_array_add(ruled, name);
	}
	if (ruled->len > 0 && sheet->room >= 0)
		with_rules = apply_rules(sheet, ruled, *look, style);
	/* A rule that goes unread might undo what the parent did. */
	if (sheet->room < 0)
		look->hidden &= REMOVED;
	if (doubtful || with_rules == NULL)
		style_apply(look, style);
	else
		look->hidden = ~0U;
	if (with_rules != NULL)
		*look = (struct look){ look->hidden & with_rules->hidden,
			with_rules->shape };
}
