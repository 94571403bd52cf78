#include "master/commands/edit/yaml_file.h"

#include <string.h>

#include "master/commands/terminal.h"
#include "master/config/yaml_text.h"
#include "shared/bare_word.h"

#define INDENT 2

/* The configuration's own reader goes first, as it bounds depth and size. */
static bool
parse(struct yaml_file *yaml, struct findings *findings)
{
	const GString *text = yaml->file->text;
	g_autoptr(Arena) arena = arena_new();
	yaml_parser_t parser;
	bool ok;

	yaml_document_delete(&yaml->document);
	if (yaml_parse(arena, yaml->file->path, text->str, text->len,
	        findings) == NULL)
		return false;
	yaml_parser_initialize(&parser);
	yaml_parser_set_input_string(
	    &parser, (const unsigned char *)text->str, text->len);
	ok = yaml_parser_load(&parser, &yaml->document) == 1 ||
	    findings_fail(findings, NULL, NULL, "%s:%zu: %s", yaml->file->path,
	        parser.problem_mark.line + 1, parser.problem);
	yaml_parser_delete(&parser);
	return ok;
}

struct yaml_file *
yaml_file_open(const char *path)
{
	g_autoptr(YamlFile) yaml = g_new0(struct yaml_file, 1);
	g_autoptr(Findings) findings = findings_new();

	yaml->file = text_file_open(path);
	if (yaml->file == NULL)
		return NULL;
	if (yaml->file->original == NULL) {
		complain("%s does not exist\n"
		         "`arbiter-server bootstrap --server` writes it",
		    path);
		return NULL;
	}
	if (!parse(yaml, findings)) {
		complain_of(findings);
		return NULL;
	}
	return g_steal_pointer(&yaml);
}

void
yaml_file_free(struct yaml_file *yaml)
{
	if (yaml == NULL)
		return;
	text_file_free(yaml->file);
	yaml_document_delete(&yaml->document);
	g_free(yaml);
}

bool
yaml_file_refuse(const struct yaml_file *yaml)
{
	return complain("%s is laid out in a way that this command cannot "
	                "edit safely\nmake the change by hand",
	    yaml->file->path);
}

static bool
is_kind(const yaml_node_t *node, yaml_node_type_t type)
{
	return node != NULL && node->type == type;
}

static yaml_node_t *
node_numbered(struct yaml_file *yaml, int number)
{
	return yaml_document_get_node(&yaml->document, number);
}

yaml_node_t *
yaml_file_root(struct yaml_file *yaml)
{
	yaml_node_t *root = yaml_document_get_root_node(&yaml->document);

	return yaml_file_is_null(root) ? NULL : root;
}

static yaml_node_pair_t *
find_pair(struct yaml_file *yaml, yaml_node_t *map, const char *key)
{
	if (!is_kind(map, YAML_MAPPING_NODE))
		return NULL;
	for (yaml_node_pair_t *pair = map->data.mapping.pairs.start;
	     pair < map->data.mapping.pairs.top; pair++)
		if (g_strcmp0(yaml_file_text(node_numbered(yaml, pair->key)),
		        key) == 0)
			return pair;
	return NULL;
}

yaml_node_t *
yaml_file_member(struct yaml_file *yaml, yaml_node_t *map, const char *key)
{
	yaml_node_pair_t *pair = find_pair(yaml, map, key);

	return pair != NULL ? node_numbered(yaml, pair->value) : NULL;
}

yaml_node_t *
yaml_file_first_key(struct yaml_file *yaml, yaml_node_t *map)
{
	if (!is_kind(map, YAML_MAPPING_NODE) ||
	    map->data.mapping.pairs.start == map->data.mapping.pairs.top)
		return NULL;
	return node_numbered(yaml, map->data.mapping.pairs.start->key);
}

size_t
yaml_file_count(const yaml_node_t *list)
{
	if (!is_kind(list, YAML_SEQUENCE_NODE))
		return 0;
	return list->data.sequence.items.top - list->data.sequence.items.start;
}

yaml_node_t *
yaml_file_item(struct yaml_file *yaml, yaml_node_t *list, size_t index)
{
	if (index >= yaml_file_count(list))
		return NULL;
	return node_numbered(yaml, list->data.sequence.items.start[index]);
}

const char *
yaml_file_text(const yaml_node_t *scalar)
{
	const char *text;

	if (!is_kind(scalar, YAML_SCALAR_NODE))
		return NULL;
	text = (const char *)scalar->data.scalar.value;
	if (scalar->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    bare_word_type(text) == BARE_NULL)
		return NULL;
	return text;
}

bool
yaml_file_is_null(const yaml_node_t *node)
{
	return node == NULL ||
	    (node->type == YAML_SCALAR_NODE && yaml_file_text(node) == NULL);
}

bool
yaml_file_is_block(const yaml_node_t *node)
{
	if (is_kind(node, YAML_MAPPING_NODE))
		return node->data.mapping.style == YAML_BLOCK_MAPPING_STYLE;
	return is_kind(node, YAML_SEQUENCE_NODE) &&
	    node->data.sequence.style == YAML_BLOCK_SEQUENCE_STYLE;
}

/* libyaml counts characters, and we need bytes. */
static size_t
offset_of(const struct yaml_file *yaml, yaml_mark_t mark)
{
	const char *text = yaml->file->text->str;

	return g_utf8_offset_to_pointer(text, (long)mark.index) - text;
}

/* A block's own end mark lies beyond the comments that follow it. */
static size_t
end_of(struct yaml_file *yaml, yaml_node_t *node)
{
	while (yaml_file_is_block(node))
		node = node_numbered(yaml,
		    node->type == YAML_MAPPING_NODE ?
		        node->data.mapping.pairs.top[-1].value :
		        node->data.sequence.items.top[-1]);
	return offset_of(yaml, node->end_mark);
}

/* Just past the next such character, or else the end of the text. */
static size_t
past(const struct yaml_file *yaml, size_t offset, char character)
{
	const GString *text = yaml->file->text;
	const char *found = strchr(text->str + offset, character);

	return found != NULL ? (size_t)(found - text->str) + 1 : text->len;
}

/* Goes back over the characters of set. */
static size_t
before(const struct yaml_file *yaml, size_t offset, const char *set)
{
	while (offset > 0 &&
	    strchr(set, yaml->file->text->str[offset - 1]) != NULL)
		offset--;
	return offset;
}

static bool
splice(struct yaml_file *yaml, size_t start, size_t end, const char *text)
{
	g_autoptr(Findings) findings = findings_new();

	/* An alias has the marks of its anchor, which lies earlier. */
	if (end < start)
		return yaml_file_refuse(yaml);
	text_file_splice(yaml->file, start, end, text);
	return parse(yaml, findings) || yaml_file_refuse(yaml);
}

static bool
insert_lines(struct yaml_file *yaml, size_t at, size_t indent, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(GString) block = g_string_new(NULL);

	if (at > 0 && yaml->file->text->str[at - 1] != '\n')
		g_string_append_c(block, '\n');
	for (char **line = lines; *line != NULL; line++)
		g_string_append_printf(
		    block, "%*s%s\n", (int)indent, "", *line);
	return splice(yaml, at, at, block->str);
}

/* The comments in a stretch that is to go, each as a line; for g_free(). */
static char *
comments_in(const struct yaml_file *yaml, size_t start, size_t end, int indent)
{
	const char *text = yaml->file->text->str;
	GString *lines = g_string_new(NULL);

	for (size_t at = start + 1; at < end; at++) {
		size_t length;

		if (text[at] != '#' || !g_ascii_isspace(text[at - 1]))
			continue;
		length = strcspn(text + at, "\r\n");
		g_string_append_printf(
		    lines, "%*s%.*s\n", indent, "", (int)length, text + at);
		at += length;
	}
	return g_string_free(lines, FALSE);
}

bool
yaml_file_replace(struct yaml_file *yaml, yaml_node_t *map, const char *key,
    const char *value)
{
	yaml_node_pair_t *pair = find_pair(yaml, map, key);
	yaml_node_t *name = node_numbered(yaml, pair->key);
	yaml_node_t *old = node_numbered(yaml, pair->value);
	size_t start = past(yaml, end_of(yaml, name), ':');
	size_t end = end_of(yaml, old);
	g_autofree char *comments = comments_in(yaml, start - 1,
	    old->type == YAML_SCALAR_NODE ? offset_of(yaml, old->start_mark) :
	                                    end,
	    (int)name->start_mark.column);
	g_autofree char *text = g_strconcat(
	    " ", value, *comments != '\0' ? "\n" : "", comments, NULL);

	return splice(yaml, start, end, text);
}

/* "a: {b: value}", or the same as a block. */
static char *
nest(char **keys, const char *value, bool block)
{
	GString *text = g_string_new(NULL);
	int depth = 0;

	for (; keys[depth + 1] != NULL; depth++)
		if (block)
			g_string_append_printf(text, "%s:\n%*s", keys[depth],
			    (depth + 1) * INDENT, "");
		else
			g_string_append_printf(text, "%s: {", keys[depth]);
	g_string_append_printf(text, "%s: %s", keys[depth], value);
	while (!block && depth-- > 0)
		g_string_append_c(text, '}');
	return g_string_free(text, FALSE);
}

/* owner is the key that holds map; NULL for the root. */
static bool
add_member(struct yaml_file *yaml, yaml_node_t *owner, yaml_node_t *map,
    char **keys, const char *value)
{
	bool block = map == NULL || yaml_file_is_block(map);
	g_autofree char *member = nest(keys, value, block);
	yaml_node_t *first = yaml_file_first_key(yaml, map);
	g_autofree char *text = NULL;
	size_t at;

	if (map == NULL)
		return insert_lines(yaml, yaml->file->text->len, 0, member);
	/* A new map would hide the whole of one that << merges in. */
	if (map->type != YAML_MAPPING_NODE ||
	    (keys[1] != NULL && find_pair(yaml, map, "<<") != NULL))
		return yaml_file_refuse(yaml);
	if (block) {
		at = owner != NULL ? past(yaml, end_of(yaml, owner), '\n') :
		                     offset_of(yaml, map->end_mark);
		return insert_lines(yaml, at, first->start_mark.column, member);
	}
	at = past(yaml, offset_of(yaml, map->start_mark), '{');
	text = g_strconcat(member, first != NULL ? ", " : "", NULL);
	return splice(yaml, at, at, text);
}

bool
yaml_file_set(struct yaml_file *yaml, const char *key, const char *value)
{
	g_auto(GStrv) keys = g_strsplit(key, ".", -1);
	yaml_node_t *map = yaml_file_root(yaml);
	yaml_node_t *owner = NULL;

	for (char **at = keys;; at++) {
		yaml_node_pair_t *pair = find_pair(yaml, map, *at);
		yaml_node_t *inner;

		if (pair == NULL)
			return add_member(yaml, owner, map, at, value);
		if (at[1] == NULL)
			return yaml_file_replace(yaml, map, *at, value);
		inner = node_numbered(yaml, pair->value);
		if (yaml_file_is_null(inner)) {
			g_autofree char *member = nest(at + 1, value, false);
			g_autofree char *text = g_strdup_printf("{%s}", member);

			return yaml_file_replace(yaml, map, *at, text);
		}
		owner = node_numbered(yaml, pair->key);
		map = inner;
	}
}

/* Finds the dash of a block list's item, and the start of the dash's line. */
static bool
find_dash(struct yaml_file *yaml, yaml_node_t *item, size_t *line, size_t *dash)
{
	const char *text = yaml->file->text->str;
	size_t after =
	    before(yaml, offset_of(yaml, item->start_mark), " \t\r\n");

	*dash = after > 0 ? after - 1 : 0;
	*line = before(yaml, *dash, " ");
	return (text[*dash] == '-' &&
	           (*line == 0 || text[*line - 1] == '\n')) ||
	    yaml_file_refuse(yaml);
}

bool
yaml_file_insert(
    struct yaml_file *yaml, yaml_node_t *list, size_t index, const char *item)
{
	size_t count = yaml_file_count(list);
	yaml_node_t *near = yaml_file_item(yaml, list, MIN(index, count - 1));
	g_autofree char *text = NULL;
	size_t at, line, dash;

	if (yaml_file_is_block(list)) {
		if (!find_dash(yaml, near, &line, &dash))
			return false;
		at =
		    index < count ? line : past(yaml, end_of(yaml, near), '\n');
		text = g_strconcat("- ", item, NULL);
		return insert_lines(yaml, at, dash - line, text);
	}
	if (count == 0) {
		at = past(yaml, offset_of(yaml, list->start_mark), '[');
		text = g_strdup(item);
	} else if (index < count) {
		at = offset_of(yaml, near->start_mark);
		text = g_strconcat(item, ", ", NULL);
	} else {
		at = end_of(yaml, near);
		text = g_strconcat(", ", item, NULL);
	}
	return splice(yaml, at, at, text);
}

bool
yaml_file_remove(struct yaml_file *yaml, yaml_node_t *list, size_t index)
{
	const char *text = yaml->file->text->str;
	yaml_node_t *item = yaml_file_item(yaml, list, index);
	size_t start = offset_of(yaml, item->start_mark);
	size_t end = end_of(yaml, item);
	g_autofree char *comments = NULL;
	size_t line, dash;

	end += strspn(text + end, " \t");
	if (!yaml_file_is_block(list)) {
		if (text[end] == ',')
			end += 1 + strspn(text + end + 1, " ");
		else if (text[end] == ']')
			start = before(yaml, start, ", ");
		return splice(yaml, start, end, "");
	}
	if (!find_dash(yaml, item, &line, &dash))
		return false;
	end = past(yaml, end, '\n');
	comments = comments_in(yaml, dash, end, (int)(dash - line));
	return splice(yaml, line, end, comments);
}
