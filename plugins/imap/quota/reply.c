#include "plugins/imap/quota/reply.h"

#include "plugins/imap/wire/list.h"
#include "shared/value.h"

#define STORAGE_UNIT 1024

GPtrArray *
quota_read_roots(
    const GPtrArray *responses, const char *folder, struct error *err)
{
	g_autoptr(GPtrArray) roots = g_ptr_array_new();
	const struct imap_value *root = NULL;

	for (size_t i = 0; i < responses->len; i++) {
		const struct imap_response *response = responses->pdata[i];

		if (g_str_equal(response->name, "QUOTAROOT") &&
		    imap_names_folder(response->values, folder))
			root = response->values->next;
	}
	for (; root != NULL; root = root->next) {
		if (imap_name(root) == NULL || roots->len == QUOTA_MAX_ROOTS) {
			imap_malformed(err, "QUOTAROOT is not a few names");
			return NULL;
		}
		g_ptr_array_add(roots, (char *)root->text);
	}
	return g_steal_pointer(&roots);
}

bool
quota_names_root(const struct imap_response *response, const char *root)
{
	if (!g_str_equal(response->name, "QUOTAROOT"))
		return false;
	for (const struct imap_value *name = imap_after(response->values, 1);
	     name != NULL; name = name->next)
		if (g_strcmp0(imap_name(name), root) == 0)
			return true;
	return false;
}

const struct imap_response *
quota_find(const GPtrArray *responses, const char *root)
{
	for (size_t i = responses->len; i-- > 0;) {
		const struct imap_response *response = responses->pdata[i];

		if (g_str_equal(response->name, "QUOTA") &&
		    g_strcmp0(imap_name(response->values), root) == 0)
			return response;
	}
	return NULL;
}

static json_object *
bytes_value(const char *resource, uint64_t units)
{
	if ((!g_str_equal(resource, "STORAGE") &&
	        !g_str_equal(resource, "ANNOTATION-STORAGE")) ||
	    units > UINT64_MAX / STORAGE_UNIT)
		return NULL;
	return json_object_new_uint64(units * STORAGE_UNIT);
}

static bool
add_resource(json_object *resources, const struct imap_value *triple)
{
	g_autofree char *name = NULL;
	json_object *resource;
	uint64_t usage;
	uint64_t limit;

	if (imap_name(triple) == NULL ||
	    !imap_number(imap_after(triple, 1), &usage) ||
	    !imap_number(imap_after(triple, 2), &limit))
		return false;
	name = g_ascii_strup(triple->text, -1);
	resource = value_append_object(resources);
	value_put_string(resource, "name", name);
	value_put(resource, "usage", json_object_new_uint64(usage));
	value_put(resource, "limit", json_object_new_uint64(limit));
	value_put(resource, "usage_bytes", bytes_value(name, usage));
	value_put(resource, "limit_bytes", bytes_value(name, limit));
	return true;
}

static bool
add_resources(json_object *resources, const struct imap_value *list)
{
	if (list == NULL || list->type != IMAP_LIST || list->next != NULL)
		return false;
	for (const struct imap_value *triple = list->first; triple != NULL;
	     triple = imap_after(triple, 3))
		if (!add_resource(resources, triple))
			return false;
	return true;
}

json_object *
quota_describe(
    const char *root, const struct imap_response *response, struct error *err)
{
	g_autoptr(json_object) resources = json_object_new_array();
	json_object *quota;

	if (response != NULL &&
	    !add_resources(resources, response->values->next)) {
		imap_malformed(err,
		    "QUOTA is not a list of names with two numbers of 64 bits");
		return NULL;
	}
	quota = json_object_new_object();
	value_put_string(quota, "root", root);
	value_put_bool(quota, "unlimited", value_count(resources) == 0);
	value_put(quota, "resources", g_steal_pointer(&resources));
	return quota;
}

static bool
resource_has_room(json_object *resource, uint64_t size)
{
	const char *name = value_string(resource, "name");
	uint64_t usage = json_object_get_uint64(value_get(resource, "usage"));
	uint64_t limit = json_object_get_uint64(value_get(resource, "limit"));

	if (g_str_equal(name, "STORAGE"))
		return usage < limit && size / STORAGE_UNIT < limit - usage;
	return usage < limit || !g_str_equal(name, "MESSAGE");
}

bool
quota_has_room(json_object *roots, uint64_t size)
{
	value_each_item (roots, root)
		value_each_item (value_get(root, "resources"), resource)
			if (!resource_has_room(resource, size))
				return false;
	return true;
}
