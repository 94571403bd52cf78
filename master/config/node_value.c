/* Nodes to and from JSON values, and scalars as text. */
#include "master/config/node.h"

#include <math.h>
#include <string.h>

#include "shared/sharing.h"

void
node_set_scalar(struct arena *arena, struct node *node, json_object *scalar)
{
	node->text = NULL;
	switch (json_object_get_type(scalar)) {
	case json_type_boolean:
		node->type = NODE_BOOL;
		node->truth = json_object_get_boolean(scalar);
		break;
	case json_type_int:
		node->type = NODE_INT;
		node->integer = json_object_get_int64(scalar);
		break;
	case json_type_double:
		node->type = NODE_FLOAT;
		node->real = json_object_get_double(scalar);
		break;
	case json_type_string:
		node->type = NODE_STRING;
		node->text = arena_text(arena, value_text(scalar));
		break;
	default:
		node->type = NODE_NULL;
	}
}

struct node *
node_from_json(struct arena *arena, json_object *value, struct place place)
{
	struct node *node = node_new(arena, NODE_NULL, place);

	if (json_object_is_type(value, json_type_array)) {
		node->type = NODE_LIST;
		value_each_item (value, item)
			node_append(node, node_from_json(arena, item, place));
	} else if (json_object_is_type(value, json_type_object)) {
		node->type = NODE_MAP;
		value_each_member (value, member)
			node_add(node, arena_text(arena, member.key),
			    node_from_json(arena, member.val, place));
	} else {
		node_set_scalar(arena, node, value);
	}
	return node;
}

json_object *
node_json(const struct node *node)
{
	switch (node->type) {
	case NODE_BOOL:
		return json_object_new_boolean(node->truth);
	case NODE_INT:
		return json_object_new_int64(node->integer);
	case NODE_FLOAT:
		return json_object_new_double(node->real);
	case NODE_STRING:
		return json_object_new_string(node->text);
	case NODE_LIST:
		return json_object_new_array_ext(MAX((int)node_count(node), 1));
	case NODE_MAP:
		return json_object_new_object();
	default:
		return NULL;
	}
}

void
node_json_add(json_object *holder, const struct node *child, json_object *taken)
{
	if (child->key != NULL)
		sharing_put(holder, child->key, taken);
	else
		value_append(holder, taken);
}

char *
real_text(double real)
{
	char text[48];
	int decimals = 0;

	if (!isfinite(real))
		return g_strdup(isnan(real) ? "nan" :
		        real < 0            ? "-inf" :
		                              "inf");
	do
		g_snprintf(text, sizeof(text), "%.*e", decimals, real);
	while (g_ascii_strtod(text, NULL) != real && ++decimals < 17);

	int exponent = (int)g_ascii_strtoll(strchr(text, 'e') + 1, NULL, 10);

	if (exponent < -4 || exponent >= 16)
		return g_strdup(text);
	return g_strdup_printf("%.*f", MAX(decimals - exponent, 1), real);
}

char *
node_scalar_text(const struct node *node)
{
	switch (node->type) {
	case NODE_BOOL:
		return g_strdup(node->truth ? "True" : "False");
	case NODE_INT:
		return g_strdup_printf("%" G_GINT64_FORMAT, node->integer);
	case NODE_FLOAT:
		return real_text(node->real);
	case NODE_STRING:
		return g_strdup(node->text);
	default:
		return g_strdup("None");
	}
}

char *
node_spelling(const struct node *node)
{
	if (node->type != NODE_NULL && node->text != NULL)
		return g_strdup(node->text);
	return node_scalar_text(node);
}
