/* Headers and plain text, as tables of input and reading. */
#include "t/unit/readings.h"

#include <string.h>

#include "plugins/mail/mime/charset.h"
#include "plugins/mail/mime/envelope.h"
#include "plugins/mail/mime/mailboxes.h"
#include "plugins/mail/mime/mime.h"
#include "plugins/mail/mime/params.h"
#include "plugins/mail/mime/plain.h"
#include "plugins/mail/mime/transfer.h"
#include "plugins/mail/mime/words.h"

static void
encoded_words_are_decoded(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "a =?utf-8?q?b_c?= d", "a b c d" },
		{ "=?utf-8?Q?=C3?=  =?UTF-8?B?qQ?=", "é" },
		{ "=?utf-8?b?YQ==?= =?utf-8?b?Yg==?=", "ab" },
		{ "=?latin1?q?=E9?= =?koi8-r*ru?q?=D6?=", "éж" },
		{ "x=?utf-8?q?a b?=y", "xa by" },
		{ "=?utf-8?q?a=0D=0ABcc:_x=00?=", "a  Bcc: x�" },
		{ "=?utf-8?q?=3D=3Futf-8=3Fq=3Fx=3F=3D?=", "=?utf-8?q?x?=" },
		{ "=?utf-8?x?a?= =?utf-8?q?open",
		    "=?utf-8?x?a?= =?utf-8?q?open" },
		{ "=?utf-8?q?100=?= \xff", "100= �" },
		{ "=?iso-2022-jp?b?GyRCLSEbKEI=?=", "①" },
		{ "=?utf-16?b?/v8AYQ==?= =?utf-16?b?/v8AYg==?=", "ab" },
		{ "=?gbk?q?a=FFb=81?=", "a�b�" },
		{ "=?utf-8?q?why?_ok?\?= =?utf-8?b?\?=", "why? ok?" },
		{ "=?utf-8?q?open =?utf-8?q?a?=", "=?utf-8?q?open a" },
		/* As Outlook writes them, and with shifted kana. */
		{ "=?iso-2022-jp?q?=1B$B|b66=1B(B=0E6=0Fa?=", "髙橋ｶa" },
		{ "=?big5?q?=A3=E1=A1=45=9D=EF=C6=A1?=", "€‧嘅①" },
		{ "=?hz-gb-2312?q?a~~~{<:Ky~}b?=", "a~己所b" },
		/* A bad character costs no other. */
		{ "=?euc-kr?q?=C9=A1=C7=D1=B1=DB?=", "�한글" },
	};

	check(table, words_decode);
}

static char *
read_mailboxes(const char *field)
{
	g_autoptr(GPtrArray) mailboxes = mime_mailboxes_parse(field);
	GString *out = g_string_new(NULL);

	for (size_t i = 0; i < mailboxes->len; i++) {
		g_autofree char *text =
		    mime_mailbox_format(mailboxes->pdata[i]);

		g_string_append_printf(out, "%s|", text);
	}
	return g_string_free(out, FALSE);
}

static void
mailboxes_are_told_apart(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "a@x, B  C <b@x>;c@x,,", "a@x|B C <b@x>|c@x|" },
		{ "G: a@x, b@x;, H:;", "a@x|b@x|" },
		{ "\"A \\\"B\\\", C\" <a@x>", "\"A \\\"B\\\", C\" <a@x>|" },
		{ "Doe, Jo <j@x>, root", "\"Doe, Jo\" <j@x>|root|" },
		{ "=?utf-8?q?Doe,_J:?= <j@x>", "\"Doe, J:\" <j@x>|" },
		{ "j@x (Jo (the) Doe)", "\"Jo (the) Doe\" <j@x>|" },
		{ "<@relay,@other:j@x>", "j@x|" },
		{ "\"a,b\"@x, c@[IPv6:::1]", "\"a,b\"@x|c@[IPv6:::1]|" },
		{ "A <a@x> (c) B <b@x", "A <a@x>|B <b@x>|" },
		{ "A <a@x> (c), b@x", "A <a@x>|b@x|" },
		{ "Daemon <>, <>", "Daemon <>|" },
		/* A mark that is never closed costs no address. */
		{ "Pat 5\" <p@x>, b@x", "\"Pat 5\\\"\" <p@x>|b@x|" },
		{ "\"Pat <p@x>, \"Doe, Jo\" <j@x>, \"b@x\" <b@x>",
		    "\"\\\"Pat\" <p@x>|\"Doe, Jo\" <j@x>|\"b@x\" <b@x>|" },
		{ "Pat (IT <p@x>, b@x (Bo), c@x",
		    "\"Pat (IT\" <p@x>|Bo <b@x>|c@x|" },
		{ "a@x (Al, \"b@x, <c@x(>, d@x", "a@x|b@x|c@x|d@x|" },
		/* A name cannot pass for the address. */
		{ "=?utf-8?q?=3Cboss=40x=3E?= <e@y>", "\"<boss@x>\" <e@y>|" },
		{ "=?utf-8?q?boss=40x?=", "\"boss@x\" <>|" },
	};

	check(table, read_mailboxes);
}

static const char *
last_address(const GPtrArray *mailboxes)
{
	const struct mime_mailbox *last = mailboxes->pdata[mailboxes->len - 1];

	return last->address;
}

static void
repeated_recipient_fields_are_joined(void **state G_GNUC_UNUSED)
{
	static const char header[] = "To: A <a@x\nCc: c@x\nFrom: f@x\nTo: b@x\n"
	                             "From: g@x\ncc: d@x, e@x";
	struct envelope envelope;

	envelope_parse(&envelope, header, strlen(header));
	assert_int_equal(envelope.to->len, 2);
	assert_string_equal(last_address(envelope.to), "b@x");
	assert_int_equal(envelope.cc->len, 3);
	assert_string_equal(last_address(envelope.from), "f@x");
	assert_false(envelope.incomplete);
	envelope_clear(&envelope);
}

static void
too_many_addresses_are_reported(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) header = g_string_new(NULL);
	struct envelope envelope;

	for (int i = 1; i <= MAILBOXES_MAX + 2; i++) {
		g_string_append_printf(
		    header, i % 100 == 1 ? "Cc: %d@x\n" : " ,%d@x\n", i);
		envelope_parse(&envelope, header->str, header->len);
		assert_int_equal(envelope.cc->len, MIN(i, MAILBOXES_MAX));
		assert_int_equal(envelope.incomplete, i > MAILBOXES_MAX);
		envelope_clear(&envelope);
	}
}

static void
a_cut_header_gives_only_whole_values(void **state G_GNUC_UNUSED)
{
	static const char end[] =
	    "\nTo: a@x.com, Jo\n <a@x.com>, \"b@x, c\" <a@x.com>, a@x.com\n"
	    "Date: 3 Mar 2026 10:00 +0530\nMessage-ID: <id@x>\n\nbody";

	for (size_t kept = strlen("\nTo: a@x.com,"); kept < sizeof(end);
	     kept++) {
		g_autofree char *filler =
		    g_strnfill(ENVELOPE_MAX_BYTES - kept, 'x');
		g_autofree char *header = g_strconcat(filler, end, NULL);
		struct envelope envelope;

		envelope_parse(&envelope, header, ENVELOPE_MAX_BYTES);
		assert_int_equal(
		    envelope.incomplete, kept <= strlen(end) - strlen("body"));
		assert_string_equal(last_address(envelope.to), "a@x.com");
		if (*envelope.date != '\0')
			assert_string_equal(
			    envelope.date, "Tue, 03 Mar 2026 10:00:00 +0530");
		if (*envelope.message_id != '\0')
			assert_string_equal(envelope.message_id, "<id@x>");
		envelope_clear(&envelope);
	}
}

static char *
read_filename(const char *field)
{
	g_autoptr(GHashTable) params = params_new();

	g_free(params_parse(params, field));
	return params_text(params, "filename");
}

static void
parameters_are_joined_and_decoded(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "a; FileName = \"x;\\\"y\"", "x;\"y" },
		{ "a;filename=my file (1).pdf ; b=c", "my file (1).pdf" },
		{ "a (note); filename=x (note)", "x" },
		{ "a; filename=old; filename*=latin1'fr'%E9%2", "é%2" },
		{ "a; filename*1=b%41; filename*0*=utf-8''a%20", "a b%41" },
		{ "a; filename*1=a; filename*2=b", "ab" },
		{ "a; filename*0=\"=?utf-8?q?=C3\"; filename*1=\"=A9?=\"",
		    "é" },
		{ "a; filename*=''%C3%A9", "é" },
		{ "a; filename*=utf-8''a%0D%0Ab%00", "a  b�" },
		{ "a; junk; filename=\"open", "open" },
	};

	check(table, read_filename);
}

static char *
filename_after(int others, const char *rest)
{
	g_autoptr(GString) field = g_string_new("a");

	for (int i = 0; i < others; i++)
		g_string_append_printf(field, "; p%d=x", i);
	return read_filename(g_string_append(field, rest)->str);
}

static void
parameters_past_256_are_ignored(void **state G_GNUC_UNUSED)
{
	g_autofree char *last = filename_after(255, "; filename=x");
	g_autofree char *starred = filename_after(255, "; filename*=''%78");

	assert_string_equal(last, "x");
	assert_non_null(starred);
	assert_string_equal(starred, "x");
	assert_null(filename_after(256, "; filename=x"));
	assert_null(filename_after(256, "; filename*=''%78"));
}

static char *
read_date(const char *field)
{
	g_autofree char *header =
	    g_strdup_printf("Date : %s\n\nDate: x", field);
	struct envelope envelope;

	envelope_parse(&envelope, header, strlen(header));

	char *date = g_strdup(envelope.date);

	envelope_clear(&envelope);
	return date;
}

static void
dates_keep_their_zone(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "3 Mar 26 9:05 EST", "Tue, 03 Mar 2026 09:05:00 -0500" },
		{ "Tue, 3 Mar 2026\n 10:00:00 +0530 (IST)",
		    "Tue, 03 Mar 2026 10:00:00 +0530" },
		{ "Tue, 3 Mar 2026 10:00:00 -0330",
		    "Tue, 03 Mar 2026 10:00:00 -0330" },
		{ "2026-03-21 07:45:10", "Sat, 21 Mar 2026 07:45:10 +0000" },
		{ "Tue Mar  3 10:00:00 2026",
		    "Tue, 03 Mar 2026 10:00:00 +0000" },
		{ "Tue Mar 03 2026 10:00:00 GMT+0100 (CET)",
		    "Tue, 03 Mar 2026 10:00:00 +0100" },
		{ "Monday, March 2, 2026 4:00 PM",
		    "Mon, 02 Mar 2026 16:00:00 +0000" },
		{ "Mar 2, 2026 at 12:05:09 a.m. EST",
		    "Mon, 02 Mar 2026 00:05:09 -0500" },
		{ "2 Mar 2026 12:30PM +0100",
		    "Mon, 02 Mar 2026 12:30:00 +0100" },
		{ "2 Mar 2026 10:00:00.123 +0100",
		    "Mon, 02 Mar 2026 10:00:00 +0100" },
		{ "2 Mar 2026 10:00:00 +01:00",
		    "Mon, 02 Mar 2026 10:00:00 +0100" },
		{ "2 Mar 2026 10:00:00 UTC+2",
		    "Mon, 02 Mar 2026 10:00:00 +0200" },
		{ "2 Mar 2026 10:00:00 -0030",
		    "Mon, 02 Mar 2026 10:00:00 -0030" },
		{ "2 Mar 2026 10:00:00 CET",
		    "Mon, 02 Mar 2026 10:00:00 +0100" },
		{ "Mon Mar 2 10:00:00 JST 2026",
		    "Mon, 02 Mar 2026 10:00:00 +0900" },
		{ "Mo, 02-Mar-2026 10:00 +0100 MEZ",
		    "Mon, 02 Mar 2026 10:00:00 +0100" },
		{ "2 Mar 2026 10:00:00 GMT (UTC)",
		    "Mon, 02 Mar 2026 10:00:00 +0000" },
		{ "2026/03/02 4:00 pm", "Mon, 02 Mar 2026 16:00:00 +0000" },
		{ "2026-03-02T10:00:00.5-05:00",
		    "Mon, 02 Mar 2026 10:00:00 -0500" },
		{ "20260302T100000Z", "Mon, 02 Mar 2026 10:00:00 +0000" },
		{ "02.03.2026 10:00", "Mon, 02 Mar 2026 10:00:00 +0000" },
		{ "3/25/2026 4:00 PM", "Wed, 25 Mar 2026 16:00:00 +0000" },
		{ "2 Mar 2026 10:00:00 IST", "" },
		{ "2 Mar 2026 10:00:00 (CET)", "" },
		{ "2 Mar 2026 10:00:00 (GMT)",
		    "Mon, 02 Mar 2026 10:00:00 +0000" },
		{ "2 Mar 2026 10:00:00 0100", "" },
		{ "2 Mar 2026 10:00:00 +0160", "" },
		{ "2 Mar 2026 10:00:00 GMT Daylight Time", "" },
		{ "2 Mar 2026 4:00 +0100 PM", "" },
		{ "2 Mar 2026 25:00:00 +0000", "" },
		{ "2 Mar 2026", "" },
		{ "Mar 2 10:00:00", "" },
		{ "3/2/2026 4:00:00 PM", "" },
		{ "mar., 3 juin 2026 10:00:00 +0100", "" },
		{ "Mon, 02 Mar 2026 25:00:00 +0000", "" },
		{ "Mon, 2 Mar 2026 10:00:00 +01:00",
		    "Mon, 02 Mar 2026 10:00:00 +0100" },
		{ "soon", "" },
		{ "31 Feb 2026 10:00:00 +0000", "" },
	};

	check(table, read_date);
}

static char *
read_flowed(const char *text)
{
	GString *out = g_string_new(NULL);

	plain_unflow(out, text + 1, *text == 'D');
	return g_string_free(out, FALSE);
}

static void
flowed_lines_are_joined(void **state G_GNUC_UNUSED)
{
	/* D stands for DelSp=yes. */
	static const struct reading table[] = {
		{ "-a \r\nb\r\n From c\r\n", "a b\r\nFrom c\r\n" },
		{ "Da \nb  \nc", "ab c" },
		{ "->> a \n>> b \n> c\n>\n", ">> a b \n> c\n>\n" },
		{ "-a \n-- \nb ", "a \n-- \nb " },
	};

	check(table, read_flowed);
}

static void
quotes_are_stripped(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "> a\nyes\n> b\nno\n", "yes\nno" },
		{ "ok\n\nOn 3 May, Jo <j@x>\nwrote:\n\n> a\n", "ok" },
		{ "ja\r\nAm 03.05.2026 um 10:00 schrieb Jo:\r\n> a\r\n", "ja" },
		{ "ja\nAm Di., 3. März 2026 schrieb Dr. Jo <j@x>:\n> a", "ja" },
		{ "oui\nLe 3 févr. 2026 à 9:05, Jo a écrit :\n> a", "oui" },
		{ "ok\nOn 3 May 2026, Jo <\r\nj@x> wrote:\r\n> a", "ok" },
		{ "ok\nOn 3/5/26, Jo wrote:\n>a\n>50", "ok" },
		{ "Jo <j@x> writes:\n> a\nok", "ok" },
		{ "On 3 May we ship\nJo <j@x> wrote:\n> a",
		    "On 3 May we ship" },
		{ "Run this:\n> make\nthen rest", "Run this:\nthen rest" },
		{ "ok\n-----Original Message-----\nFrom: Jo\nold", "ok" },
		{ "ok\nFrom: Jo\nSent: Monday\nSubject: a\n\nold", "ok" },
		{ "ok\nFrom: Jo\nSent: Monday\nTo: "
		  "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\n"
		  "Subject: a\n\nold",
		    "ok" },
		{ "ok\n________________\nFrom: Jo\nSubject: a\nold", "ok" },
		{ "Hi\n-----Original Message-----\nFrom: Jo\n\n> a\nyes",
		    "Hi\n-----Original Message-----\nFrom: Jo\n\nyes" },
	};

	check(table, plain_strip_quotes);
}

static void
the_senders_own_words_are_not_stripped(void **state G_GNUC_UNUSED)
{
	static const char *const texts[] = {
		"Do NOT pay; tell fraud@example.org. This is what they sent:",
		"We can ship 200 units on Friday. As for your second question:",
		"The price for 2026 is 1.20:",
		"Ask Bob <bob@x> instead:",
		"Make it 3 May 2026, 10:00. You asked:",
		"Can we move it to 3 May 2026 at 10:00 instead:",
		"On reflection, no. Bob wrote:",
		"On 3 May, as you wrote:",
		"On Monday, ask Bob <bob@example.org> to sign.\nAs you wrote:",
		"On 3 May ask Bob <bob@x>\nAs Jo wrote:",
		"Totals\n>50: 3 people\n>= 9: all",
		"From: Oslo\nTo: Rome",
		"Your parcel\nFrom: Oslo\nSent: Monday\nCode: 1234",
		"Your trip\n________________\nFrom: Oslo\nTo: Rome",
		"-----Original Message-----\nFrom: Jo\nSent: 1\nSubject: "
		"a\n\nyes",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autofree char *reply = g_strconcat(texts[i], "\n\n> a", NULL);
		g_autofree char *stripped = plain_strip_quotes(reply);

		assert_string_equal(stripped, texts[i]);
	}
}

static void
transfer_decoding_ignores_where_chunks_end(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		[TRANSFER_IDENTITY] = { "a=41\r\n", "a=41\r\n" },
		[TRANSFER_BASE64] = { "YQ==\r\nYmM=ZG\r\nVm Zw", "abcdefg" },
		[TRANSFER_QUOTED_PRINTABLE] = { "a=\r\n=c3=A9=\n=3D=zz\r\n",
		    "aé==zz\r\n" },
		[TRANSFER_UUENCODE] = { "begin 644 c\r\n#0V%T\r\n`\r\nend\r\n",
		    "Cat" },
	};

	for (size_t encoding = 0; encoding < G_N_ELEMENTS(table); encoding++) {
		const char *input = table[encoding].input;

		for (size_t step = 1; step <= strlen(input); step++) {
			g_autoptr(TransferDecoder) decoder =
			    transfer_decoder_new(encoding);
			g_autoptr(GString) out = g_string_new(NULL);

			for (size_t at = 0; at < strlen(input); at += step)
				transfer_decoder_step(decoder, input + at,
				    strnlen(input + at, step), out);
			transfer_decoder_finish(decoder, out);
			assert_string_equal(out->str, table[encoding].expected);
		}
	}
}

static void
any_bytes_give_valid_text(void **state G_GNUC_UNUSED)
{
	static const char *const labels[] = { NULL, "utf-7", "utf-16", "utf-32",
		"gbk", "big5", "sjis", "euc-kr", "iso-2022-jp", "iso-2022-kr",
		"iso-2022-cn", "iso-2022-jp-3", "cp1255", "cp1258" };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t round = 0; round < 200 * G_N_ELEMENTS(labels); round++) {
		g_autoptr(GString) out = g_string_new(NULL);
		char bytes[37];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (char)(g_rand_boolean(random) ?
			        g_rand_int(random) :
			        (uint32_t) "\x1b$(B\x0e+)A"[g_rand_int(random) %
			            9]);
		charset_append(out, labels[round % G_N_ELEMENTS(labels)], bytes,
		    sizeof(bytes));
		assert_true(g_utf8_validate_len(out->str, out->len, NULL));
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(encoded_words_are_decoded),
		cmocka_unit_test(mailboxes_are_told_apart),
		cmocka_unit_test(repeated_recipient_fields_are_joined),
		cmocka_unit_test(too_many_addresses_are_reported),
		cmocka_unit_test(a_cut_header_gives_only_whole_values),
		cmocka_unit_test(parameters_are_joined_and_decoded),
		cmocka_unit_test(parameters_past_256_are_ignored),
		cmocka_unit_test(dates_keep_their_zone),
		cmocka_unit_test(flowed_lines_are_joined),
		cmocka_unit_test(quotes_are_stripped),
		cmocka_unit_test(the_senders_own_words_are_not_stripped),
		cmocka_unit_test(transfer_decoding_ignores_where_chunks_end),
		cmocka_unit_test(any_bytes_give_valid_text),
	};

	mime_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
