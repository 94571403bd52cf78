#include "master/config/exposure.h"

#include <stdlib.h>
#include <string.h>

#include "shared/plugin.h"
#include "shared/text.h"

/* A shorter one, such as "test", is found in ordinary words by chance. */
#define MIN_SECRET_BYTES 8

struct search {
	GPtrArray *secrets; /* sorted, and none begins with another */
	struct findings *findings;
};

static void
gather(GPtrArray *secrets, const struct field *field, json_object *record)
{
	for (; field != NULL && field->name != NULL; field++) {
		const char *text = value_string(record, field->name);

		if (field->secret && text != NULL &&
		    strlen(text) >= MIN_SECRET_BYTES)
			g_ptr_array_add(secrets, (char *)text);
		gather(secrets, field->fields, value_get(record, field->name));
	}
}

static GPtrArray *
secrets_of(const GPtrArray *accounts)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	GPtrArray *kept = g_ptr_array_new();

	for (unsigned i = 0; i < accounts->len; i++) {
		const struct account *account = accounts->pdata[i];

		gather(all, account->plugin->account_schema, account->settings);
	}
	g_ptr_array_sort(all, text_compare_indirect);
	for (unsigned i = 0; i < all->len; i++)
		if (kept->len == 0 ||
		    !g_str_has_prefix(
		        all->pdata[i], kept->pdata[kept->len - 1]))
			g_ptr_array_add(kept, all->pdata[i]);
	return kept;
}

static int
compare_start(const void *text, const void *item)
{
	const char *secret = *(const char *const *)item;
	const char *at = text;

	/* strncmp() needs a length, which costs a pass over each token. */
	for (; *secret != '\0'; secret++, at++)
		if (*at != *secret)
			return (unsigned char)*at - (unsigned char)*secret;
	return 0;
}

static bool
shows_secret(const struct search *search, const char *text)
{
	for (; text != NULL && *text != '\0'; text++)
		if (bsearch(text, search->secrets->pdata, search->secrets->len,
		        sizeof(char *), compare_start) != NULL)
			return true;
	return false;
}

static bool
holds_secret(const struct search *search, json_object *value)
{
	value_each_item (value, item)
		if (holds_secret(search, item))
			return true;
	value_each_member (value, member)
		if (holds_secret(search, member.val))
			return true;
	return shows_secret(search, value_text(value));
}

static void
refuse(const struct search *search, const char *owner, const char *key)
{
	GPtrArray *items = search->findings->items;

	findings_fail(search->findings, owner, key,
	    "this would show agents text that is also an account's password or "
	    "token; write something else here");
	((struct finding *)items->pdata[items->len - 1])->value_is_secret =
	    true;
}

static void
check_text(const struct search *search, const char *owner, const char *key,
    const char *text)
{
	if (shows_secret(search, text))
		refuse(search, owner, key);
}

/* Only the outer key is named: the operator chose the others. */
static void
check_record(
    const struct search *search, const char *owner, json_object *record)
{
	value_each_member (record, member)
		if (holds_secret(search, member.val))
			refuse(search, owner, member.key);
}

void
exposure_check(const struct deployment *deployment, struct findings *findings)
{
	g_autoptr(GPtrArray) secrets = secrets_of(deployment->accounts);
	const struct search search = { secrets, findings };

	if (secrets->len == 0)
		return;
	check_text(
	    &search, NULL, "server.public.base_url", deployment->base_url);
	for (unsigned i = 0; i < deployment->accounts->len; i++) {
		const struct account *account = deployment->accounts->pdata[i];
		g_autoptr(json_object) shown =
		    account->plugin->account_describe(account);

		check_text(
		    &search, account->key, "description", account->description);
		check_text(
		    &search, account->key, "guidance", account->guidance);
		check_record(&search, account->key, shown);
	}
	for (unsigned i = 0; i < deployment->policies->len; i++) {
		const struct policy *policy = deployment->policies->pdata[i];
		g_autoptr(json_object) shown =
		    policy->plugin->policy_describe(policy);

		check_record(&search, policy->key, shown);
	}
}
