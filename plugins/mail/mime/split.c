#include "plugins/mail/mime/split.h"

#include <string.h>

#include "plugins/mail/mime/header.h"
#include "plugins/mail/mime/params.h"

/* Longer ones would make the search for them slow. The standard allows 70. */
#define MAX_BOUNDARY_BYTES 250

struct span {
	const char *start;
	const char *end;
	bool cut;
};

/* A boundary line, from the line end before it through its own. */
struct delimiter {
	const char *start;
	const char *end;
	bool closes;
};

struct splitter {
	int parts_left;
	bool types_alone; /* the server has described the rest */
};

static void read_entity(struct part *part, struct span span,
    const char *default_type, int depth, struct splitter *splitter);

/* Whether a line that starts with the boundary has nothing else. */
static bool
read_line_end(const char *at, const char *end, struct delimiter *found)
{
	found->closes = end - at >= 2 && at[0] == '-' && at[1] == '-';
	if (found->closes)
		at += 2;
	while (at < end && (*at == ' ' || *at == '\t' || *at == '\r'))
		at++;
	found->end = at < end ? at + 1 : end;
	return at == end || *at == '\n';
}

/* span starts at the start of a line. */
static bool
find_delimiter(struct span span, const char *boundary, struct delimiter *found)
{
	size_t length = strlen(boundary);

	for (const char *line = span.start; line != NULL;) {
		size_t left = (size_t)(span.end - line);

		if (left >= length + 2 && line[0] == '-' && line[1] == '-' &&
		    memcmp(line + 2, boundary, length) == 0 &&
		    read_line_end(line + 2 + length, span.end, found)) {
			if (line > span.start)
				line--;
			if (line > span.start && line[-1] == '\r')
				line--;
			found->start = line;
			return true;
		}
		line = memchr(line, '\n', left);
		if (line != NULL)
			line++;
	}
	return false;
}

static void
set_content(struct part *part, struct span span)
{
	part->content = span.start;
	part->content_length = (size_t)(span.end - span.start);
	part->content_cut = span.cut;
}

static void
add_remainder(struct part *parent, struct span span)
{
	struct part *part = part_new(parent);

	part->type = g_strdup("application/octet-stream");
	part->size = span.end - span.start;
	set_content(part, span);
}

/* Leaves out an end that may turn out to belong to a delimiter. */
static const char *
certain_end(struct span span)
{
	const char *end = span.end;
	const char *newline =
	    memrchr(span.start, '\n', (size_t)(end - span.start));

	if (newline != NULL && (newline + 1 == end || newline[1] == '-'))
		end = newline;
	return end > span.start && end[-1] == '\r' ? end - 1 : end;
}

static void
read_children(
    struct part *part, struct span body, int depth, struct splitter *splitter)
{
	bool digest = strcmp(part->type, "multipart/digest") == 0;
	struct delimiter delimiter;

	if (part->boundary == NULL ||
	    strlen(part->boundary) > MAX_BOUNDARY_BYTES ||
	    !find_delimiter(body, part->boundary, &delimiter))
		return;
	for (bool more = true; more && !delimiter.closes;) {
		body.start = delimiter.end;
		if (--splitter->parts_left < 0) {
			add_remainder(part, body);
			return;
		}

		struct span child = body;

		more = find_delimiter(body, part->boundary, &delimiter);
		if (more)
			child =
			    (struct span){ body.start, delimiter.start, false };
		else if (child.cut)
			child.end = certain_end(child);
		read_entity(part_new(part), child,
		    digest ? "message/rfc822" : NULL, depth + 1, splitter);
	}
}

/* Returns where the body starts. */
static const char *
read_header(struct part *part, struct span span, const char *default_type,
    bool type_alone)
{
	static const char *const names[] = { "Content-Type",
		"Content-Disposition", "Content-Transfer-Encoding",
		"Content-ID" };
	char *fields[G_N_ELEMENTS(names)] = { 0 };
	size_t length = header_scan(span.start, (size_t)(span.end - span.start),
	    names, fields, type_alone ? 1 : G_N_ELEMENTS(names));
	g_autoptr(GHashTable) type_params = params_new();
	g_autoptr(GHashTable) other_params = params_new();
	g_autofree char *type = params_parse(type_params, fields[0]);
	g_autofree char *disposition = params_parse(other_params, fields[1]);
	g_autofree char *encoding = params_parse(other_params, fields[2]);

	part_describe(part,
	    &(struct part_header){
	        .type = type != NULL ? type : default_type,
	        .type_params = type_params,
	        .disposition = disposition,
	        .disposition_params = other_params,
	        .encoding = encoding,
	        .content_id = fields[3],
	    });
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		g_free(fields[i]);
	return span.start + length;
}

/* Scripts leave out the blank line of a part that has no header. */
static bool
starts_with_text(struct span span)
{
	const char *at = span.start;

	while (at < span.end && *at != ':' && *at != '\n')
		at++;
	return at < span.end ? *at == '\n' && at - span.start > 1 : !span.cut;
}

static void
read_entity(struct part *part, struct span span, const char *default_type,
    int depth, struct splitter *splitter)
{
	struct span header = span;

	if (depth > 0 && starts_with_text(span))
		header.end = header.start;
	span.start =
	    read_header(part, header, default_type, splitter->types_alone);
	part->size = span.end - span.start;
	set_content(part, span);
	if (!part_is_multipart_type(part) || depth >= MIME_MAX_DEPTH)
		return;
	read_children(part, span, depth, splitter);
	/* Without its boundaries, it can at least be read. */
	if (part->children == NULL) {
		g_free(part->type);
		part->type = g_strdup("text/plain");
	}
}

static struct part *
split(struct span span, bool types_alone)
{
	struct part *root = part_new(NULL);
	struct splitter splitter = { MIME_MAX_PARTS, types_alone };

	read_entity(root, span, NULL, 0, &splitter);
	return root;
}

struct part *
split_message(const char *bytes, size_t length)
{
	return split((struct span){ bytes, bytes + length, false }, false);
}

struct part *
split_message_start(const char *bytes, size_t length)
{
	return split((struct span){ bytes, bytes + length, true }, false);
}

bool
split_is_sloppy(const char *header, size_t length)
{
	static const char *const names[] = { "Content-Type",
		"Content-Transfer-Encoding" };
	char *fields[G_N_ELEMENTS(names)];

	header_scan(header, length, names, fields, G_N_ELEMENTS(names));

	g_autofree char *type = fields[0];
	g_autofree char *encoding = fields[1];

	return params_are_sloppy(type) || params_are_sloppy(encoding) ||
	    (encoding != NULL && strchr(encoding, ';') != NULL);
}

/* Copies only as far as the two trees agree. */
static void
copy_contents(struct part *to, const struct part *from)
{
	if (strcmp(to->type, from->type) != 0)
		return;
	if (to->children == NULL || from->children == NULL) {
		if (to->children == from->children)
			set_content(to,
			    (struct span){ from->content,
			        from->content + from->content_length,
			        from->content_cut });
		return;
	}
	for (size_t i = 0; i < MIN(to->children->len, from->children->len); i++)
		copy_contents(to->children->pdata[i], from->children->pdata[i]);
}

void
split_fill_message(
    struct part *root, const char *bytes, size_t length, bool cut)
{
	struct part *found =
	    split((struct span){ bytes, bytes + length, cut }, true);

	copy_contents(root, found);
	part_free(found);
}

void
split_fill_part(struct part *part, const char *bytes, size_t length, bool cut)
{
	struct span span = { bytes, bytes + length, cut };
	struct splitter splitter = { MIME_MAX_PARTS, true };

	if (part->children == NULL) {
		set_content(part, span);
		return;
	}

	struct part *found = part_new(NULL);

	found->type = g_strdup(part->type);
	found->boundary = g_strdup(part->boundary);
	read_children(found, span, 1, &splitter);
	copy_contents(part, found);
	part_free(found);
}
