/*
 * What a plugin gives the core: a table of schemas for its configuration and
 * a table of operations. Everything here is constant.
 */
#pragma once

#include "shared/call.h"
#include "shared/deployment.h"
#include "shared/findings.h"
#include "shared/schema.h"

struct consent;

enum effect {
	EFFECT_READ, /* changes nothing */
	EFFECT_UPDATE, /* changes state; twice is the same as once */
	EFFECT_CREATE, /* adds something each time */
	EFFECT_DESTROY, /* may take something away */
};

/* One entry drives discovery, validation, the dry run, MCP and audit. */
struct operation {
	const char *name;
	const char *summary;
	const struct field *params; /* the first is ACCOUNT_PARAM */
	const struct field *result;
	enum effect effect;
	bool takes_uploads;
	/* A JSON object of defaults that differ over MCP, or NULL. */
	const char *mcp_defaults;

	/*
	 * Validates call->args and applies policy, with no network traffic and
	 * no lasting effect: the dry run is this alone. Returns the approved
	 * plan, in memory that the call owns, or NULL with *err set.
	 */
	void *(*permit)(struct call *call, struct error *err);

	/*
	 * Carries the plan out, on a thread that may block until
	 * call->deadline. Returns a new result object, or NULL with *err set.
	 */
	json_object *(*run)(struct call *call, void *plan, struct error *err);

	/* False if policy could never allow this. NULL means that it could. */
	bool (*usable)(const struct account *account);
};

#define ACCOUNT_PARAM \
	{ \
		.name = "account", .type = FIELD_STRING, .required = true, \
		.summary = "The name of the account to use." \
	}

/* A policy that `bootstrap` can write. */
struct policy_variant {
	const char *name;
	const char *summary;
	/* The commented file after its defaults list; see .starter_policy. */
	const char *yaml;
};

/* What `bootstrap` asks of an account's starter file. */
struct starter {
	const char *policy; /* "bot_policy" */
	const char *variables; /* "IMAP_BOT_ACCOUNT", to go before "_HOST" */
	const char *provider; /* NULL for none */
};

/* Hooks marked optional may be NULL. */
struct plugin {
	const char *name;
	const char *summary;
	const struct operation *const *operations; /* ends with NULL */

	/* Every account has the fields policy, description and guidance. */
	const struct field *account_schema;
	const struct field *policy_schema;

	/*
	 * Optional. These compile ->settings, which already fit the schema,
	 * into what becomes ->compiled, and report what a schema cannot. They
	 * run in the master and again in each worker, so they touch no file or
	 * network. An account is loaded only if its policy loaded without a
	 * failure.
	 */
	void *(*policy_load)(
	    const struct policy *policy, struct findings *findings);
	void (*policy_free)(void *compiled);
	void *(*account_load)(
	    const struct account *account, struct findings *findings);
	void (*account_free)(void *compiled);

	/* New objects holding only what an agent may know. */
	json_object *(*policy_describe)(const struct policy *policy);
	json_object *(*account_describe)(const struct account *account);

	/* `config check --live`. The call has no operation or arguments. */
	void (*live_test)(struct call *call, struct findings *findings);

	/* The first is the default; ends with { 0 }. */
	const struct policy_variant *variants;
	/*
	 * A commented account file after its defaults list, for g_free(); NULL
	 * with *err set if the provider is unknown.
	 */
	char *(*starter_account)(
	    const struct starter *starter, struct error *err);
	/* Optional: the same for a policy, in place of its variant's .yaml. */
	char *(*starter_policy)(const struct policy_variant *variant,
	    const struct starter *starter, struct error *err);
	/* Optional: for `oauth login`; see consent.h. */
	const struct consent *consent;
	/* Optional: YAML for the built-in configs named "example". */
	const char *example_account;
	const char *example_policy;
	/* Optional: a warning that activating this policy earns, or NULL. */
	const char *(*activation_warning)(json_object *policy_settings);

	/*
	 * Optional. Runs once in each process that will make calls, before it
	 * is confined and before it has threads.
	 */
	void (*start)(void);
	/*
	 * Optional. Runs on a worker's loop each second and whenever another
	 * worker wakes it, to let idle resources go. It must not block.
	 */
	void (*tidy)(void);
};

/* Every plugin that is built in, in order of name; ends with NULL. */
extern const struct plugin *const plugin_registry[];

/* These return NULL for an unknown name. */
const struct plugin *plugin_find(const char *name);
const struct operation *plugin_operation(
    const struct plugin *plugin, const char *name);

/* Run that hook of every plugin. */
void plugins_start(void);
void plugins_tidy(void);
