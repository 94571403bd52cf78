/* What an IMAP server says: framing, LIST, QUOTA and BODYSTRUCTURE. */
#include "t/fuzz/fuzz.h"

#include "plugins/imap/quota/reply.h"
#include "plugins/imap/read/structure.h"
#include "plugins/imap/wire/list.h"
#include "plugins/imap/wire/uids.h"
#include "shared/value.h"

#define MOST_UIDS 100

/* Returns how many there were. */
static size_t
spell_values(GString *out, const struct imap_value *value, int depth)
{
	size_t count = 0;

	require(depth <= IMAP_MAX_DEPTH + 1);
	for (; value != NULL; value = value->next, count++) {
		g_string_append_printf(
		    out, " %d:%u:", value->type, value->length);
		if (value->type == IMAP_LIST) {
			require(spell_values(out, value->first, depth + 1) ==
			    value->length);
		} else if (value->type != IMAP_STREAMED) {
			require(value->text[value->length] == '\0');
			g_string_append_len(out, value->text, value->length);
		}
	}
	return count;
}

struct transcript {
	GString *out;
	uint64_t owed; /* to the sink */
};

static bool
note_section(void *context, const char *item, uint64_t size,
    struct error *err G_GNUC_UNUSED)
{
	struct transcript *transcript = context;

	require(transcript->owed == 0);
	transcript->owed = size;
	g_string_append(transcript->out, item);
	return true;
}

static bool
note_bytes(void *context, const char *bytes, size_t length,
    struct error *err G_GNUC_UNUSED)
{
	struct transcript *transcript = context;

	require(length <= transcript->owed);
	transcript->owed -= length;
	g_string_append_len(transcript->out, bytes, (ssize_t)length);
	return true;
}

/* All that the parser yields when it is fed pieces of this size. */
static GString *
transcribe(const struct input *input, size_t piece)
{
	struct transcript transcript = { .out = g_string_new(NULL) };
	struct imap_sink sink = { note_section, note_bytes, &transcript };
	g_autoptr(ImapParser) parser = imap_parser_new();
	g_auto(Error) err = { 0 };
	const char *at = input->bytes, *end = at + input->length;

	imap_parser_budget(parser, input->length, &sink);
	while (at < end) {
		size_t length = MIN(piece, (size_t)(end - at));
		struct imap_response *response;

		if (!imap_parser_feed(parser, &at, &length, &response, &err))
			return g_string_append(transcript.out, err.domain_code);
		if (response == NULL)
			continue;
		require(transcript.owed == 0);
		g_string_append_printf(transcript.out, "\n%s %u %s %d %s",
		    response->tag, response->number, response->name,
		    response->status, response->text);
		spell_values(transcript.out, response->values, 0);
		imap_response_free(response);
	}
	return transcript.out;
}

static void
check_folders(const GPtrArray *responses)
{
	g_autoptr(GPtrArray) entries = imap_entries_read(responses);

	for (unsigned i = 0; i < entries->len; i++) {
		const struct imap_entry *entry = entries->pdata[i];

		require(entry->name[0] != '\0' && is_line(entry->name));
		require(is_line(entry->wire_name));
		require(imap_entries_find(entries, entry->name) == entry);
	}
}

static void
check_quota(const GPtrArray *responses)
{
	g_auto(Error) err = { 0 };
	g_autoptr(GPtrArray) roots = quota_read_roots(responses, "INBOX", &err);

	require((roots == NULL) == (err.code != ERROR_NONE));
	for (unsigned i = 0; roots != NULL && i < roots->len; i++) {
		const char *root = roots->pdata[i];
		g_auto(Error) fault = { 0 };
		g_autoptr(json_object) quota =
		    quota_describe(root, quota_find(responses, root), &fault);

		require(i < QUOTA_MAX_ROOTS);
		require((quota == NULL) == (fault.code != ERROR_NONE));
	}
}

static void
check_values(const struct imap_response *response)
{
	g_autoptr(Outline) outline =
	    structure_outline(imap_member(response->values, "BODYSTRUCTURE"));
	g_autoptr(GArray) uids =
	    imap_uid_set(imap_after(response->values, 2), MOST_UIDS);

	if (outline != NULL)
		check_outline(outline);
	for (unsigned i = 0; uids != NULL && i < uids->len; i++)
		require(i < MOST_UIDS && g_array_index(uids, uint32_t, i) != 0);
}

void
fuzz_imap(const struct input *input)
{
	g_autoptr(GString) whole = transcribe(input, SIZE_MAX);
	g_autoptr(GString) split = transcribe(input, 1 + input->length % 7);
	g_auto(Error) err = { 0 };
	g_autoptr(GPtrArray) responses =
	    imap_parse(input->bytes, input->length, &err);

	require_same_bytes(whole, split);
	if (responses == NULL)
		return;
	check_folders(responses);
	check_quota(responses);
	for (unsigned i = 0; i < responses->len; i++)
		check_values(responses->pdata[i]);
}
