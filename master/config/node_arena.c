/* Where nodes are made, and counted against the bounds. */
#include "master/config/node.h"

#include <string.h>

#include "master/config/bounds.h"

#define NODES_PER_BLOCK 512

struct arena {
	GPtrArray *blocks;
	GStringChunk *text;
	size_t nodes;
	size_t containers;
	size_t copies;
	size_t bytes;
};

static void
block_free(void *block)
{
	struct node *nodes = block;

	for (size_t i = 0; i < NODES_PER_BLOCK; i++) {
		if (nodes[i].children != NULL)
			g_ptr_array_unref(nodes[i].children);
		if (nodes[i].type == NODE_MAP && nodes[i].index != NULL)
			g_hash_table_unref(nodes[i].index);
	}
	g_free(block);
}

struct arena *
arena_new(void)
{
	struct arena *arena = g_new0(struct arena, 1);

	arena->blocks = g_ptr_array_new_with_free_func(block_free);
	arena->text = g_string_chunk_new(16384);
	return arena;
}

void
arena_free(struct arena *arena)
{
	if (arena == NULL)
		return;
	g_ptr_array_unref(arena->blocks);
	g_string_chunk_free(arena->text);
	g_free(arena);
}

const char *
arena_text(struct arena *arena, const char *text)
{
	return g_string_chunk_insert(arena->text, text);
}

const char *
arena_key(struct arena *arena, const char *key)
{
	return g_string_chunk_insert_const(arena->text, key);
}

bool
arena_spend(struct arena *arena, size_t bytes)
{
	arena->bytes += bytes;
	return arena->bytes <= CONFIG_MAX_TOTAL_BYTES &&
	    arena->copies <= CONFIG_MAX_COPIES &&
	    arena->nodes <= CONFIG_MAX_NODES &&
	    arena->containers <= CONFIG_MAX_CONTAINERS;
}

const char *
arena_excess(struct arena *arena)
{
	char words[128];

	if (arena_spend(arena, 0))
		return NULL;
	if (arena->copies > CONFIG_MAX_COPIES)
		g_snprintf(words, sizeof(words),
		    "aliases and interpolations repeat more than the limit of "
		    "%d values",
		    CONFIG_MAX_COPIES);
	else if (arena->nodes > CONFIG_MAX_NODES)
		g_snprintf(words, sizeof(words),
		    "the configuration has more than the limit of %d values",
		    CONFIG_MAX_NODES);
	else if (arena->containers > CONFIG_MAX_CONTAINERS)
		g_snprintf(words, sizeof(words),
		    "the configuration has more than the limit of %d lists and "
		    "maps",
		    CONFIG_MAX_CONTAINERS);
	else
		g_snprintf(words, sizeof(words),
		    "the configuration expands to more than the limit of %d "
		    "MiB of text",
		    CONFIG_MAX_TOTAL_BYTES >> 20);
	return arena_text(arena, words);
}

struct node *
node_new(struct arena *arena, enum node_type type, struct place place)
{
	size_t offset = arena->nodes++ % NODES_PER_BLOCK;

	if (offset == 0)
		g_ptr_array_add(
		    arena->blocks, g_new0(struct node, NODES_PER_BLOCK));
	struct node *block = arena->blocks->pdata[arena->blocks->len - 1];
	struct node *node = &block[offset];

	arena->containers += type == NODE_LIST || type == NODE_MAP;
	node->type = type;
	node->place = place;
	return node;
}

struct node *
node_new_string(struct arena *arena, const char *text, struct place place)
{
	struct node *node = node_new(arena, NODE_STRING, place);

	node->text = arena_text(arena, text);
	return node;
}

struct node *
node_copy_alone(struct arena *arena, const struct node *node)
{
	struct node *copy = node_new(arena, node->type, node->place);

	copy->literal = node->literal;
	copy->secret = node->secret;
	copy->from_file = node->from_file;
	copy->withheld = node->withheld;
	copy->origin = node->origin;
	copy->text = node->text;
	if (!node_is_container(node))
		copy->integer = node->integer; /* the whole union */
	arena->copies++;
	arena->bytes += (node->text != NULL ? strlen(node->text) : 0) +
	    (node->key != NULL ? strlen(node->key) : 0);
	return copy;
}

struct node *
node_copy(struct arena *arena, const struct node *node)
{
	struct node *copy = node_copy_alone(arena, node);

	node_each (node, child) {
		if (!arena_spend(arena, 0))
			break;
		node_add(copy, child->key, node_copy(arena, child));
	}
	return copy;
}
