/* Walking the tree, and changing its shape. */
#include "master/config/node.h"

#include <string.h>

/* Up to this size, a scan of a map is quicker than a hash table. */
#define SMALL_MAP 24
/* In bytes, roughly. Each of many findings holds one. */
#define LONGEST_PATH 400

size_t
node_count(const struct node *node)
{
	return node != NULL && node->children != NULL ? node->children->len : 0;
}

struct node *
node_item(const struct node *node, size_t index)
{
	return index < node_count(node) ? node->children->pdata[index] : NULL;
}

struct node **
node_begin(const struct node *node)
{
	return node_count(node) > 0 ? (struct node **)node->children->pdata :
	                              NULL;
}

struct node **
node_end(const struct node *node)
{
	return node_count(node) > 0 ? node_begin(node) + node_count(node) :
	                              NULL;
}

struct node *
node_get(const struct node *map, const char *key)
{
	if (map == NULL || map->type != NODE_MAP)
		return NULL;
	if (map->index != NULL)
		return g_hash_table_lookup(map->index, key);
	node_each (map, member)
		if (strcmp(member->key, key) == 0)
			return member;
	return NULL;
}

struct node *
node_child(const struct node *node, const char *name)
{
	uint64_t index = 0;

	if (node == NULL || node->type != NODE_LIST)
		return node_get(node, name);
	if (!g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT, &index, NULL))
		return NULL;
	return node_item(node, index);
}

struct node *
node_at(struct node *node, const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, ".", -1);

	for (char **name = names; *name != NULL; name++)
		node = node_child(node, *name);
	return node;
}

const char *
node_string(const struct node *node)
{
	return node != NULL && node->type == NODE_STRING ? node->text : NULL;
}

bool
node_is_container(const struct node *node)
{
	return node != NULL &&
	    (node->type == NODE_LIST || node->type == NODE_MAP);
}

bool
node_is_free(const struct node *node)
{
	return node->field == NULL || node->field->type == FIELD_ANY;
}

bool
node_is_unset(const struct node *node)
{
	return node_string(node) != NULL && !node->literal &&
	    strcmp(node->text, "???") == 0;
}

bool
node_is_interpolation(const struct node *node)
{
	return node_string(node) != NULL && !node->literal &&
	    strstr(node->text, "${") != NULL;
}

void
node_append(struct node *list, struct node *item)
{
	node_add(list, NULL, item);
}

void
node_add(struct node *map, const char *key, struct node *member)
{
	if (map->children == NULL)
		map->children = g_ptr_array_new();
	member->position = map->children->len;
	g_ptr_array_add(map->children, member);
	member->parent = map;
	member->key = key;
	if (map->type != NODE_MAP)
		return;
	if (map->index != NULL) {
		g_hash_table_insert(map->index, (char *)key, member);
	} else if (node_count(map) > SMALL_MAP) {
		map->index = g_hash_table_new(g_str_hash, g_str_equal);
		node_each (map, each)
			g_hash_table_insert(
			    map->index, (char *)each->key, each);
	}
}

void
node_remove(struct node *node)
{
	struct node *parent = node->parent;

	g_ptr_array_remove(parent->children, node);
	for (unsigned i = 0; i < node_count(parent); i++)
		node_item(parent, i)->position = i;
	if (parent->type == NODE_MAP && parent->index != NULL)
		g_hash_table_remove(parent->index, node->key);
}

void
node_stand_in(struct node *node, const struct node *original)
{
	node->parent = original->parent;
	node->key = original->key;
	node->position = original->position;
}

/* Gives node the content of from, but leaves it its position. */
static void
refill(struct node *node, struct node from)
{
	node_stand_in(&from, node);
	from.field = node->field;
	*node = from;
	node_each (node, child)
		child->parent = node;
}

void
node_become(struct node *node, struct node *other)
{
	struct node old = *node;
	struct node new = *other;

	/*
	 * A swap, so that each array still has one owner in the arena. node
	 * goes last, as a child that both hold belongs to it.
	 */
	refill(other, old);
	refill(node, new);
}

static void
append_path(GString *path, const struct node *node)
{
	if (node->parent == NULL)
		return;
	append_path(path, node->parent);
	if (path->len >= LONGEST_PATH)
		return;
	if (node->parent->type == NODE_MAP)
		g_string_append_printf(path, "%s%.*s", path->len > 0 ? "." : "",
		    LONGEST_PATH, node->key);
	else
		g_string_append_printf(path, "[%u]", node->position);
}

char *
node_path(const struct node *node)
{
	GString *path = g_string_new(NULL);

	append_path(path, node);
	return g_string_free(path, FALSE);
}

int
node_depth(const struct node *node)
{
	int depth = 0;

	while ((node = node->parent) != NULL)
		depth++;
	return depth;
}

int
node_height(const struct node *node)
{
	int height = 0;

	node_each (node, child) {
		int below = node_height(child) + 1;

		height = MAX(height, below);
	}
	return height;
}
