#include "plugins/smtp/policy.h"

#include <string.h>

#include "plugins/mail/address.h"

#define LIMIT(key) \
	.name = (key), .type = FIELD_INT, .nullable = true, FIELD_AT_LEAST(0)

static const struct field limit_fields[] = {
	{ LIMIT("max_messages_per_minute") },
	{ LIMIT("max_recipients_per_message") },
	{ LIMIT("max_message_bytes"), .fallback = "26214400" },
	{ 0 },
};

static const struct field idempotency_fields[] = {
	{ .name = "expiration_days",
	    .type = FIELD_INT,
	    .fallback = "7",
	    FIELD_RANGE(1, SMTP_MAX_EXPIRATION_DAYS) },
	/* Accepted, but it has no effect: the records are in the store. */
	{ .name = "cache_dir", .type = FIELD_STRING, .nullable = true },
	{ 0 },
};

static const struct field recipient_fields[] = {
	{ .name = "allowed_recipients", FIELD_STRING_LIST },
	{ .name = "blocked_recipients", FIELD_STRING_LIST },
	{ .name = "allowed_domain_patterns", FIELD_STRING_LIST },
	{ .name = "blocked_domain_patterns", FIELD_STRING_LIST },
	{ 0 },
};

static const struct field sent_copy_fields[] = {
	{ .name = "enabled", .type = FIELD_BOOL, .fallback = "true" },
	{ .name = "on_failure",
	    FIELD_CHOICES("warn", "fail"),
	    .fallback = "\"warn\"" },
	{ 0 },
};

const struct field smtp_policy_schema[] = {
	{ .name = "limits", .type = FIELD_RECORD, .fields = limit_fields },
	{ .name = "idempotency",
	    .type = FIELD_RECORD,
	    .fields = idempotency_fields },
	{ .name = "recipient_policy",
	    .type = FIELD_RECORD,
	    .fields = recipient_fields },
	{ .name = "sent_copy",
	    .type = FIELD_RECORD,
	    .fields = sent_copy_fields },
	{ .name = "allow_forwarding", .type = FIELD_BOOL, .fallback = "false" },
	{ 0 },
};

/* These two return NULL, or why an entry could never match. */
static const char *
recipient_fault(const char *entry)
{
	const char *fault;
	g_autoptr(Address) address = address_new("", entry, &fault);

	if (g_str_has_prefix(entry, "*@") || *entry == '@')
		return "is not a pattern: a whole domain belongs in the list "
		       "of domain patterns";
	if (address == NULL && strchr(entry, '<') != NULL)
		return "must be a bare address, without a name";
	return fault;
}

static const char *
pattern_fault(const char *entry)
{
	if (address_domain_fault(
	        g_str_has_prefix(entry, "*.") ? entry + 2 : entry) == NULL)
		return NULL;
	return "must be a domain such as example.org, or *.example.org for the "
	       "domains below it (write an international one as xn--)";
}

static GHashTable *
load_list(const struct policy *policy, const char *name,
    const char *(*entry_fault)(const char *), struct findings *findings)
{
	json_object *lists = value_get(policy->settings, "recipient_policy");
	GHashTable *set =
	    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	value_each_item (value_get(lists, name), item) {
		char *entry = g_strstrip(g_ascii_strdown(value_text(item), -1));
		const char *fault = entry_fault(entry);

		if (fault != NULL) {
			g_autofree char *key = g_strdup_printf(
			    "recipient_policy.%s[%zu]", name, item_index);

			findings_fail(findings, policy->key, key, "%s", fault);
		}
		g_hash_table_add(set, entry);
	}
	return set;
}

static int64_t
load_limit(const struct policy *policy, const char *name)
{
	json_object *limits = value_get(policy->settings, "limits");

	return value_get(limits, name) != NULL ? value_int(limits, name) :
	                                         SMTP_UNLIMITED;
}

json_object *
smtp_limit_value(int64_t limit)
{
	return limit == SMTP_UNLIMITED ? NULL : json_object_new_int64(limit);
}

void *
smtp_policy_load(const struct policy *policy, struct findings *findings)
{
	struct smtp_policy *smtp = g_new0(struct smtp_policy, 1);
	json_object *settings = policy->settings;
	json_object *copy = value_get(settings, "sent_copy");
	const char *warning = smtp_policy_warning(settings);

	if (warning != NULL)
		findings_warn(
		    findings, policy->key, "recipient_policy", "%s", warning);
	smtp->max_messages_per_minute =
	    load_limit(policy, "max_messages_per_minute");
	smtp->max_recipients_per_message =
	    load_limit(policy, "max_recipients_per_message");
	smtp->max_message_bytes = load_limit(policy, "max_message_bytes");
	smtp->key_seconds = G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND *
	    value_int(value_get(settings, "idempotency"), "expiration_days");
	smtp->allow_forwarding = value_bool(settings, "allow_forwarding");
	smtp->copy_enabled = value_bool(copy, "enabled");
	smtp->copy_required = smtp->copy_enabled &&
	    strcmp(value_string(copy, "on_failure"), "fail") == 0;
	smtp->allowed_recipients =
	    load_list(policy, "allowed_recipients", recipient_fault, findings);
	smtp->blocked_recipients =
	    load_list(policy, "blocked_recipients", recipient_fault, findings);
	smtp->allowed_domains = load_list(
	    policy, "allowed_domain_patterns", pattern_fault, findings);
	smtp->blocked_domains = load_list(
	    policy, "blocked_domain_patterns", pattern_fault, findings);
	return smtp;
}

void
smtp_policy_free(void *compiled)
{
	struct smtp_policy *smtp = compiled;

	if (smtp == NULL)
		return;
	g_hash_table_unref(smtp->allowed_recipients);
	g_hash_table_unref(smtp->blocked_recipients);
	g_hash_table_unref(smtp->allowed_domains);
	g_hash_table_unref(smtp->blocked_domains);
	g_free(smtp);
}

json_object *
smtp_policy_describe(const struct policy *policy)
{
	json_object *rules = value_copy(policy->settings);

	json_object_object_del(value_get(rules, "idempotency"), "cache_dir");
	return rules;
}

const char *
smtp_policy_warning(json_object *settings)
{
	json_object *lists = value_get(settings, "recipient_policy");

	if (value_count(value_get(lists, "allowed_recipients")) > 0 ||
	    value_count(value_get(lists, "allowed_domain_patterns")) > 0)
		return NULL;
	return "allowed_recipients and allowed_domain_patterns are empty, so "
	       "agents may send mail to anyone who is not blocked";
}
