/* Header fields and addresses, as we read them and as we write them. */
#include "t/fuzz/fuzz.h"

#include <gmime/gmime.h>

#include "plugins/mail/address.h"
#include "plugins/mail/compose/enclosure.h"
#include "plugins/mail/compose/header.h"
#include "plugins/mail/mime/envelope.h"
#include "plugins/mail/mime/header.h"
#include "plugins/mail/mime/mailboxes.h"
#include "plugins/mail/mime/params.h"
#include "plugins/mail/mime/words.h"

/* RFC 5322, 2.1.1. */
#define MAX_LINE_BYTES 998

/* The value of what must be exactly one field, fit to send; for g_free(). */
static char *
read_back(const GString *field, const char *name)
{
	g_auto(GStrv) lines = g_strsplit(field->str, "\r\n", -1);
	char *value;

	require(g_str_is_ascii(field->str));
	require(g_str_has_suffix(field->str, "\r\n"));
	for (size_t i = 0; lines[i + 1] != NULL; i++) {
		size_t blanks = strspn(lines[i], " \t");

		require((blanks > 0) == (i > 0) && lines[i][blanks] != '\0');
		require(strlen(lines[i]) <= MAX_LINE_BYTES);
		require(strpbrk(lines[i], "\r\n") == NULL);
	}
	header_scan(field->str, field->len, &name, &value, 1);
	require(value != NULL);
	return value;
}

/* Text that a reader gives back unchanged, for g_free(). */
static char *
sendable(const char *text, size_t max_bytes)
{
	g_autoptr(GString) plain = g_string_new(text);

	/* It drops a byte-order mark, and shows a tab as a space. */
	g_string_replace(plain, "\uFEFF", "?", 0);
	return header_clean(g_strdelimit(plain->str, "\t", ' '), max_bytes);
}

static void
check_subject_round_trip(const char *text)
{
	g_autofree char *subject = sendable(text, LETTER_MAX_SUBJECT_BYTES);
	g_autoptr(GString) field = g_string_new(NULL);

	header_put_text(field, "Subject", subject);

	g_autofree char *value = read_back(field, "Subject");
	g_autofree char *decoded = words_decode(value);

	require_same(decoded, subject);
}

static void
check_filename_round_trip(const char *text)
{
	g_autofree char *name = sendable(text, ENCLOSURE_MAX_FILENAME_BYTES);
	g_autofree char *written = header_disposition(name);
	g_autoptr(GString) field = g_string_new(NULL);
	g_autoptr(GHashTable) params = params_new();

	g_string_printf(field, "Content-Disposition: %s\r\n", written);

	g_autofree char *value = read_back(field, "Content-Disposition");
	g_autofree char *disposition = params_parse(params, value);
	g_autofree char *decoded = params_text(params, "filename");

	require_same(disposition, "attachment");
	require_same(decoded != NULL ? decoded : "", name);
}

static void
check_mailboxes(const GPtrArray *mailboxes)
{
	for (unsigned i = 0; i < mailboxes->len; i++) {
		const struct mime_mailbox *mailbox = mailboxes->pdata[i];
		g_autofree char *shown = mime_mailbox_format(mailbox);

		require(mailbox->address != NULL && is_line(mailbox->address));
		require(is_line(mailbox->name) && is_line(shown));
	}
}

/* A reply copies these into its own header. */
static void
check_message_ids(char **ids)
{
	for (; *ids != NULL; ids++) {
		require(g_str_is_ascii(*ids) && is_line(*ids));
		require(**ids == '<' && g_str_has_suffix(*ids, ">"));
	}
}

static void
check_envelope(const struct input *input)
{
	struct envelope envelope;

	envelope_parse(&envelope, input->bytes, input->length);
	require(envelope.subject != NULL && is_line(envelope.subject));
	require(envelope.date != NULL && is_line(envelope.date));
	require(envelope.message_id != NULL && is_line(envelope.message_id));
	check_mailboxes(envelope.from);
	check_mailboxes(envelope.to);
	check_mailboxes(envelope.cc);
	check_mailboxes(envelope.reply_to);
	check_message_ids(envelope.in_reply_to);
	check_message_ids(envelope.references);
	envelope_clear(&envelope);
}

void
fuzz_header(const struct input *input)
{
	g_autofree char *decoded = words_decode(input->text);
	g_autoptr(GHashTable) params = params_new();

	require(is_line(decoded));
	g_free(params_parse(params, input->text));

	g_autofree char *filename = params_text(params, "filename");

	require(is_line(filename));
	check_envelope(input);
	check_subject_round_trip(input->text);
	check_filename_round_trip(input->text);
}

/* Whatever the name, a reader finds the one mailbox that policy approved. */
static void
check_address_round_trip(struct address *address)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new();
	g_autoptr(GString) field = g_string_new(NULL);

	g_ptr_array_add(list, address);
	header_put_addresses(field, "To", list);

	g_autofree char *value = read_back(field, "To");
	g_autoptr(GPtrArray) ours = mime_mailboxes_parse(value);
	InternetAddressList *theirs = internet_address_list_parse(NULL, value);

	require(ours->len == 1);
	require_same(
	    ((struct mime_mailbox *)ours->pdata[0])->address, address->mailbox);
	require(theirs != NULL && internet_address_list_length(theirs) == 1);

	InternetAddress *found = internet_address_list_get_address(theirs, 0);

	/* GMime shows a domain in Punycode decoded. */
	if (strstr(address->domain, "xn--") == NULL)
		require_same(internet_address_mailbox_get_addr(
		                 INTERNET_ADDRESS_MAILBOX(found)),
		    address->mailbox);
	g_object_unref(theirs);
}

void
fuzz_address(const struct input *input)
{
	g_autoptr(GPtrArray) mailboxes = mime_mailboxes_parse(input->text);
	const char *fault = NULL;
	g_autoptr(Address) address = address_parse(input->text, &fault);

	check_mailboxes(mailboxes);
	require((address == NULL) == (fault != NULL));
	if (address == NULL)
		return;
	require(is_text(address->name));
	require(strstr(input->text, address->mailbox) != NULL);
	require(strpbrk(address->mailbox, " \"(),:;<>[\\]%!") == NULL);
	require(g_ascii_strcasecmp(address->folded, address->mailbox) == 0);
	require(strchr(address->folded, '@') + 1 == address->domain);
	require(address_domain_fault(address->domain) == NULL);
	check_address_round_trip(address);
}
