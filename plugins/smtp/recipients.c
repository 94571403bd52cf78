#include "plugins/smtp/recipients.h"

#include <inttypes.h>
#include <string.h>

#include "plugins/mail/compose/letter.h"
#include "plugins/smtp/policy.h"
#include "shared/text.h"

/* How much of the allow lists a refusal quotes. */
#define MAX_HINT_BYTES 200
#define AND_MORE " and others"

static bool
domain_matches(GHashTable *patterns, const char *domain)
{
	if (g_hash_table_contains(patterns, domain))
		return true;
	for (const char *dot = strchr(domain, '.'); dot != NULL;
	     dot = strchr(dot + 1, '.')) {
		g_autofree char *pattern = g_strconcat("*", dot, NULL);

		if (g_hash_table_contains(patterns, pattern))
			return true;
	}
	return false;
}

/* A +tag leads to the same mailbox, so each is tried without. */
static bool
is_blocked(const struct smtp_policy *policy, const struct address *address)
{
	for (const char *c = address->folded; c < address->domain; c++) {
		g_autofree char *untagged = NULL;

		if (*c != '+' && *c != '@')
			continue;
		untagged =
		    g_strdup_printf("%.*s@%s", (int)(c - address->folded),
		        address->folded, address->domain);
		if (g_hash_table_contains(policy->blocked_recipients, untagged))
			return true;
	}
	return false;
}

static bool
is_allowed(const struct smtp_policy *policy, const struct address *address)
{
	return (g_hash_table_size(policy->allowed_recipients) == 0 &&
	           g_hash_table_size(policy->allowed_domains) == 0) ||
	    g_hash_table_contains(
	        policy->allowed_recipients, address->folded) ||
	    domain_matches(policy->allowed_domains, address->domain);
}

static void
append_entries(GString *hint, json_object *list, const char *prefix)
{
	value_each_item (list, item) {
		if (hint->len > MAX_HINT_BYTES) {
			if (!g_str_has_suffix(hint->str, AND_MORE))
				g_string_append(hint, AND_MORE);
			return;
		}
		text_list_add(hint, "%s%s", prefix, value_text(item));
	}
}

static bool
not_allowed(struct call *call, const struct address *address, struct error *err)
{
	json_object *lists =
	    value_get(call->account->policy->settings, "recipient_policy");
	g_autoptr(GString) hint = g_string_new(NULL);

	append_entries(hint, value_get(lists, "allowed_recipients"), "");
	append_entries(
	    hint, value_get(lists, "allowed_domain_patterns"), "anyone at ");
	return error_denied(err, "allowed_recipients",
	    "Policy has %s in neither allowed_recipients nor "
	    "allowed_domain_patterns. This account may write to %s.",
	    address->mailbox, hint->str);
}

static bool
passes_gates(
    struct call *call, const struct address *address, struct error *err)
{
	const struct smtp_policy *policy = smtp_policy(call->account);

	if (call->evidence != NULL) {
		value_put_string(call->evidence, "recipient", address->folded);
		value_put_string(call->evidence, "domain", address->domain);
	}
	if (is_blocked(policy, address))
		return error_denied(err, "blocked_recipient",
		    "Policy blocks %s (blocked_recipients).", address->mailbox);
	if (domain_matches(policy->blocked_domains, address->domain))
		return error_denied(err, "blocked_domain",
		    "Policy blocks the domain of %s (blocked_domain_patterns).",
		    address->mailbox);
	return is_allowed(policy, address) || not_allowed(call, address, err);
}

static bool
are_few_enough(struct call *call, unsigned entries, struct error *err)
{
	int64_t limit = smtp_policy(call->account)->max_recipients_per_message;

	if (call->evidence != NULL) {
		value_put_int(call->evidence, "recipient_count", entries);
		value_put(call->evidence, "max_recipients_per_message",
		    smtp_limit_value(limit));
	}
	return entries <= limit ||
	    error_denied(err, "max_recipients_per_message",
	        "The message has %u recipients in to, cc and bcc, and "
	        "max_recipients_per_message allows %" PRId64 ".",
	        entries, limit);
}

static void
approved_free(void *data)
{
	struct approved_recipients *approved = data;

	g_ptr_array_unref(approved->distinct);
	g_free(approved);
}

json_object *
smtp_approved_list(const struct approved_recipients *approved)
{
	json_object *list = json_object_new_array();

	for (unsigned i = 0; i < approved->distinct->len; i++) {
		const struct address *address = approved->distinct->pdata[i];

		value_append_string(list, address->mailbox);
	}
	return list;
}

const struct approved_recipients *
smtp_approve(struct call *call, const struct letter *letter, struct error *err)
{
	g_autoptr(GPtrArray) all = letter_recipients(letter);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	struct approved_recipients *approved = call_own(
	    call, g_new0(struct approved_recipients, 1), approved_free);

	approved->entries = all->len;
	approved->distinct = g_ptr_array_new();
	for (unsigned i = 0; i < all->len; i++) {
		struct address *address = all->pdata[i];

		if (g_hash_table_add(seen, address->folded))
			g_ptr_array_add(approved->distinct, address);
	}
	if (!are_few_enough(call, all->len, err))
		return NULL;
	for (unsigned i = 0; i < all->len; i++)
		if (!passes_gates(call, all->pdata[i], err))
			return NULL;
	return approved;
}
