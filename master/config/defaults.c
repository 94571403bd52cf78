#include "master/config/defaults.h"

#include <string.h>

#include "master/config/report.h"

size_t
choice_count(const struct node *choice)
{
	if (choice == NULL || choice->type == NODE_NULL)
		return 0;
	return choice->type == NODE_LIST ? node_count(choice) : 1;
}

const struct node *
choice_item(const struct node *choice, size_t index)
{
	return choice->type == NODE_LIST ? node_item(choice, index) : choice;
}

static bool
check_name(const char *name, struct place place, struct findings *findings)
{
	if (name == NULL || name[0] == '\0')
		return report_place(findings, place,
		    "defaults: expected a name, `group: name` or `group: "
		    "[names]`");
	if (strstr(name, "${") != NULL)
		return report_place(findings, place,
		    "defaults: interpolation is not supported in a defaults "
		    "list");
	if (strcmp(name, "???") == 0)
		return report_place(findings, place,
		    "defaults: the choice is unset (?\?\?); name a config");
	if (g_str_has_prefix(name, "hydra/") ||
	    g_str_has_prefix(name, "/hydra/"))
		return report_place(findings, place,
		    "defaults: %s: hydra settings are not supported", name);
	return true;
}

static bool
read_target(struct arena *arena, const char *text, struct entry *entry,
    struct findings *findings)
{
	if (!check_name(text, entry->place, findings))
		return false;

	const char *at = strchr(text, '@');
	g_autofree char *path = g_strndup(text, strcspn(text, "@"));

	entry->path = arena_text(arena, path);
	entry->package = at != NULL ? at + 1 : NULL;
	for (size_t i = 0; i < choice_count(entry->choice); i++) {
		const struct node *name = choice_item(entry->choice, i);

		/* ??? asks for a choice, which an override may yet give. */
		if (!(name == entry->choice && node_is_unset(name)) &&
		    !check_name(name->type != NODE_NULL ? name->text : NULL,
		        name->place, findings))
			return false;
	}
	return true;
}

static bool
skip_keyword(const char **text, const char *keyword)
{
	if (!g_str_has_prefix(*text, keyword))
		return false;
	*text += strlen(keyword);
	*text += strspn(*text, " ");
	return true;
}

bool
entry_parse(struct arena *arena, const struct node *item, struct entry *entry,
    struct findings *findings)
{
	*entry = (struct entry){ .kind = ENTRY_CONFIG, .place = item->place };
	if (g_strcmp0(item->text, "_self_") == 0) {
		entry->kind = ENTRY_SELF;
		return true;
	}
	if (item->type != NODE_MAP)
		return read_target(arena, item->text, entry, findings);
	if (node_count(item) != 1)
		return report_place(findings, item->place,
		    "defaults: each entry holds one group; start the next with "
		    "a dash");

	const char *text = node_item(item, 0)->key;

	entry->choice = node_item(item, 0);
	entry->optional = skip_keyword(&text, "optional ");
	entry->kind =
	    skip_keyword(&text, "override ") ? ENTRY_OVERRIDE : ENTRY_GROUP;
	entry->optional |= skip_keyword(&text, "optional ");
	return read_target(arena, text, entry, findings);
}

bool
entry_from_override(struct arena *arena, const struct override *override,
    struct entry *entry, struct findings *findings)
{
	*entry = (struct entry){ .kind = ENTRY_GROUP,
		.choice = override->value,
		.place = override->place };
	if (override->action == OVERRIDE_FORCE)
		return report_place(findings, override->place,
		    "%s: ++ is for values; a group takes + or nothing",
		    override->key);
	return read_target(arena, override->key, entry, findings);
}

static void
append_segment(GString *path, char separator, const char *segment)
{
	if (path->len > 0 && segment[0] != '\0')
		g_string_append_c(path, separator);
	g_string_append(path, segment);
}

char *
config_path_join(const char *group, const char *path)
{
	g_autoptr(GString) joined = g_string_new(path[0] == '/' ? "" : group);
	g_auto(GStrv) segments = g_strsplit(path, "/", -1);

	for (char **segment = segments; *segment != NULL; segment++) {
		if (strcmp(*segment, "..") == 0) {
			const char *slash = strrchr(joined->str, '/');

			if (joined->len == 0)
				return NULL;
			g_string_truncate(joined,
			    slash != NULL ? (size_t)(slash - joined->str) : 0);
		} else if (strcmp(*segment, ".") != 0) {
			append_segment(joined, '/', *segment);
		}
	}
	if (g_str_has_suffix(joined->str, ".yaml"))
		g_string_truncate(joined, joined->len - strlen(".yaml"));
	return g_string_free(g_steal_pointer(&joined), FALSE);
}

char *
config_path_group(const char *path)
{
	const char *slash = strrchr(path, '/');

	return g_strndup(path, slash != NULL ? (size_t)(slash - path) : 0);
}

char *
package_join(const char *base, const char *written, const char *path)
{
	GString *package = g_string_new(base);
	g_auto(GStrv) segments = g_strsplit_set(written, "./", -1);
	g_autofree char *group =
	    g_strdelimit(config_path_group(path), "/", '.');
	g_autofree char *name = g_path_get_basename(path);

	for (char **segment = segments; *segment != NULL; segment++) {
		if (strcmp(*segment, "_global_") == 0)
			g_string_truncate(package, 0);
		else if (strcmp(*segment, "_group_") == 0)
			g_string_assign(package, group);
		else if (strcmp(*segment, "_name_") == 0)
			append_segment(package, '.', name);
		else if (strcmp(*segment, "_here_") != 0)
			append_segment(package, '.', *segment);
	}
	return g_string_free(package, FALSE);
}

char *
package_header(const char *text)
{
	for (;; text += strcspn(text, "\r\n")) {
		text += strspn(text, " \t\r\n");
		if (g_str_has_prefix(text, "---") || text[0] == '%')
			continue;
		if (text[0] != '#')
			return NULL;
		text += strspn(text, "# \t");
		if (!g_str_has_prefix(text, "@package"))
			continue;
		text += strlen("@package");

		size_t gap = strspn(text, ": \t");
		size_t length = strcspn(text + gap, " \t\r\n");

		if (gap > 0 && length > 0)
			return g_strndup(text + gap, length);
	}
}

bool
packages_meet(const char *one, const char *other)
{
	size_t common = MIN(strlen(one), strlen(other));

	return common == 0 ||
	    (strncmp(one, other, common) == 0 &&
	        strchr(".", one[common]) != NULL &&
	        strchr(".", other[common]) != NULL);
}

bool
package_is_record(const char *package)
{
	g_auto(GStrv) names = g_strsplit(package, ".", -1);

	if (g_str_has_prefix(package, "arbiter.agent."))
		return g_strv_length(names) == 3;
	return g_strv_length(names) == 4 &&
	    (g_str_has_prefix(package, "arbiter.account.") ||
	        g_str_has_prefix(package, "arbiter.policy."));
}

char *
package_copy_message(const char *file, const char *header)
{
	return g_strdup_printf(
	    "%s: its '# @package' line makes it change %s; if it is a copy, "
	    "put its own name in that line",
	    file, header);
}

char *
package_header_clash(const char *file, const char *header)
{
	if (header == NULL || !package_is_record(header))
		return NULL;

	g_autofree char *folder = g_path_get_dirname(file);
	g_autofree char *own = g_path_get_basename(file);
	g_autofree char *named =
	    g_strconcat(strrchr(header, '.') + 1, ".yaml", NULL);
	g_autofree char *other = g_build_filename(folder, named, NULL);

	if (strcmp(own, named) == 0 || !g_file_test(other, G_FILE_TEST_EXISTS))
		return NULL;
	return package_copy_message(file, header);
}
