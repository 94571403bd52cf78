#include "plugins/mail/mime/charset.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "shared/text.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define MAX_LABEL 40

/* What iconv lacks, or has only in part. Each has a function below. */
#define BIG5 "BIG5-HKSCS"
#define MICROSOFT_ISO_2022_JP "CP50221"
#define HZ "HZ"

/*
 * The labels of the WHATWG Encoding Standard and those seen in mail, in lower
 * case, without punctuation and each between spaces. A stranger's label never
 * reaches iconv, so mail cannot choose among its hundreds of modules.
 */
static const struct {
	const char *converter;
	const char *labels;
} charsets[] = {
	{ "UTF-8", " utf8 usascii " },
	{ "CP1252",
	    " iso88591 windows1252 cp1252 xcp1252 win1252 latin1 l1 cp819"
	    " ibm819 csisolatin1 isoir100 iso885911987 88591 xuserdefined " },
	{ "ISO-8859-2",
	    " iso88592 latin2 l2 csisolatin2 isoir101 iso885921987 " },
	{ "ISO-8859-3",
	    " iso88593 latin3 l3 csisolatin3 isoir109 iso885931988 " },
	{ "ISO-8859-4",
	    " iso88594 latin4 l4 csisolatin4 isoir110 iso885941988 " },
	{ "ISO-8859-5",
	    " iso88595 cyrillic csisolatincyrillic isoir144 iso885951988 " },
	{ "ISO-8859-6",
	    " iso88596 iso88596e iso88596i arabic asmo708 ecma114 csiso88596e"
	    " csiso88596i csisolatinarabic isoir127 iso885961987 " },
	{ "ISO-8859-7",
	    " iso88597 greek greek8 ecma118 elot928 csisolatingreek isoir126"
	    " iso885971987 suneugreek " },
	{ "ISO-8859-8",
	    " iso88598 iso88598e iso88598i hebrew visual logical csiso88598e"
	    " csiso88598i csisolatinhebrew isoir138 iso885981988 " },
	{ "ISO-8859-10", " iso885910 latin6 l6 csisolatin6 isoir157 " },
	{ "ISO-8859-13", " iso885913 latin7 l7 " },
	{ "ISO-8859-14", " iso885914 latin8 l8 " },
	{ "ISO-8859-15", " iso885915 latin9 l9 csisolatin9 " },
	{ "ISO-8859-16", " iso885916 latin10 l10 " },
	{ "KOI8-R", " koi8r koi8 koi cskoi8r " },
	{ "KOI8-U", " koi8u " },
	{ "KOI8-RU", " koi8ru " },
	{ "CP874", " windows874 cp874 dos874 iso885911 tis620 " },
	{ "CP1250", " windows1250 cp1250 xcp1250 win1250 " },
	{ "CP1251", " windows1251 cp1251 xcp1251 win1251 " },
	{ "CP1253", " windows1253 cp1253 xcp1253 " },
	{ "CP1254",
	    " windows1254 cp1254 xcp1254 iso88599 latin5 l5 csisolatin5"
	    " isoir148 iso885991989 " },
	{ "CP1255", " windows1255 cp1255 xcp1255 " },
	{ "CP1256", " windows1256 cp1256 xcp1256 " },
	{ "CP1257", " windows1257 cp1257 xcp1257 " },
	{ "CP1258", " windows1258 cp1258 xcp1258 " },
	{ "IBM437", " ibm437 cp437 437 " },
	{ "IBM850", " ibm850 cp850 850 " },
	{ "IBM852", " ibm852 cp852 852 " },
	{ "IBM855", " ibm855 cp855 " },
	{ "IBM857", " ibm857 cp857 " },
	{ "IBM862", " ibm862 cp862 dos862 " },
	{ "IBM866", " ibm866 cp866 866 csibm866 " },
	{ "MACINTOSH", " macintosh mac macroman xmacroman csmacintosh " },
	{ "MAC-CYRILLIC", " xmaccyrillic xmacukrainian maccyrillic " },
	{ "MAC-CENTRALEUROPE", " xmacce xmaccentraleurroman " },
	{ "VISCII", " viscii " },
	{ "GB18030",
	    " gb18030 gb2312 gbk xgbk gb231280 chinese csgb2312 isoir58"
	    " csiso58gb231280 cp936 ms936 windows936 euccn xeuccn " },
	{ HZ, " hzgb2312 hz " },
	{ BIG5,
	    " big5 cnbig5 csbig5 xxbig5 cp950 ms950 windows950 big5hkscs " },
	{ "EUC-TW", " euctw xeuctw " },
	{ "EUC-JP-MS", " eucjp xeucjp cseucpkdfmtjapanese cp51932 " },
	{ "CP932",
	    " shiftjis sjis xsjis csshiftjis ms932 cp932 mskanji windows31j"
	    " windows932 xmscp932 " },
	{ "CP949",
	    " euckr cseuckr ksc5601 ksc56011987 ksc56011989 csksc56011987"
	    " isoir149 korean windows949 xwindows949 cp949 ms949 uhc " },
	{ "JOHAB", " johab " },
	{ MICROSOFT_ISO_2022_JP,
	    " iso2022jp csiso2022jp iso2022jpms cp50220 cp50221 " },
	{ "ISO-2022-JP-2", " iso2022jp1 iso2022jp2 csiso2022jp2 " },
	{ "ISO-2022-JP-3", " iso2022jp3 iso2022jp2004 " },
	{ "ISO-2022-KR", " iso2022kr csiso2022kr " },
	{ "ISO-2022-CN-EXT", " iso2022cn iso2022cnext " },
	{ "UTF-7", " utf7 unicode11utf7 csunicode11utf7 " },
	{ "UTF-16", " utf16 unicode csunicode ucs2 iso10646ucs2 " },
	{ "UTF-16LE", " utf16le unicodefeff " },
	{ "UTF-16BE", " utf16be unicodefffe " },
	{ "UTF-32", " utf32 " },
	{ "UTF-32LE", " utf32le " },
	{ "UTF-32BE", " utf32be " },
};

/* NULL if the label is NULL or unknown. */
static const char *
converter_for(const char *label)
{
	char key[MAX_LABEL + 3] = " ";
	size_t used = 1;

	for (; label != NULL && *label != '\0' && used <= MAX_LABEL; label++)
		if (g_ascii_isalnum(*label))
			key[used++] = g_ascii_tolower(*label);
	key[used] = ' ';
	for (size_t i = 0; used > 1 && i < G_N_ELEMENTS(charsets); i++)
		if (strstr(charsets[i].labels, key) != NULL)
			return charsets[i].converter;
	return NULL;
}

bool
charset_is_unlabelled(const char *label)
{
	return label == NULL || g_ascii_strcasecmp(label, "us-ascii") == 0;
}

bool
charset_extends_ascii(const char *label)
{
	const char *converter = converter_for(label);

	return converter != NULL &&
	    (strcmp(converter, "UTF-8") == 0 ||
	        !g_str_has_prefix(converter, "UTF-"));
}

/* How many bytes to skip, so that decoding goes on in step with the text. */
static size_t
bad_length(const char *converter, const char *bytes, size_t length)
{
	static const char *const double_byte[] = { "GB18030", BIG5, "EUC-TW",
		"EUC-JP-MS", "CP932", "CP949", "JOHAB", NULL };

	if (g_str_has_prefix(converter, "UTF-32"))
		return MIN(4, length);
	if (g_str_has_prefix(converter, "UTF-16") ||
	    (length > 1 && (unsigned char)bytes[1] >= 0x80 &&
	        g_strv_contains(double_byte, converter)))
		return MIN(2, length);
	return MIN(1, length);
}

/* iconv is from open_converter(), which may have failed. */
static void
append_through(GString *out, GIConv iconv, const char *converter,
    const char *bytes, size_t length)
{
	char *in = (char *)bytes;
	bool flushed = false;

	if ((intptr_t)iconv == -1) {
		text_append_utf8(out, bytes, length);
		return;
	}
	while (!flushed) {
		char buffer[4096], *next = buffer;
		size_t room = sizeof(buffer);

		/* Some converters hold a letter back for its accent. */
		flushed = length == 0;
		size_t done =
		    g_iconv(iconv, flushed ? NULL : &in, &length, &next, &room);
		bool bad = done == (size_t)-1 && errno != E2BIG;

		text_append_utf8(out, buffer, sizeof(buffer) - room);
		if (bad) {
			size_t skipped = bad_length(converter, in, length);

			g_string_append(out, REPLACEMENT);
			in += skipped;
			length -= skipped;
		}
	}
}

/*
 * One more of each is opened and never closed. Else the C library would unload
 * its module, and a subject that changes charset with each word takes seconds.
 */
static GIConv
open_converter(const char *converter)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static GHashTable *held;

	pthread_mutex_lock(&lock);
	if (held == NULL)
		held = g_hash_table_new(g_str_hash, g_str_equal);
	if (!g_hash_table_contains(held, converter))
		g_hash_table_insert(
		    held, (void *)converter, g_iconv_open("UTF-8", converter));
	pthread_mutex_unlock(&lock);
	return g_iconv_open("UTF-8", converter);
}

static void
close_converter(GIConv iconv)
{
	if ((intptr_t)iconv != -1)
		g_iconv_close(iconv);
}

static void
append_converted(
    GString *out, const char *converter, const char *bytes, size_t length)
{
	GIConv iconv = open_converter(converter);

	append_through(out, iconv, converter, bytes, length);
	close_converter(iconv);
}

static bool
starts_big5_symbol(char byte)
{
	return (unsigned char)byte >= 0xa1 && (unsigned char)byte <= 0xa3;
}

/* Microsoft's symbols and Hong Kong's characters, which iconv has apart. */
static void
append_big5(GString *out, const char *bytes, size_t length)
{
	GIConv symbols = open_converter("CP950");
	GIConv characters = open_converter(BIG5);

	for (size_t start = 0, end = 0; start < length; start = end) {
		bool symbol = starts_big5_symbol(bytes[start]);

		while (end < length && starts_big5_symbol(bytes[end]) == symbol)
			end += (unsigned char)bytes[end] > 0x80 &&
			        end + 1 < length ?
			    2 :
			    1;
		append_through(out, symbol ? symbols : characters, BIG5,
		    bytes + start, end - start);
	}
	close_converter(symbols);
	close_converter(characters);
}

static void
append_shift_jis(GString *out, int row, int cell)
{
	g_string_append_c(
	    out, (char)((row + 1) / 2 + (row < 0x5f ? 0x70 : 0xb0)));
	g_string_append_c(
	    out, (char)(cell + (row % 2 == 0 ? 0x7e : 0x1f + (cell >= 0x60))));
}

/*
 * Japanese mail is full of Microsoft's additions, such as circled digits and
 * the kanji of common names, that iconv knows only in Shift_JIS form.
 */
static void
append_iso_2022_jp(GString *out, const char *bytes, size_t length)
{
	g_autoptr(GString) shifted = g_string_sized_new(length);
	enum {
		ROMAN,
		KANJI,
		KANA
	} set = ROMAN;

	for (size_t i = 0; i < length; i++) {
		char byte = bytes[i];

		if (byte == '\x1b' && i + 2 < length) {
			set = bytes[i + 2] == 'I' ? KANA : ROMAN;
			if (bytes[i + 1] == '$')
				set = KANJI;
			i += 2;
		} else if (byte == '\x0e' || byte == '\x0f') {
			set = byte == '\x0e' ? KANA : ROMAN;
		} else if (set == ROMAN || !g_ascii_isgraph(byte)) {
			g_string_append_c(shifted, byte);
			set = byte == '\n' ? ROMAN : set;
		} else if (set == KANA) {
			g_string_append_c(shifted, (char)(byte | 0x80));
		} else if (i + 1 < length && g_ascii_isgraph(bytes[i + 1])) {
			append_shift_jis(shifted, byte, bytes[++i]);
		} else {
			g_string_append_c(shifted, '\xff');
		}
	}
	append_converted(out, "CP932", shifted->str, shifted->len);
}

/* GB2312 between ~{ and ~}, without its high bits (RFC 1843). */
static void
append_hz(GString *out, const char *bytes, size_t length)
{
	g_autoptr(GString) euc = g_string_sized_new(length);
	bool chinese = false;

	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '~' && i + 1 < length) {
			i += 1 + (bytes[i + 1] == '\r' && i + 2 < length);
			chinese = bytes[i] == '{';
			if (bytes[i] == '~')
				g_string_append_c(euc, '~');
		} else if (chinese && i + 1 < length &&
		    g_ascii_isgraph(bytes[i])) {
			g_string_append_c(euc, (char)(bytes[i++] | 0x80));
			g_string_append_c(euc, (char)(bytes[i] | 0x80));
		} else {
			g_string_append_c(euc, bytes[i]);
		}
	}
	append_converted(out, "GB18030", euc->str, euc->len);
}

void
charset_append(
    GString *out, const char *label, const char *bytes, size_t length)
{
	if (length == 0)
		return;

	const char *converter = converter_for(label);
	size_t start = out->len;

	if (converter == NULL || strcmp(converter, "UTF-8") == 0)
		text_append_utf8(out, bytes, length);
	else if (strcmp(converter, MICROSOFT_ISO_2022_JP) == 0)
		append_iso_2022_jp(out, bytes, length);
	else if (strcmp(converter, BIG5) == 0)
		append_big5(out, bytes, length);
	else if (strcmp(converter, HZ) == 0)
		append_hz(out, bytes, length);
	else
		append_converted(out, converter, bytes, length);
	if (strncmp(out->str + start, BYTE_ORDER_MARK, 3) == 0)
		g_string_erase(out, (ssize_t)start, 3);
}
