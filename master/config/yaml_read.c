/*
 * libyaml's events to a tree. The event API lets depth and aliases be bounded
 * as they come. No error quotes the text, which may be a password.
 */
#include <string.h>
#include <yaml.h>

#include "master/config/bounds.h"
#include "master/config/file.h"
#include "master/config/report.h"
#include "master/config/yaml_text.h"

#define STANDARD_TAG "tag:yaml.org,2002:"

struct reader {
	struct arena *arena;
	struct findings *findings;
	const char *file;
	const char *text;
	size_t length;
	yaml_parser_t parser;
	yaml_event_t event;
	GHashTable *anchors;
};

static struct node *read_node(struct reader *reader, int depth);

static struct place
place_of(const struct reader *reader, yaml_mark_t mark)
{
	return (struct place){ reader->file, (int)mark.line + 1 };
}

static struct place
here(const struct reader *reader)
{
	return place_of(reader, reader->event.start_mark);
}

static struct node *
refuse(const struct reader *reader, const char *reason)
{
	report_place(reader->findings, here(reader), "%s", reason);
	return NULL;
}

static bool
report_syntax(const struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	struct place place = place_of(reader, parser->problem_mark);
	const char *problem =
	    parser->problem != NULL ? parser->problem : "out of memory";
	const char *hint = "";

	if (parser->error == YAML_READER_ERROR) {
		place.line = 1;
		for (size_t i = 0; i < parser->problem_offset; i++)
			place.line += reader->text[i] == '\n';
	}
	if (g_strstr_len(reader->text, (ssize_t)reader->length,
	        ":" NO_BREAK_SPACE) != NULL)
		hint = NO_BREAK_SPACE_HINT;
	else if (strstr(problem, "cannot start any token") != NULL)
		hint = "; indent with spaces, not tabs, and quote a value that "
		       "starts with @, % or `";
	else if (strstr(problem, "mapping values are not allowed") != NULL)
		hint = "; check the indentation, and quote a value that holds "
		       "a colon and a space";
	else if (strstr(problem, "expected ',' or") != NULL)
		hint = "; inside [ ] or { }, quote a value that holds ${...}";
	if (parser->context == NULL)
		return report_place(reader->findings, place,
		    "invalid YAML: %s%s", problem, hint);
	return report_place(reader->findings, place,
	    "invalid YAML: %s (%s at line %d)%s", problem, parser->context,
	    place_of(reader, parser->context_mark).line, hint);
}

static bool
advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	return yaml_parser_parse(&reader->parser, &reader->event) ||
	    report_syntax(reader);
}

static bool
tag_is(const yaml_char_t *tag, const char *name)
{
	return g_str_has_prefix((const char *)tag, STANDARD_TAG) &&
	    strcmp((const char *)tag + strlen(STANDARD_TAG), name) == 0;
}

static bool
apply_tag(struct node *node, const yaml_char_t *tag)
{
	static const char *const names[] = { [NODE_NULL] = "null",
		[NODE_BOOL] = "bool",
		[NODE_INT] = "int",
		[NODE_FLOAT] = "float",
		[NODE_STRING] = "str",
		[NODE_LIST] = "seq",
		[NODE_MAP] = "map" };

	if (node->type == NODE_STRING && !tag_is(tag, "str"))
		yaml_type_scalar(node);
	if (node->type == NODE_INT && tag_is(tag, "float")) {
		node->type = NODE_FLOAT;
		node->real = (double)node->integer;
	}
	return tag_is(tag, names[node->type]);
}

static struct node *
read_text(struct reader *reader)
{
	const char *text = (const char *)reader->event.data.scalar.value;

	if (strlen(text) != reader->event.data.scalar.length)
		return refuse(reader, "a value may not hold a NUL character");
	return node_new_string(reader->arena, text, here(reader));
}

static bool
is_plain(const struct reader *reader)
{
	return reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    reader->event.data.scalar.tag == NULL;
}

static struct node *
read_alias(struct reader *reader, int depth)
{
	const struct node *anchored = g_hash_table_lookup(
	    reader->anchors, reader->event.data.alias.anchor);

	if (anchored == NULL)
		return refuse(reader,
		    "this alias names no anchor that is complete before it; "
		    "quote a value that starts with *");
	if (depth + node_height(anchored) > CONFIG_MAX_DEPTH)
		return refuse(reader,
		    "this alias is nested deeper than the limit "
		    "of " G_STRINGIFY(CONFIG_MAX_DEPTH) " levels");
	return node_copy(reader->arena, anchored);
}

static bool
read_items(struct reader *reader, struct node *list, int depth)
{
	while (advance(reader)) {
		if (reader->event.type == YAML_SEQUENCE_END_EVENT)
			return true;

		struct node *item = read_node(reader, depth + 1);

		if (item == NULL)
			return false;
		item->flow |= list->flow;
		node_append(list, item);
	}
	return false;
}

static void
take_members(struct node *map, struct node *from)
{
	node_each (from, member) {
		struct node *earlier = node_get(map, member->key);

		if (earlier != NULL)
			node_become(earlier, member);
		else
			node_add(map, member->key, member);
	}
}

/* Merged keys come first. The map's own win, then those of the first source. */
static bool
apply_merge_key(struct reader *reader, struct node *map, struct node *sources)
{
	struct node *merged = node_new(reader->arena, NODE_MAP, map->place);
	bool several = sources->type == NODE_LIST;

	for (size_t i = several ? node_count(sources) : 1; i > 0; i--) {
		struct node *source =
		    several ? node_item(sources, i - 1) : sources;

		if (source->type != NODE_MAP)
			return report_place(reader->findings, sources->place,
			    "<< takes a map or a list of maps");
		take_members(merged, source);
	}
	take_members(merged, map);
	merged->flow = map->flow;
	node_become(map, merged);
	return true;
}

/* A key is its spelling, so a folder may be named 2026 or No. */
static const char *
read_key(struct reader *reader, int depth)
{
	const yaml_event_t *event = &reader->event;
	struct place place = here(reader);

	/* The usual key, which needs no node. */
	if (event->type == YAML_SCALAR_EVENT && is_plain(reader) &&
	    event->data.scalar.anchor == NULL)
		return arena_key(
		    reader->arena, (const char *)event->data.scalar.value);

	const struct node *key = read_node(reader, depth + 1);

	if (key != NULL && key->text == NULL)
		report_place(reader->findings, place,
		    "a key must be text; quote one that starts with { or [");
	return key != NULL ? key->text : NULL;
}

static bool
read_member(
    struct reader *reader, struct node *map, struct node **sources, int depth)
{
	struct place place = here(reader);
	bool merges = reader->event.type == YAML_SCALAR_EVENT &&
	    is_plain(reader) &&
	    strcmp((const char *)reader->event.data.scalar.value, "<<") == 0;
	const char *key = read_key(reader, depth);

	if (key == NULL)
		return false;

	const struct node *first = merges ? *sources : node_get(map, key);

	if (first != NULL)
		return report_place(reader->findings, place,
		    "%s: duplicate key, first set at line %d", key,
		    first->place.line);

	struct node *value =
	    advance(reader) ? read_node(reader, depth + 1) : NULL;

	if (value == NULL)
		return false;
	value->place = place;
	value->flow |= map->flow;
	if (merges)
		*sources = value;
	else
		node_add(map, key, value);
	return true;
}

static bool
read_members(struct reader *reader, struct node *map, int depth)
{
	struct node *sources = NULL;

	while (advance(reader)) {
		if (reader->event.type == YAML_MAPPING_END_EVENT)
			return sources == NULL ||
			    apply_merge_key(reader, map, sources);
		if (!read_member(reader, map, &sources, depth))
			return false;
	}
	return false;
}

/* The node that the current event begins, as yet with no children. */
static struct node *
begin_node(struct reader *reader, yaml_char_t **anchor, yaml_char_t **tag)
{
	const yaml_event_t *event = &reader->event;
	struct node *node = NULL;

	if (event->type == YAML_SCALAR_EVENT) {
		*anchor = event->data.scalar.anchor;
		*tag = event->data.scalar.tag;
		node = read_text(reader);
		if (node != NULL && is_plain(reader))
			yaml_type_scalar(node);
	} else if (event->type == YAML_SEQUENCE_START_EVENT) {
		*anchor = event->data.sequence_start.anchor;
		*tag = event->data.sequence_start.tag;
		node = node_new(reader->arena, NODE_LIST, here(reader));
		node->flow = event->data.sequence_start.style ==
		    YAML_FLOW_SEQUENCE_STYLE;
	} else {
		*anchor = event->data.mapping_start.anchor;
		*tag = event->data.mapping_start.tag;
		node = node_new(reader->arena, NODE_MAP, here(reader));
		node->flow =
		    event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
	}
	return node;
}

static struct node *
read_written(struct reader *reader, int depth)
{
	yaml_char_t *anchor = NULL, *tag = NULL;
	struct node *node = begin_node(reader, &anchor, &tag);

	if (node == NULL)
		return NULL;
	if (tag != NULL && !apply_tag(node, tag))
		return refuse(reader,
		    "this tag is unknown or does not fit its value; quote a "
		    "value that starts with !");

	const char *name = anchor != NULL ?
	    arena_text(reader->arena, (const char *)anchor) :
	    NULL;

	if ((node->type == NODE_LIST && !read_items(reader, node, depth)) ||
	    (node->type == NODE_MAP && !read_members(reader, node, depth)))
		return NULL;
	/* A copy, as a later merge key may take the node apart. */
	if (name != NULL)
		g_hash_table_insert(reader->anchors, (char *)name,
		    node_copy(reader->arena, node));
	return node;
}

static struct node *
read_node(struct reader *reader, int depth)
{
	if (depth > CONFIG_MAX_DEPTH)
		return refuse(reader,
		    "nested deeper than the limit "
		    "of " G_STRINGIFY(CONFIG_MAX_DEPTH) " levels");

	struct node *node = reader->event.type == YAML_ALIAS_EVENT ?
	    read_alias(reader, depth) :
	    read_written(reader, depth);

	if (node != NULL && !arena_spend(reader->arena, 0))
		return refuse(reader, arena_excess(reader->arena));
	return node;
}

static struct node *
read_stream(struct reader *reader)
{
	struct node *root = NULL;

	while (advance(reader)) {
		if (reader->event.type == YAML_STREAM_END_EVENT)
			return root != NULL ?
			    root :
			    node_new(reader->arena, NODE_MAP,
			        (struct place){ reader->file, 1 });
		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;

		struct place start = here(reader);
		struct node *document =
		    advance(reader) ? read_node(reader, 0) : NULL;

		if (document == NULL)
			return NULL;
		if (document->type == NODE_NULL)
			continue;
		if (root != NULL) {
			report_place(reader->findings, start,
			    "a second YAML document; a file holds only one");
			return NULL;
		}
		root = document;
	}
	return NULL;
}

/* libyaml reads all of them before it gives an event. */
static bool
check_directives(const struct reader *reader)
{
	const char *at = reader->text, *end = at + reader->length;
	int count = 0;

	for (; (at = memmem(at, end - at, "%TAG", strlen("%TAG"))) != NULL;
	     at++)
		count++;
	return count <= CONFIG_MAX_TAG_DIRECTIVES ||
	    report_place(reader->findings, (struct place){ reader->file, 0 },
	        "more than the limit of %d %%TAG directives",
	        CONFIG_MAX_TAG_DIRECTIVES);
}

struct node *
yaml_parse(struct arena *arena, const char *file, const char *text,
    size_t length, struct findings *findings)
{
	g_autoptr(GHashTable) anchors =
	    g_hash_table_new(g_str_hash, g_str_equal);
	struct reader reader = {
		.arena = arena,
		.findings = findings,
		.file = file != NULL ? arena_text(arena, file) : NULL,
		.text = text,
		.length = length,
		.anchors = anchors,
	};

	if (!check_directives(&reader))
		return NULL;
	if (!yaml_parser_initialize(&reader.parser))
		g_error("out of memory");
	yaml_parser_set_input_string(
	    &reader.parser, (const unsigned char *)text, length);
	arena_spend(arena, length);

	struct node *root = read_stream(&reader);

	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	return root;
}

struct node *
yaml_read(struct arena *arena, const char *path, struct findings *findings)
{
	g_autofree char *problem = NULL;
	g_autofree char *text = config_file_read(path, &problem);

	if (text == NULL) {
		report_place(
		    findings, (struct place){ path, 0 }, "%s", problem);
		return NULL;
	}
	return yaml_parse(arena, path, text, strlen(text), findings);
}
