/* The IMAP response parser and command writer. */
#include "t/unit/unit.h"

#include "plugins/imap/wire/exchange.h"
#include "plugins/imap/wire/list.h"

#define PLENTY 100000000

static const struct {
	const char *wire;
	const char *parsed;
} readings[] = {
	{ "* 3 fetch (UID 7 FLAGS (\\Seen $a))\r\n",
	    "* 3 FETCH (UID 7 FLAGS (\\Seen $a));" },
	{ "a1 OK [COPYUID 1 2:3 4:5] Done (0.1 s\r\n",
	    "a1 0 OK COPYUID 1 2:3 4:5|Done (0.1 s;" },
	{ "* OK ends like a literal {5}\r\n* 1 EXISTS\r\n",
	    "* 0 OK |ends like a literal {5};* 1 EXISTS ;" },
	{ "* LIST () \"/\" {6}\r\na\r\n{1}\r\n",
	    "* 0 LIST () '/' 'a\r\n{1}';" },
	{ "* X {0}\r\n {1}\r\n\r\r\n", "* 0 X '' '\r';" },
	{ "* X \"a\\\"b\\\\\" \"\" NIL\r\n", "* 0 X 'a\"b\\' '' NIL;" },
	{ "* 1 FETCH (BODY[HEADER.FIELDS (A B)]<0> \"x\")\r\n",
	    "* 1 FETCH (BODY[HEADER.FIELDS (A B)]<0> 'x');" },
	{ "* LIST () \".\" [Gmail]\n", "* 0 LIST () '.' [Gmail];" },
	{ "* SEARCH 2 3\r\n\r\n+ go {1}\r\n", "* 0 SEARCH |2 3;+ 0  ;" },
	/* What lax servers send. */
	{ "* 1 FETCH (X \"say \"hi\"!\" Y (a)(b)\r\n",
	    "* 1 FETCH (X 'say \"hi\"!' Y (a) (b));" },
	{ "* 1 FETCH  (A 1)) \r\n", "* 1 FETCH (A 1);" },
	{ "* 1 FETCH (A \"open {1}\r\nx)\r\n", "* 1 FETCH (A 'open ' 'x');" },
	{ "* 1 FETCH (A 1)\r\n* 2 FETCH (A {3}\r\nx", "* 1 FETCH (A 1);" },
};

static void
show_values(GString *out, const struct imap_value *value)
{
	for (; value != NULL; value = value->next) {
		if (value->type == IMAP_LIST) {
			g_string_append_c(out, '(');
			show_values(out, value->first);
			g_string_append_c(out, ')');
		} else if (value->type == IMAP_STREAMED) {
			g_string_append_printf(out, "<%u>", value->length);
		} else {
			g_string_append_printf(out,
			    value->type == IMAP_STRING ? "'%s'" : "%s",
			    value->text);
		}
		if (value->next != NULL)
			g_string_append_c(out, ' ');
	}
}

/* What the parser makes of the text in pieces, or the error's domain code. */
static char *
read_in_pieces(const char *text, size_t piece, uint64_t budget,
    const struct imap_sink *sink)
{
	g_autoptr(ImapParser) parser = imap_parser_new();
	g_autoptr(GString) out = g_string_new(NULL);
	g_auto(Error) err = { 0 };
	const char *end = text + strlen(text);

	imap_parser_budget(parser, budget, sink);
	while (text < end) {
		size_t length = MIN(piece, (size_t)(end - text));
		struct imap_response *response;

		if (!imap_parser_feed(parser, &text, &length, &response, &err))
			return g_strdup(err.domain_code);
		if (response == NULL)
			continue;
		g_string_append_printf(out, "%s %u %s ", response->tag,
		    response->number, response->name);
		show_values(out, response->values);
		g_string_append_printf(out, "%s%s;",
		    response->text[0] != '\0' ? "|" : "", response->text);
		imap_response_free(response);
	}
	return g_strdup(out->str);
}

static void
assert_reads(const char *wire, uint64_t budget, const char *expected)
{
	g_autofree char *parsed = read_in_pieces(wire, SIZE_MAX, budget, NULL);

	assert_string_equal(parsed, expected);
}

static void
replies_read_the_same_in_pieces_of_any_size(void **state G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(readings); i++) {
		const char *wire = readings[i].wire;

		for (size_t piece = 1; piece <= strlen(wire); piece++) {
			g_autofree char *parsed =
			    read_in_pieces(wire, piece, PLENTY, NULL);

			assert_string_equal(parsed, readings[i].parsed);
		}
	}
}

static void
noise_reads_the_same_whole_and_byte_by_byte(void **state G_GNUC_UNUSED)
{
	static const char *const scraps[] = { "* ", "1 ", "FETCH ", "OK ", "(",
		")", "\"", "\\", "{", "}", "2", "{2}\r\n", "{0}\n", "\r\n", "[",
		"]", "BODY[", " ", "+", "SEARCH " };
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (int round = 0; round < 5000; round++) {
		g_autoptr(GString) noise = g_string_new(NULL);
		g_autofree char *whole = NULL;
		g_autofree char *split = NULL;

		for (int i = 0; i < 30; i++)
			g_string_append(noise,
			    scraps[g_rand_int(dice) % G_N_ELEMENTS(scraps)]);
		whole = read_in_pieces(noise->str, SIZE_MAX, PLENTY, NULL);
		split = read_in_pieces(noise->str, 1, PLENTY, NULL);
		assert_string_equal(whole, split);
	}
}

static void
the_budget_covers_every_byte_and_announcement(void **state G_GNUC_UNUSED)
{
	g_autofree char *opens = g_strnfill(IMAP_MAX_VALUES, '(');
	g_autofree char *crowded = g_strconcat("* X ", opens, "\r\n", NULL);

	assert_reads("* X {1}\r\na\r\n", 12, "* 0 X 'a';");
	assert_reads("* X {1}\r\na\r\n", 11, "response_too_large");
	assert_reads("* X {4294967296}\r\n", PLENTY, "response_too_large");
	assert_reads(
	    "* X {99999999999999999999999}\r\n", PLENTY, "response_too_large");
	assert_reads("* a line that never ends", 10, "response_too_large");
	assert_reads(crowded, PLENTY, "response_too_large");
}

static void
deep_lists_spare_the_rest_of_their_row(void **state G_GNUC_UNUSED)
{
	g_autofree char *opens = g_strnfill(3000, '(');
	g_autofree char *closes = g_strnfill(3000, ')');
	g_autofree char *row =
	    g_strconcat("* 1 FETCH (BODY ", opens, closes, " UID 9)\r\n", NULL);
	g_auto(Error) err = { 0 };
	g_autoptr(GPtrArray) responses = imap_parse(row, strlen(row), &err);

	assert_int_equal(imap_fetched_uid(responses->pdata[0]), 9);
}

static bool
note_begin(
    void *out, const char *item, uint64_t size, struct error *err G_GNUC_UNUSED)
{
	g_string_append_printf(out, "%s:%d:", item, (int)size);
	return true;
}

static bool
note_bytes(void *out, const char *bytes, size_t length,
    struct error *err G_GNUC_UNUSED)
{
	g_string_append_len(out, bytes, (ssize_t)length);
	return true;
}

static void
only_sections_go_to_the_sink(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) sunk = g_string_new(NULL);
	struct imap_sink sink = { note_begin, note_bytes, sunk };
	g_autofree char *parsed = read_in_pieces(
	    "* 1 FETCH (X {1}\r\nx BODY[2]<0> {3}\r\nabc BODY[3] \"de\")\r\n",
	    2, PLENTY, &sink);

	assert_string_equal(
	    parsed, "* 1 FETCH (X 'x' BODY[2]<0> <3> BODY[3] 'de');");
	assert_string_equal(sunk->str, "BODY[2]<0>:3:abcBODY[3]:2:de");
}

static void
uid_sets_are_bounded_and_strict(void **state G_GNUC_UNUSED)
{
	static const char *const wrong[] = { "1:4294967295", "0", "1,", "1:*",
		"4294967297", "1:5", "1x" };
	struct imap_value set = { .type = IMAP_ATOM, .text = "9,4:2" };
	g_autoptr(GArray) uids = imap_uid_set(&set, 4);
	const uint32_t expected[] = { 9, 2, 3, 4 };

	assert_int_equal(uids->len, 4);
	assert_memory_equal(uids->data, expected, sizeof(expected));
	for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
		set.text = wrong[i];
		assert_null(imap_uid_set(&set, 4));
	}
}

static void
the_writer_quotes_or_counts_every_string(void **state G_GNUC_UNUSED)
{
	g_autoptr(ImapExchange) exchange = imap_exchange_new();
	g_autoptr(GArray) uids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	const uint32_t some[] = { 1, 2, 3, 7, UINT32_MAX };
	const struct imap_command *command;

	g_array_append_vals(uids, some, G_N_ELEMENTS(some));
	command = imap_ask(exchange, "X %s %U", "a\"\\ {1}", uids);
	assert_string_equal(
	    command->text->str, "X \"a\\\"\\\\ {1}\" 1:3,7,4294967295");
	assert_int_equal(command->literals->len, 0);
	command = imap_ask(exchange, "X %s %s", "a\r\nb LOGOUT", "\xc3\xa9");
	assert_int_equal(command->literals->len, 2);
	assert_false(command->unsendable);
	assert_true(imap_ask(exchange, "X %a", "a b")->unsendable);
	assert_true(imap_ask(exchange, "X %t", "a\r\n")->unsendable);
}

static void
folder_entries_are_decoded_sorted_and_unique(void **state G_GNUC_UNUSED)
{
	static const char reply[] =
	    "* LIST (\\NoSelect) \"/\" \"&AMk-t&AOk-\"\r\n"
	    "* LIST () NIL inbox\r\n"
	    "* LIST () NIL INBOX\r\n"
	    "* LIST () \"/\" {3}\r\na\nb\r\n"
	    "* LIST (\\All) \"\\\\\" NIL\r\n";
	g_auto(Error) err = { 0 };
	g_autoptr(GPtrArray) responses = imap_parse(reply, strlen(reply), &err);
	g_autoptr(GPtrArray) entries = imap_entries_read(responses);

	assert_int_equal(entries->len, 3);
	assert_int_equal(imap_entries_find(entries, "INBOX")->separator, 0);
	assert_true(imap_entries_find(entries, "NIL")->is_view);
	assert_int_equal(imap_entries_find(entries, "NIL")->separator, '\\');
	assert_false(imap_entries_find(entries, "Été")->selectable);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(replies_read_the_same_in_pieces_of_any_size),
		cmocka_unit_test(noise_reads_the_same_whole_and_byte_by_byte),
		cmocka_unit_test(the_budget_covers_every_byte_and_announcement),
		cmocka_unit_test(deep_lists_spare_the_rest_of_their_row),
		cmocka_unit_test(only_sections_go_to_the_sink),
		cmocka_unit_test(uid_sets_are_bounded_and_strict),
		cmocka_unit_test(the_writer_quotes_or_counts_every_string),
		cmocka_unit_test(folder_entries_are_decoded_sorted_and_unique),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
