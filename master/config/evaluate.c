/* What each form of ${...} gives. */
#include "master/config/evaluate.h"

#include <string.h>
#include <sys/stat.h>

#include "master/config/bounds.h"
#include "master/config/env.h"
#include "master/config/file.h"
#include "master/config/literal.h"
#include "master/config/path.h"

static struct node *
new_text(struct resolver *resolver, struct node *at, const char *text)
{
	if (!resolver_within_bounds(resolver, at, strlen(text)))
		return NULL;

	struct node *node = node_new_string(resolver->arena, text, at->place);

	node->literal = true;
	return node;
}

static struct node *
withhold(struct resolver *resolver, struct node *at)
{
	struct node *node = new_text(resolver, at, "");

	if (node != NULL)
		node->withheld = true;
	return node;
}

/* A piece of text for the node at. Settings get it as it was written. */
static char *
spell_for(const struct node *at, const struct node *piece)
{
	return at->secret || !node_is_free(at) ? node_spelling(piece) :
	                                         node_scalar_text(piece);
}

static struct node *
join(struct resolver *resolver, struct node *at,
    const struct expression *expression)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool secret = false, from_file = false, withheld = false;

	for (unsigned i = 0; i < expression->parts->len; i++) {
		const struct expression *part = expression_part(expression, i);

		if (part->type == EXPRESSION_TEXT) {
			g_string_append(text, part->text);
			continue;
		}

		struct node *piece = resolver_evaluate(resolver, at, part);

		if (piece == NULL)
			return NULL;
		if (node_is_container(piece))
			return resolver_fail(resolver, at,
			    "a list or map cannot be part of a string");

		g_autofree char *spelling = spell_for(at, piece);

		g_string_append(text, spelling);
		if (text->len > CONFIG_MAX_FILE_BYTES)
			return resolver_fail(resolver, at,
			    "the string is longer than the limit of %d MiB",
			    CONFIG_MAX_FILE_BYTES >> 20);
		secret |= piece->secret;
		from_file |= resolver_passes_on_file(piece);
		withheld |= piece->withheld;
	}

	struct node *joined = new_text(resolver, at, text->str);

	if (joined != NULL) {
		joined->secret = secret;
		joined->from_file = from_file;
		joined->withheld = withheld;
	}
	return joined;
}

/* Evaluates what says where a value is, which is no part of the value. */
static struct node *
evaluate_name(struct resolver *resolver, struct node *at,
    const struct expression *expression)
{
	bool marking = resolver->marking;
	bool is_key = expression->type == EXPRESSION_KEY;

	resolver->marking = false;

	struct node *name = is_key ?
	    join(resolver, at, expression) :
	    resolver_evaluate(resolver, at, expression_part(expression, 0));

	resolver->marking = marking;
	if (name == NULL)
		return NULL;
	if (name->text == NULL || name->type == NODE_NULL)
		return resolver_fail(
		    resolver, at, "a resolver's first argument is text");
	/* Errors show names. */
	if (name->secret)
		return resolver_fail(resolver, at,
		    "a credential cannot be the name of a key, variable or "
		    "file");
	return name;
}

const char *
resolve_name(
    struct resolver *resolver, struct node *at, const struct expression *call)
{
	const struct node *name = evaluate_name(resolver, at, call);

	return name != NULL ? name->text : NULL;
}

static struct node *
refuse_path(struct resolver *resolver, struct node *at, const char *path,
    const struct node *last, const char *name)
{
	/* A password that happens to hold ${x} must not be shown in part. */
	if (at->secret && !expression_is_reference(at->text))
		return resolver_fail(resolver, at,
		    "an interpolation refers to a key that does not exist; "
		    "write \\${ for the characters themselves");

	g_autofree char *suggestion = report_nearest_key(name, last);

	return resolver_fail(resolver, at,
	    "interpolation key '%s' does not exist%s", path, suggestion);
}

/* fallback, if not NULL, stands in for a key that is absent or unset. */
static struct node *
look_up(struct resolver *resolver, struct node *at, const char *path,
    struct node *fallback)
{
	const char *rest = path;
	struct node *node = path_start(at, &rest);
	g_auto(GStrv) names = path_split(rest);
	bool marking = resolver->marking;

	if (node == NULL || names == NULL)
		return refuse_path(resolver, at, path, NULL, "");
	for (char **name = names; *name != NULL; name++) {
		struct node *child = node_child(node, *name);

		if ((child == NULL || node_is_unset(child)) && fallback != NULL)
			return fallback;
		if (child == NULL)
			return refuse_path(resolver, at, path, node, *name);
		if (node_is_unset(child))
			return resolver_fail(resolver, at,
			    "interpolation key '%s' is unset (?\?\?)", path);
		child->is_source = true;
		resolver->marking = marking && name[1] == NULL;
		node = resolver_dereference(resolver, child);
		resolver->marking = marking;
		if (node == NULL || node->withheld)
			break;
	}
	return node;
}

static struct node *
from_source(struct resolver *resolver, struct node *at, const char *source,
    const char *text)
{
	if (resolver->marking)
		g_hash_table_add(resolver->secret_sources, g_strdup(source));
	if (!g_utf8_validate(text, -1, NULL))
		return resolver_fail(
		    resolver, at, "%s is not UTF-8 text", source);

	struct node *value = new_text(resolver, at, text);

	if (value != NULL) {
		value->origin = arena_text(resolver->arena, source);
		value->secret =
		    g_hash_table_contains(resolver->secret_sources, source);
	}
	return value;
}

static struct node *
read_variable(struct resolver *resolver, struct node *at, const char *name,
    struct node *fallback)
{
	const char *text = env_lookup(resolver->env, name);

	if (text != NULL) {
		struct node *value = from_source(resolver, at, name, text);

		/* It may be the password of an account that is not active. */
		if (value != NULL)
			value->secret |= g_str_has_suffix(name, "PASSWORD") ||
			    g_str_has_suffix(name, "_SECRET") ||
			    g_str_has_suffix(name, "_TOKEN");
		return value;
	}
	if (fallback == NULL)
		return resolver_fail(resolver, at,
		    "environment variable %s is not set; add it to the env "
		    "file",
		    name);
	if (node_is_container(fallback))
		return resolver_fail(resolver, at,
		    "the default of oc.env is text; quote its brackets");
	if (fallback->type == NODE_NULL || fallback->type == NODE_STRING)
		return fallback;

	g_autofree char *spelling = spell_for(at, fallback);
	struct node *value = new_text(resolver, at, spelling);

	if (value != NULL)
		value->secret = fallback->secret;
	return value;
}

static struct node *
read_secret_file(struct resolver *resolver, struct node *at, const char *name)
{
	g_autofree char *path = config_absolute_path(name);
	g_autofree char *word = shell_word(path);
	g_autofree char *problem = NULL;
	g_autofree char *text = config_file_read(path, &problem);
	struct stat status;

	if (text == NULL)
		return resolver_fail(
		    resolver, at, "secret_file %s: %s", path, problem);
	if (stat(path, &status) == 0 && (status.st_mode & S_IROTH) != 0)
		node_warn(resolver->findings, at,
		    "others can read the secret file %s; run: chmod 600 %s",
		    path, word);
	for (size_t end = strlen(text);
	     end > 0 && strchr("\r\n", text[end - 1]) != NULL; end--)
		text[end - 1] = '\0';

	struct node *value = from_source(resolver, at, path, text);

	if (value != NULL)
		value->from_file = true;
	return value;
}

static void
seal(struct node *node, const struct node *from)
{
	node->literal = true;
	node->secret = from->secret;
	node->from_file = resolver_passes_on_file(from);
	node->origin = from->origin;
	node_each (node, child)
		seal(child, from);
}

static struct node *
decode(struct resolver *resolver, struct node *at, struct node *text)
{
	if (text == NULL || text->withheld || text->type == NODE_NULL)
		return text;
	if (text->type != NODE_STRING)
		return resolver_fail(resolver, at, "oc.decode takes a string");
	if (!resolver_within_bounds(resolver, at, strlen(text->text)))
		return NULL;

	g_autofree char *problem = NULL;
	struct node *value =
	    literal_parse(resolver->arena, text->text, at->place, &problem);

	if (value == NULL)
		return resolver_fail(resolver, at, "oc.decode: %s",
		    text->secret ? "the text is not a value" : problem);
	seal(value, text);
	return value;
}

static struct node *
evaluate_reference(struct resolver *resolver, struct node *at,
    const struct expression *expression)
{
	struct node *name = evaluate_name(resolver, at, expression);
	struct node *fallback = NULL;

	if (name == NULL || name->withheld)
		return name;
	if (expression->type == EXPRESSION_KEY)
		return look_up(resolver, at, name->text, NULL);
	if (expression->parts->len > 1) {
		fallback = resolver_evaluate(
		    resolver, at, expression_part(expression, 1));
		if (fallback == NULL || fallback->withheld)
			return fallback;
	}
	if (expression->type == EXPRESSION_SELECT)
		return look_up(resolver, at, name->text,
		    fallback != NULL ?
		        fallback :
		        node_new(resolver->arena, NODE_NULL, at->place));
	if (resolver->mode == RESOLVE_WITHHOLDING)
		return withhold(resolver, at);
	if (expression->type == EXPRESSION_ENV)
		return read_variable(resolver, at, name->text, fallback);
	return read_secret_file(resolver, at, name->text);
}

static struct node *
evaluate_collection(struct resolver *resolver, struct node *at,
    const struct expression *expression)
{
	bool is_map = expression->type == EXPRESSION_MAP;
	struct node *node =
	    node_new(resolver->arena, is_map ? NODE_MAP : NODE_LIST, at->place);

	for (unsigned i = 0; i < expression->parts->len; i++) {
		const char *key =
		    is_map ? expression_part(expression, i++)->text : NULL;

		if (is_map && (key == NULL || node_get(node, key) != NULL))
			return resolver_fail(resolver, at,
			    "the keys of a map in ${...} are bare and "
			    "distinct");

		struct node *item = resolver_evaluate(
		    resolver, at, expression_part(expression, i));

		if (item != NULL)
			item = resolver_freeze(resolver, at, item, 0);
		if (item == NULL)
			return NULL;
		node_add(node, is_map ? arena_text(resolver->arena, key) : NULL,
		    item);
	}
	return node;
}

struct node *
resolver_evaluate(struct resolver *resolver, struct node *at,
    const struct expression *expression)
{
	struct node *word;

	switch (expression->type) {
	case EXPRESSION_TEXT:
		return new_text(resolver, at, expression->text);
	case EXPRESSION_WORD:
		word =
		    literal_word(resolver->arena, expression->text, at->place);
		word->literal = true;
		return word;
	case EXPRESSION_JOIN:
		return join(resolver, at, expression);
	case EXPRESSION_LIST:
	case EXPRESSION_MAP:
		return evaluate_collection(resolver, at, expression);
	case EXPRESSION_DECODE:
		return decode(resolver, at,
		    resolver_evaluate(
		        resolver, at, expression_part(expression, 0)));
	default:
		return evaluate_reference(resolver, at, expression);
	}
}
