/* The text and links that are made from HTML. */
#include "t/unit/readings.h"

#include "plugins/mail/mime/html/html.h"
#include "plugins/mail/mime/html/meta.h"
#include "plugins/mail/mime/html/sheet.h"
#include "plugins/mail/mime/links.h"
#include "plugins/mail/mime/mime.h"
#include "shared/text.h"

static char *
read_links(const char *text)
{
	g_autoptr(GPtrArray) links = links_new();
	g_autoptr(GString) ignored = g_string_new(NULL);
	GString *out = g_string_new(NULL);

	if (*text == '<')
		html_to_text(text, ignored, links, &(struct html_report){ 0 });
	else
		links_find(links, text);
	for (size_t i = 0; i < links->len; i++) {
		const struct mime_link *link = links->pdata[i];

		g_string_append_printf(out, "[%s]%s ", link->text, link->url);
	}
	return g_string_free(out, FALSE);
}

static void
links_are_found(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "at http://a/b_(c), (https://d) or <http://e>. http://e。",
		    "[]http://a/b_(c) []https://d []http://e " },
		{ "<a href=' http://a?b&copy=1&amp;c\n'>x <b>y</b></a>",
		    "[x y]http://a?b&copy=1&c " },
		{ "<a href=javascript:x>a</a><a href=#t>b</a><a "
		  "href=mailto:a@x>c",
		    "[c]mailto:a@x " },
		{ "<a href=http://a><img></a><a href=http://a>b</a>",
		    "[b]http://a " },
		{ "<a href=http://a><div>1</div>2<br>3</a>",
		    "[1 2 3]http://a " },
		{ "<a hidden href=http://a>a</a>", "" },
		{ "<a style=font-size:0 href=http://a>a</a>", "" },
		{ "<a href=http://a><table><tr><td>Go</table></a>",
		    "[Go]http://a " },
	};

	check(table, read_links);
}

/* A mark at the end says that hidden text was left out. */
static char *
read_html(const char *html)
{
	GString *out = g_string_new(NULL);
	struct html_report report = { 0 };

	html_to_text(html, out, NULL, &report);
	assert_false(report.cut);
	if (report.hidden_text)
		g_string_append_c(out, '!');
	return g_string_free(out, FALSE);
}

static void
html_keeps_its_shape(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "", "" },
		{ "<h1>a</h1><p>b\n c<br>d</p><div>e</div><div>f</div>",
		    "a\n\nb c\nd\n\ne\nf" },
		{ "<b>a</b> <i>b</i><u>c</u>", "a bc" },
		{ "<ul><li>a<li><li>b</ul><ol><li>c<li>d</ol>",
		    "- a\n- b\n1. c\n2. d" },
		{ "<table><tr><th>a<td> <td>b<tr><td>c<td>d</table>",
		    "a | | b\nc | d" },
		{ "<pre>a\n  b<i>\n  c</pre>", "a\n  b\n  c" },
		/* As Word and Gmail write it. */
		{ "<!DOCTYPE html><html xmlns:o=x><head><!--[if "
		  "mso]><xml><o:x/>"
		  "</xml><![endif]--></head><body><p class=M>Hi,<o:p></o:p></p>"
		  "<p><![if !supportLists]><span>1.<span>&nbsp; </span></span>"
		  "<![endif]><b>One</b> <a href=x>two</a><o:p/></p></body>",
		    "Hi,\n\n1. One two" },
		{ "<div dir=ltr>a<div><br></div><div><b>b</b>\r\n<i>c</i></div>"
		  "<ul><li>d<ol><li>e</ol><li>f</ul></div>",
		    "a\n\nb c\n- d\n1. e\n- f" },
		{ "<html><head><meta></head><b>a</b> <textarea><b></textarea>",
		    "a <b>" },
		{ "<title/><style/>a<wbr>b \"c\" <3", "ab \"c\" <3" },
		{ "a<blockquote>b<br>c</blockquote>", "a\n\n> b\n> c" },
		{ "<head><title>t</title><style>p{}</style></head>"
		  "<script>if (a<b) c('</p>')</script>x<!-- y -->",
		    "x" },
		{ "<html><body>a</body></html> b", "a b" },
		{ "<!--[if mso]>a<![endif]--><![if !mso]>b<![endif]>", "b" },
		{ "&check;&NotEqualTilde;&#150;&#x1F600;&#0;&#xD800;&copy x",
		    "✓≂̸–😀��© x" },
		{ "&amp;lt; &lt;b&gt; R&D &nosuch; a < b",
		    "&lt; <b> R&D &nosuch; a < b" },
		{ "<meta charset=gbk><?xml encoding='latin1'?>é", "é" },
		{ "a&nbsp;&zwnj;&nbsp;&#847;&shy;b&#xE0041;", "a b" },
	};

	check(table, read_html);
}

static void
what_stands_apart_stays_apart(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "$19<sup>99</sup> 10<sup>-6</sup> 101<sub>2</sub>",
		    "$19^99 10^-6 101_2" },
		{ "1<sup>st</sup> <sup>$</sup>5<sup>.50</sup> H<sub>2</sub>O",
		    "1st $5.50 H2O" },
		{ "<sup>1</sup>20 $1<b style=vertical-align:top>99</b>",
		    "1 20 $1^99" },
		{ "$1<b style=display:inline-block;vertical-align:super>99",
		    "$1^99" },
		{ "1<b style=display:inline-block;vertical-align:top>2", "12" },
		{ "1<b style='display:inline-block;margin:0 4px'>2", "1 2" },
		{ "<b style=float:left>T</b>he", "The" },
		{ "1<b>2</b><i style=color:red>3</i>", "123" },
		{ "<b style=display:block>12</b><a style=display:block>34</a>5",
		    "12\n34\n5" },
		{ "<b style=display:inline-block>12</b><b "
		  "style=float:right>34</b>.",
		    "12 34." },
		{ "<p style=display:flex><b>a</b><b>1<i>2</i></b>", "a 12" },
		{ "1<img>2<button>a</button><button>b</button>", "1 2 a b" },
		{ "<s>$20</s>$15 <del>a <b>b</b><br>c</del>",
		    "~~$20~~$15 ~~a b~~\n~~c~~" },
		{ "<b style=text-decoration:line-through><a "
		  "style=text-decoration:none>1</a></b>2<s "
		  "style=text-decoration:none>3",
		    "~~1~~23" },
		{ "<p style='WHITE-SPACE: PRE-WRAP'>1\n2<b>\n  3</b><i "
		  "style=white-space:normal>\n4",
		    "1\n2\n  3 4" },
		{ "<p style=white-space:pre-line>1  2<b>\n  3", "1 2\n3" },
		{ "<table style=white-space:pre><tr>\n <td>1</td>\n <td>2",
		    "1 | 2" },
		{ "<textarea>\n 1\n2</textarea>", " 1\n2" },
		{ "<b class=a>1</b><b class=b>\n "
		  "2\n3</"
		  "b><style>.a{text-decoration:line-through}.b{white-space:pre}"
		  "b{top:0}</style>",
		    "~~1~~\n 2\n3" },
		{ "<style>.a{display:none}a{text-decoration:none}</style><a "
		  "class=a>1",
		    "!" },
		{ "<ol start=4><li>a<li value=9>b<li><b>c<li>d</ol>",
		    "4. a\n9. b\n10. c\n11. d" },
		{ "<ol reversed start=1><li>a<li>b</ol><ol "
		  "reversed><li>c</ol><ol start=x><li>d",
		    "1. a\n0. b\n- c\n1. d" },
	};

	check(table, read_html);
}

#define HEAD "<table><tr><th>a<th>b<th>c<tr>"
#define FORTY "Forty letters, spaces and a full stop.. "
#define ARTICLE FORTY FORTY FORTY FORTY FORTY "End."

static void
tables_keep_their_columns(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ HEAD "<td>d<td>&nbsp;<td>5<tr><td>e<td>7<td>",
		    "a | b | c\nd | | 5\ne | 7" },
		{ HEAD "<td><p>d</p><td><p>&nbsp;</p><td><div>5<br></"
		       "div><tr><td><p>e</p><td><p>7</p></table>f",
		    "a | b | c\nd | | 5\ne | 7\n\nf" },
		{ "<table><tr><td><td>a<td>b<tr><td>c<td>1<td>2",
		    "| a | b\nc | 1 | 2" },
		{ HEAD "<td><td><td>5", "a | b | c\n| | 5" },
		{ HEAD "<td colspan=2>d<td>5<tr><td colspan=99999999999>e",
		    "a | b | c\nd | | 5\ne" },
		{ HEAD "<td rowspan=2>d<td>1<td>2<tr><td>3<td>4<tr><td>e<td>5",
		    "a | b | c\nd | 1 | 2\n| 3 | 4\ne | 5" },
		{ "<table><thead><tr><td "
		  "rowspan=0>a<td>b<tr><td>c</thead><tr><td>d<td>e",
		    "a | b\n| c\nd | e" },
		{ HEAD "<td>d<td hidden>x<td style=visibility:hidden>y<td>5",
		    "a | b | c\nd | | 5!" },
		{ HEAD "<td><p>d<p>e:<br>f<td><td>5",
		    "a | b | c\nd; e: f | | 5" },
		{ HEAD "<td>d<br>" ARTICLE "<td><td>5<tr><td>e<td>7",
		    "a | b | c\n\nd\n" ARTICLE "\n| | 5\n\ne | 7" },
		{ HEAD "<td><table><td>d</table><td><td><table><td>5</table>",
		    "a | b | c\nd | | 5" },
		{ HEAD "</table><table><td>d<td><td>5</table>",
		    "a | b | c\nd | | 5" },
		{ "<table><td>a<td><blockquote>b</blockquote>c",
		    "a\n\n> b\n\nc" },
		{ "<table><td>a<td><pre>b\n  c</pre>", "a\n\nb\n  c" },
		{ HEAD "</table>d<table><td><td>e<td>f",
		    "a | b | c\nd\ne | f" },
		{ "<blockquote>" HEAD "<td><td>d<br>e<td>5",
		    "> a | b | c\n> | d; e | 5" },
		{ "<table><caption>a</caption><tr><td>b</td>c<td>d</tr>e</"
		  "table>",
		    "a\nb\nc | d\ne" },
	};

	check(table, read_html);
}

static void
tables_that_lay_out_a_page_leave_no_trace(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "<table><tr><td "
		  "colspan=3>a<tr><td><td>&nbsp;<td><tr><td><td><p>b<p>c<td>",
		    "a\n\nb\n\nc" },
		{ "<table><tr><td><img><td>a<tr><td>b<td><img>", "a\nb" },
		{ "<table><tr><td><td>a<td><td>b<td><tr><td><td>c<td><td>d",
		    "a | b\nc | d" },
		{ "<table><tr><td><h2>a</h2>b<td><td><h2>c</h2>d",
		    "a\n\nb\n\nc\n\nd" },
		{ "<table><tr><td>a<td><p>b<p>" ARTICLE, "a\n\nb\n\n" ARTICLE },
		{ "<table><tr><td>x<td>" HEAD "<td>d<td><td>5</table></table>",
		    "x\na | b | c\nd | | 5" },
	};

	check(table, read_html);
}

static void
hidden_text_is_left_out(void **state G_GNUC_UNUSED)
{
	static const char *const styles[] = { "DISPLAY : None !important",
		"display:/**/n\\6f ne", "display:&#110;one",
		"visibility:hidden", "opacity:0.0", "font-size:0",
		"font-size:1px", "font:0/0 a", "color:transparent",
		"color:rgba(0,0,0,0)", "color:#fff;background:#FFF",
		"display:block;max-height:0;overflow:hidden",
		"position:absolute;left:-9999px",
		"position:absolute;clip:rect(0,0,0,0)" };
	static const struct reading table[] = {
		{ "<p>a</p><div hidden><p style=display:block>b</div>c",
		    "a\n\nc!" },
		{ "<div style=font-size:0> <p style=font-size:14px>a", "a" },
		{ "<div style=font-size:0><p style=font-size:2em>a", "!" },
		{ "<div style=font-size:0><font size=2>a</font><b size=2>b",
		    "a!" },
		{ "<p style='font-size:.9em;height:0;opacity:.5;left:-2px'>a",
		    "a" },
		{ "<p style=display:none>&nbsp;</p>a", "a" },
		{ "<b hidden><p>a</p></b>c", "c!" },
		{ "<a style=display:none><table><tr><td>a</table></a>c", "c!" },
		{ "<b hidden>a</B ><p>b", "b!" },
		{ "<div><b hidden>a</div><p>b", "b!" },
		{ "<p hidden>a<p>b", "b!" },
		{ "<p style=margin-left:-100vw>a<p "
		  "style=position:fixed;left:0;margin-left:-999px>b",
		    "!" },
		{ "<p style='height:0;padding:0 0px;overflow:hidden'>a", "!" },
		{ "<div style=text-indent:-999px><p>a</p>b<br>c", "c!" },
		{ "<p style=font-size:0><b style='font:1em a'>a", "!" },
		{ "<!doctype html><div style=font-size:0><table><td>a", "!" },
		{ "<b hidden><p>a</p>b</b>c", "c!" },
		{ "<body><div hidden></body></html>a", "!" },
		{ "<div hidden/>a<div/></div>b</div>c", "c!" },
		{ "<div/hidden>a</div><div\fhidden>b</div>", "!" },
		{ "<span hidden><td>a</span><ul hidden><ol>b", "!" },
		{ "<div><script></div>a</SCRIPT >b<title></b>c</title>", "b" },
		{ "<!a></ b><?c><!-- > d --!>e<!-->f<i x='>g'>h<i y='", "efh" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
		g_autofree char *html = g_strdup_printf(
		    "a<span style=\"%s\">b<b>c</b></span>d", styles[i]);
		g_autofree char *text = read_html(html);

		assert_string_equal(text, "ad!");
	}
	check(table, read_html);
}

static void
tags_end_where_a_browser_ends_them(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "<a!x hidden>a</a?x>b</A!X>c", "c!" },
		{ "<aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1 "
		  "hidden></aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa2>a",
		    "!" },
		{ "<div hidden><title></div>a", "!" },
		{ "a<style/>b", "a!" },
		{ "<p hidden><!--!></p>-->a", "!" },
		{ "<script><!--<script></script>a</script>b", "b" },
		{ "<script><!-- --><script></script>a", "a" },
		{ "<textarea hidden>a</textarea><xmp><b hidden></xmp>",
		    "<b hidden>!" },
		{ "<x hidden/>a</x><x/>b", "b!" },
		{ "<p style=color:red style=display:none>a", "a" },
	};

	check(table, read_html);
}

static void
bad_nesting_is_mended_as_in_a_browser(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "a<body hidden>", "!" },
		{ "a<html x=><html style=display:none>", "!" },
		{ "<body style=color:red>a<body style=display:none>", "a" },
		{ "<template><body hidden></template>a", "a" },
		{ "<span hidden><div></span>a</div>b</span>c", "c!" },
		{ "<b hidden><table><td></b>a</table>b", "!" },
		{ "<p><b hidden>a<p>b</b>c", "c!" },
		{ "<a hidden>a<a>b", "b!" },
		{ "<p hidden><span>a<ul><li>b", "- b!" },
		{ "<ul><li hidden><span>a<li>b", "- b!" },
		{ "<ul><li hidden><ul><li>a</ul><table><td><li>b", "!" },
		{ "<h1 hidden>a</h2>b", "b!" },
		{ "<td hidden>a<tr hidden>b", "ab" },
		{ "<table hidden>a<tr><td>b</table>c", "ac!" },
		{ "<table><div hidden><td>a", "a" },
		{ "<table><td hidden><span>a<td>b<td hidden>c</tr>d", "b\nd!" },
		{ "<table><tr hidden><td>a<table><tr><td>b</table>c<tr><td>d",
		    "d!" },
		{ "<div hidden><table></div><td>a", "!" },
	};

	check(table, read_html);
}

static void
style_sheets_hide_text(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "<style>.a{display:none}</style><p class='b a'>a<p "
		  "class=ab>b",
		    "b!" },
		{ "<p id=&#97;>a<p>b<style>#a{font-size:0}</style>", "b!" },
		{ "<style><!-- .a , #b{/*}*/x:'}';opacity:0} --></style><i "
		  "class=a>a</i><u id=b>b</u>c",
		    "c!" },
		{ "<style media=screen>.a\\:b{visibility:hidden}</style><p "
		  "class=a:b>a",
		    "!" },
		{ "<style>.a{height:0}.b{overflow:hidden}</style><p class='a "
		  "b'>a",
		    "!" },
		{ "<style>.a{color:#fff}</style><p class=a "
		  "style=background:#fff>a",
		    "!" },
		{ "<style>.a{display:none!important}</style><p class=a "
		  "style=display:block>a",
		    "!" },
		{ "<style>.a{display:none;display:nonsense}</style><p "
		  "class=a>a",
		    "!" },
		{ "<style>@media "
		  "print{.b{top:0}}p.a{margin:0}.a{display:none}</style><p "
		  "class=a>a",
		    "!" },
	};

	check(table, read_html);
}

static void
what_someone_can_see_is_kept(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		/* One copy for telephones, and one for desks. */
		{ "<style>.m{display:none}@media "
		  "(max-width:600px){.m{display:block}.d{display:none}}</"
		  "style><p class=m>a<p class=d>b",
		    "a\n\nb" },
		{ "<style>.a{display:none}@media "
		  "x{.sm\\:b{display:block}}</style><p class='a sm:b'>a",
		    "a" },
		{ "<style media=print>.a{display:none}</style><style "
		  "type=x>.b{display:none}</style><p class=a>a<p class=b>b",
		    "a\n\nb" },
		{ "<style>.a{display:none}</style><p class=a "
		  "style=display:block>a",
		    "a" },
		{ "<style>.a{display:none}.a{display:block}</style><p "
		  "class=a>a",
		    "a" },
		{ "<style>.a{display:none}.b{display:block}</style><p class='b "
		  "a'>a",
		    "a" },
		{ "<style>.a{display:block!important}</style><p class=a "
		  "style=display:none>a",
		    "a" },
		{ "<style>.a{display:none}#x P{display:block}</style><div "
		  "id=x><p class=a>a",
		    "a" },
		{ "<style>.a{display:none}[x]{display:block}</style><p class=a "
		  "x>a",
		    "a" },
		{ "<style>.a{font-size:0}p{font-size:14px}</style><div "
		  "class=a><p>a",
		    "a" },
		{ "<style>.a,.1{display:none}.b,{display:none}</style><p "
		  "class='a b'>a",
		    "a" },
		{ "<style>u+.body .a{display:none}</style><div class=body><p "
		  "class=a>a",
		    "a" },
		{ "<style>.a{display:none;&:hover{display:block}}</style><p "
		  "class=a>a",
		    "a" },
		{ "<style>.a{opacity:0;animation:in 1s forwards}</style><p "
		  "class=a>a",
		    "a" },
		{ "<!doctype html><style>.A{display:none}</style><p class=a>a",
		    "a" },
		{ "<template><style>.a{display:none}</style></template><p "
		  "class=a>a",
		    "a" },
		{ "<!--[if mso]><style>.a{display:none}</style><![endif]--><p "
		  "class=a>a",
		    "a" },
		{ "<p hidden style=display:none;display:block>a", "a" },
		{ "<p style=\"a:';display:none;';b:url(;display:none;)\">a",
		    "a" },
		{ "<p style=width:10%;overflow:hidden;font-size:1.5vw>a", "a" },
		{ "<p style=height:0;padding-bottom:56%;overflow:hidden>a",
		    "a" },
		{ "<p style=left:-9999px;margin-top:-600px>a", "a" },
		{ "<b style=height:0;overflow:hidden>a", "a" },
		{ "<p style=width:1px;min-width:100%;overflow:hidden>a", "a" },
		{ "<p style=height:0;min-height:2em;overflow:hidden>a", "a" },
		{ "<p style=width:0;flex:1;overflow:hidden>a", "a" },
		{ "<p style=font-size:1.5ex>a<p style=font-size:1pc>b",
		    "a\n\nb" },
		{ "<p style=width:100vw;margin-left:-50vw>a", "a" },
		{ "<p style=position:relative;left:50%;margin-left:-960px>a",
		    "a" },
		{ "<p style=margin-left:-999px;padding-left:999px>a", "a" },
		{ "<p style=position:absolute;left:-999px;right:-999px>a",
		    "a" },
		{ "<p style='height:0;padding:0 0 56%;overflow:hidden'>a",
		    "a" },
		{ "<p style=height:0;padding-top:0.9em;overflow:hidden>a",
		    "a" },
		{ "<div style=text-indent:-999px><p style=text-indent:0>a",
		    "a" },
		{ "<b style=text-indent:-999px>a", "a" },
		{ "<p style=font-size:1.2>a", "a" },
		{ "<p style=font-size:0><b style='font:14px Golem'>a", "a" },
		{ "<p style=font-size:0;color:transparent><button>a", "a" },
		{ "<table><td background=x style=color:#fff;background:#fff>a",
		    "a" },
		{ "<!DOCTYPE HTML PUBLIC '-//W3C//DTD HTML 4.01 "
		  "Transitional//EN'>"
		  "<div style=font-size:0><table><td>a",
		    "a" },
		{ "<p style=color:rgba(9,9,0)>a", "a" },
		{ "<p style=color:initial;background-color:initial>a", "a" },
		{ "<p style=color:none;background:none>a", "a" },
		{ "<p style=color:transparent;background-clip:text;"
		  "background:linear-gradient(red,blue)>a",
		    "a" },
		{ "<table><td style=height:0;overflow:hidden>a", "a" },
		{ "<div style=font-size:0><table><td>a", "a" },
		{ "<div style=color:#fff;background:#fff><p "
		  "style=background:#000>a",
		    "a" },
		{ "<p style=color:rgb(9,9,0);display:none;display:var(--x)>a",
		    "a" },
	};

	check(table, read_html);
}

static void
void_elements_hold_nothing(void **state G_GNUC_UNUSED)
{
	static const char *const names[] = { "area", "base", "basefont",
		"bgsound", "br", "col", "embed", "frame", "hr", "image", "img",
		"input", "keygen", "link", "meta", "param", "source", "track",
		"wbr" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *html =
		    g_strdup_printf("a<%s hidden>b", names[i]);
		g_autofree char *text = read_html(html);

		assert_string_equal(text, "ab");
	}
}

static GString *
repeat(GString *html, const char *piece, int count)
{
	for (int i = 0; i < count; i++) {
		for (const char *at = piece; *at != '\0'; at++)
			if (*at == '$')
				g_string_append_printf(html, "%d", i);
			else
				g_string_append_c(html, *at);
	}
	return html;
}

static void
thousands_of_rules_are_applied(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) html = g_string_new("<style>");

	repeat(html, ".c${display:none}", 9000);
	g_string_append(html, "</style><div>");
	repeat(html, "<p class=c$>a", 9001);

	g_autofree char *text = read_html(html->str);

	assert_string_equal(text, "a!");
}

static void
sheets_past_a_limit_hide_nothing(void **state G_GNUC_UNUSED)
{
	static const char *const rules[] = { ".c${top:0}", ".a{top:0}" };

	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
		g_autoptr(GString) html = g_string_new("<style>");

		repeat(html, rules[i], SHEET_MAX_NAMES);
		g_string_append(html, ".a{display:none}</style>");
		repeat(html, "<i class=a style=top:$></i>", 1000);
		g_string_append(html,
		    "<i class=a>a</i><i hidden>b</i>"
		    "<p style=font-size:0;visibility:hidden;color:transparent;"
		    "background:transparent><i class=b>c");

		g_autofree char *text = read_html(html->str);

		assert_string_equal(text, "a\n\nc!");
	}
}

static void
elements_styled_alike_do_not_use_up_the_limit(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) html = g_string_new("<style>.a{font-size:14px;");

	repeat(html, "x$:y;", 100);
	g_string_append(html, "}.b{color:red}.c{display:none}</style>");
	repeat(html, "<i id=i$ class='a b'></i>", 10000);
	g_string_append(html,
	    "<i class=c>a</i><i class=b>b</i>"
	    "<i class=b hidden>c</i><i class=b style=opacity:0>d</i>"
	    "<p style=font-size:0><i class=b>e</i><i class=a>f");

	g_autofree char *text = read_html(html->str);

	assert_string_equal(text, "b\n\nf!");
}

static void
costly_html_is_cut_short(void **state G_GNUC_UNUSED)
{
	/* Each is a piece and how often it comes, with $ for its number. */
	static const struct {
		const char *piece;
		int count;
	} table[][4] = {
		{ { "<div>", HTML_MAX_DEPTH } },
		{ { "&", 500000 } },
		{ { "<blockquote><pre>", 8 }, { "a\n", 150000 } },
		{ { "<table>", 1 }, { "<td>a", 64 },
		    { "<tr><td colspan=63><td>a", 20000 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
		g_autoptr(GString) html = g_string_new("start");
		g_autoptr(GString) text = g_string_new(NULL);
		struct html_report report = { 0 };

		for (size_t j = 0; table[i][j].piece != NULL; j++)
			repeat(html, table[i][j].piece, table[i][j].count);
		html_to_text(
		    g_string_append(html, "end")->str, text, NULL, &report);
		assert_true(report.cut);
		assert_true(g_str_has_prefix(text->str, "start"));
	}
}

static char *
read_label(const char *html)
{
	char *label = meta_charset(html, strlen(html));

	return label != NULL ? label : g_strdup("");
}

static void
html_names_its_charset(void **state G_GNUC_UNUSED)
{
	static const struct reading table[] = {
		{ "<META CHARSET=koi8-r><meta charset=gbk>", "koi8-r" },
		{ "<meta content='text/html;Charset = \"gbk\"' "
		  "http-equiv=Content-Type>",
		    "gbk" },
		{ "<meta name=x content='charset=gbk'>", "" },
		{ "<!-- <meta charset=gbk> --><p title='<meta charset=gbk>'>",
		    "" },
		{ "<meta charset=unicode><meta charset=utf-7><meta "
		  "charset=x><meta charset=big5>",
		    "big5" },
		{ BYTE_ORDER_MARK "<meta charset=gbk>", "" },
	};

	check(table, read_label);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(links_are_found),
		cmocka_unit_test(html_keeps_its_shape),
		cmocka_unit_test(what_stands_apart_stays_apart),
		cmocka_unit_test(tables_keep_their_columns),
		cmocka_unit_test(tables_that_lay_out_a_page_leave_no_trace),
		cmocka_unit_test(hidden_text_is_left_out),
		cmocka_unit_test(tags_end_where_a_browser_ends_them),
		cmocka_unit_test(bad_nesting_is_mended_as_in_a_browser),
		cmocka_unit_test(style_sheets_hide_text),
		cmocka_unit_test(what_someone_can_see_is_kept),
		cmocka_unit_test(void_elements_hold_nothing),
		cmocka_unit_test(thousands_of_rules_are_applied),
		cmocka_unit_test(sheets_past_a_limit_hide_nothing),
		cmocka_unit_test(elements_styled_alike_do_not_use_up_the_limit),
		cmocka_unit_test(costly_html_is_cut_short),
		cmocka_unit_test(html_names_its_charset),
	};

	mime_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
