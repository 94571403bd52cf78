#include "plugins/mail/providers.h"

#include <string.h>

#include "shared/text.h"

static const struct authority google = {
	.name = "google",
	.page_url = "https://accounts.google.com/o/oauth2/v2/auth",
	.token_url = "https://oauth2.googleapis.com/token",
	.scope = "https://mail.google.com/",
	.redirect_uri = "http://127.0.0.1:8076",
	/* Without these, a second sign-in brings no refresh token. */
	.page_options = "access_type=offline&prompt=consent",
};

static const struct authority microsoft = {
	.name = "microsoft",
	.page_url =
	    "https://login.microsoftonline.com/common/oauth2/v2.0/authorize",
	.token_url =
	    "https://login.microsoftonline.com/common/oauth2/v2.0/token",
	.scope = "https://outlook.office.com/IMAP.AccessAsUser.All "
	         "https://outlook.office.com/SMTP.Send offline_access",
	.redirect_uri = "http://localhost:8076",
	.page_options = "response_mode=query&prompt=select_account",
};

static const struct provider generic = {
	.imap = { NULL, 993, "implicit", 4 },
	.smtp = { NULL, 587, "starttls", 2 },
	.sent = "Sent",
	.drafts = "Drafts",
	.password_advice = "Secrets belong in the env file, not here.",
};

static const struct provider providers[] = {
	{
	    .name = "fastmail",
	    .imap = { "imap.fastmail.com", 993, "implicit", 4 },
	    .smtp = { "smtp.fastmail.com", 465, "implicit", 2 },
	    .sent = "Sent",
	    .drafts = "Drafts",
	    .trash = "Trash",
	    .junk = "Spam",
	    .archive = "Archive",
	    .password_advice = "Use an app password from Fastmail's settings.",
	},
	{
	    .name = "gmail",
	    .imap = { "imap.gmail.com", 993, "implicit", 4 },
	    .smtp = { "smtp.gmail.com", 465, "implicit", 2 },
	    .sent = "[Gmail]/Sent Mail",
	    .drafts = "[Gmail]/Drafts",
	    .trash = "[Gmail]/Trash",
	    .junk = "[Gmail]/Spam",
	    .files_sent_copy = true,
	    .password_advice =
	        "Use an app password, which needs 2-Step Verification.",
	    .authority = &google,
	},
	{
	    .name = "icloud",
	    .imap = { "imap.mail.me.com", 993, "implicit", 4 },
	    .smtp = { "smtp.mail.me.com", 587, "starttls", 2 },
	    .sent = "Sent Messages",
	    .drafts = "Drafts",
	    .trash = "Deleted Messages",
	    .junk = "Junk",
	    .archive = "Archive",
	    .password_advice =
	        "Use an app-specific password. The user name is the whole "
	        "address for\n# SMTP, and the part before the @ for IMAP.",
	},
	{
	    .name = "microsoft",
	    .imap = { "outlook.office365.com", 993, "implicit", 4 },
	    .smtp = { "smtp.office365.com", 587, "starttls", 1 },
	    .sent = "Sent Items",
	    .drafts = "Drafts",
	    .trash = "Deleted Items",
	    .junk = "Junk Email",
	    .archive = "Archive",
	    .files_sent_copy = true,
	    .authority = &microsoft,
	},
	{
	    .name = "proton",
	    .imap = { "127.0.0.1", 1143, "starttls", 4 },
	    .smtp = { "127.0.0.1", 1025, "starttls", 2 },
	    .sent = "Sent",
	    .drafts = "Drafts",
	    .trash = "Trash",
	    .junk = "Spam",
	    .archive = "Archive",
	    .views = "Labels/{**:label}",
	    .files_sent_copy = true,
	    .self_signed = true,
	    .password_advice =
	        "Use the password that Proton Mail Bridge shows.",
	},
	{
	    .name = "yahoo",
	    .imap = { "imap.mail.yahoo.com", 993, "implicit", 2 },
	    .smtp = { "smtp.mail.yahoo.com", 465, "implicit", 1 },
	    .sent = "Sent",
	    .drafts = "Draft",
	    .trash = "Trash",
	    .junk = "Bulk",
	    .archive = "Archive",
	    .password_advice =
	        "Use an app password from Yahoo's account security page.",
	},
};

const struct provider *
provider_find(const char *name, struct error *err)
{
	g_autoptr(GString) known = g_string_new(NULL);

	if (name == NULL)
		return &generic;
	for (size_t i = 0; i < G_N_ELEMENTS(providers); i++) {
		if (strcmp(providers[i].name, name) == 0)
			return &providers[i];
		text_list_add(known, "%s", providers[i].name);
	}
	error_invalid(
	    err, "unknown provider '%s'; choose from %s", name, known->str);
	return NULL;
}

const struct authority *
authority_find(const char *name, struct error *err)
{
	for (size_t i = 0; i < G_N_ELEMENTS(providers); i++) {
		const struct authority *authority = providers[i].authority;

		if (authority != NULL &&
		    (strcmp(authority->name, name) == 0 ||
		        strcmp(providers[i].name, name) == 0))
			return authority;
	}
	error_invalid(err, "unknown OAuth2 provider '%s'; choose %s or %s",
	    name, google.name, microsoft.name);
	return NULL;
}

bool
provider_host_files_sent_copy(const char *smtp_host)
{
	static const char *const hosts[] = { "smtp.gmail.com",
		"smtp.googlemail.com", "smtp.office365.com",
		"smtp-mail.outlook.com" };

	for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
		if (g_ascii_strcasecmp(hosts[i], smtp_host) == 0)
			return true;
	return false;
}
