#include "master/commands/edit/env_file.h"

#include <sys/stat.h>

#include <errno.h>
#include <string.h>

#include "master/commands/terminal.h"
#include "master/config/env.h"
#include "shared/plugin.h"

#define OTHER_BLOCK "miscellaneous"
#define PLUGIN_BLOCK "arbiter-"

/* The file taken apart. A variable's lines include the comments beside it. */
struct layout {
	GString *header;
	GString *loose; /* comments that belong to no variable yet */
	GHashTable *lines; /* by variable: a GString */
	GPtrArray *names; /* in the order of the file */
	GHashTable *hints; /* the variable of each "# NAME=default" line */
};

char *
env_block(const struct config_variable *variable)
{
	return variable->plugin != NULL ?
	    g_strconcat(PLUGIN_BLOCK, variable->plugin, NULL) :
	    g_strdup(OTHER_BLOCK);
}

static char *
assignment(const char *name, const char *value)
{
	GString *line = g_string_new(name);

	g_string_append_c(line, '=');
	if (strpbrk(value, " \f\t\r\n#'\"\\") == NULL)
		return g_string_free(g_string_append(line, value), FALSE);
	g_string_append_c(line, '"');
	for (; *value != '\0'; value++) {
		static const char special[] = "\n\r\t\"\\";
		const char *found = strchr(special, *value);

		if (found != NULL)
			g_string_append_printf(
			    line, "\\%c", "nrt\"\\"[found - special]);
		else
			g_string_append_c(line, *value);
	}
	return g_string_free(g_string_append_c(line, '"'), FALSE);
}

/* The line that stands for a variable which has no value. */
static char *
blank_line(const struct config_variable *variable)
{
	g_autofree char *line = assignment(variable->name,
	    variable->fallback != NULL ? variable->fallback : "");

	return g_strconcat(variable->fallback != NULL ? "# " : "", line, NULL);
}

static bool
is_heading(const char *line)
{
	static const char start[] = "# " PLUGIN_BLOCK;

	return strcmp(line, "# " OTHER_BLOCK) == 0 ||
	    (g_str_has_prefix(line, start) &&
	        plugin_find(line + strlen(start)) != NULL);
}

static void
free_string(void *string)
{
	g_string_free(string, TRUE);
}

static void
move_text(GString *to, GString *from)
{
	g_string_append(to, from->str);
	g_string_truncate(from, 0);
}

static GString *
keep_entry(struct layout *layout, const char *name, const char *line)
{
	GString *lines = g_hash_table_lookup(layout->lines, name);

	if (lines == NULL) {
		char *key = g_strdup(name);

		lines = g_string_new(NULL);
		g_ptr_array_add(layout->names, key);
		g_hash_table_insert(layout->lines, key, lines);
	}
	move_text(lines, layout->loose);
	g_string_append_printf(lines, "%s\n", line);
	return lines;
}

/* Comments that end a paragraph stay with what came before them. */
static void
end_paragraph(struct layout *layout, GString *last_entry)
{
	if (last_entry != NULL)
		move_text(last_entry, layout->loose);
	else if (layout->names->len == 0 && layout->loose->len > 0)
		move_text(
		    layout->header, g_string_append_c(layout->loose, '\n'));
}

static void
take_apart(struct layout *layout, const char *text)
{
	g_auto(GStrv) lines =
	    g_regex_split_simple("\\r\\n?|\\n", text, G_REGEX_RAW, 0);
	GString *last_entry = NULL;

	for (char **at = lines; *at != NULL; at++) {
		const char *line = g_strchomp(*at);
		const char *hinted = g_hash_table_lookup(layout->hints, line);
		g_autofree char *name = NULL;
		g_autofree char *value = NULL;
		enum env_line kind = env_parse_line(line, &name, &value);

		if (kind == ENV_ENTRY || hinted != NULL) {
			last_entry = keep_entry(
			    layout, hinted != NULL ? hinted : name, line);
		} else if (kind == ENV_BLANK || is_heading(line)) {
			end_paragraph(layout, last_entry);
			last_entry = NULL;
		} else {
			g_string_append_printf(layout->loose, "%s\n", line);
		}
	}
	end_paragraph(layout, last_entry);
}

/* Moves a variable's lines out of the layout. False if it has none. */
static bool
write_entry(GString *out, struct layout *layout, const char *name)
{
	GString *lines = g_hash_table_lookup(layout->lines, name);

	if (lines != NULL)
		move_text(out, lines);
	return lines != NULL;
}

/* plugin is NULL for the last block, which takes all that is left. */
static void
write_block(GString *out, struct layout *layout, const GPtrArray *variables,
    const char *plugin)
{
	g_autoptr(GString) body = g_string_new(NULL);
	g_autofree char *block =
	    env_block(&(struct config_variable){ .plugin = plugin });

	for (unsigned i = 0; i < variables->len; i++) {
		const struct config_variable *variable = variables->pdata[i];

		if (g_strcmp0(variable->plugin, plugin) == 0 &&
		    !write_entry(body, layout, variable->name) &&
		    !variable->satisfied) {
			g_autofree char *line = blank_line(variable);

			g_string_append_printf(body, "%s\n", line);
		}
	}
	for (unsigned i = 0; plugin == NULL && i < layout->names->len; i++)
		write_entry(body, layout, layout->names->pdata[i]);
	if (body->len > 0)
		g_string_append_printf(out, "# %s\n%s\n", block, body->str);
}

void
env_file_arrange(struct text_file *file, const GPtrArray *variables)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GString) loose = g_string_new(NULL);
	g_autoptr(GHashTable) lines =
	    g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_string);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) hints =
	    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct layout layout = { out, loose, lines, names, hints };

	for (unsigned i = 0; i < variables->len; i++) {
		const struct config_variable *variable = variables->pdata[i];

		if (variable->fallback != NULL)
			g_hash_table_insert(
			    hints, blank_line(variable), variable->name);
	}
	take_apart(&layout, file->text->str);
	for (size_t i = 0; plugin_registry[i] != NULL; i++)
		write_block(out, &layout, variables, plugin_registry[i]->name);
	write_block(out, &layout, variables, NULL);

	/* Every part ends in a blank line, which the last does not need. */
	if (loose->len > 0)
		move_text(out, loose);
	else if (out->len > 0)
		g_string_truncate(out, out->len - 1);
	text_file_splice(file, 0, file->text->len, out->str);
}

/* The last before the =, since "export" holds names too. */
static size_t
name_offset(const char *line, const char *name)
{
	return g_strrstr_len(line, (ssize_t)strcspn(line, "="), name) - line;
}

/* Where the comment after an entry begins, or else its line end. */
static size_t
entry_length(const char *line, const char *value)
{
	const char *comment = strstr(line, " #");

	if (comment == NULL || strchr(value, '#') != NULL)
		return strlen(line);
	return comment - line;
}

void
env_file_set(struct text_file *file, const char *name, const char *value)
{
	g_auto(GStrv) lines = g_strsplit_set(file->text->str, "\r\n", -1);
	g_autofree char *entry = assignment(name, value);
	g_autofree char *added = NULL;
	size_t size = file->text->len, start = size, end = size, offset = 0;

	/* The last entry of a name is the one that counts. */
	for (char **line = lines; *line != NULL; line++) {
		g_autofree char *its_name = NULL;
		g_autofree char *its_value = NULL;

		if (env_parse_line(*line, &its_name, &its_value) == ENV_ENTRY &&
		    strcmp(its_name, name) == 0) {
			start = offset + name_offset(*line, name);
			end = offset + entry_length(*line, its_value);
		}
		offset += strlen(*line) + 1;
	}
	if (start == size)
		added = g_strconcat(
		    size > 0 && file->text->str[size - 1] != '\n' ? "\n" : "",
		    entry, "\n", NULL);
	text_file_splice(file, start, end, added != NULL ? added : entry);
}

bool
env_file_save(const struct text_file *file)
{
	/* First, since the new file takes its mode from the old. */
	if (file->original != NULL && chmod(file->path, MODE_SECRET) != 0)
		return complain("cannot make %s private: %s", file->path,
		    g_strerror(errno));
	return text_file_save(file, MODE_SECRET);
}
