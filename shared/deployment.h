/*
 * A deployment is one resolved configuration, compiled: limits, accounts,
 * policies and callers. It never changes once loaded, so threads share it
 * freely. A reload makes a new one, and a call keeps the one it began with.
 */
#pragma once

#include <stdatomic.h>

#include "shared/findings.h"
#include "shared/value.h"

struct plugin;

struct policy {
	const struct plugin *plugin;
	const char *name;
	char *key; /* "policy.imap.bot_policy", the owner of its findings */
	json_object *settings;
	void *compiled;
};

struct account {
	const struct deployment *deployment;
	const struct plugin *plugin;
	const struct policy *policy;
	const char *name;
	const char *description; /* these two may be empty, never NULL */
	const char *guidance;
	char *key; /* "account.imap.bot", the owner of its findings */
	json_object *settings;
	void *compiled;
};

/* Whoever is calling. */
struct agent {
	const char *name; /* NULL for the anonymous caller */
	const char *token_sha256;
	/* The accounts granted: by plugin, then by name. */
	GPtrArray *accounts;
};

struct limits {
	int64_t max_request_body_bytes;
	int64_t max_artifact_bytes;
	int64_t max_artifact_storage_bytes;
	int64_t max_artifact_count;
	int64_t max_blocking_workers;
};

struct deployment {
	json_object *document; /* as given to deployment_load() */
	json_object *settings; /* its "arbiter" tree */
	struct limits limits;
	char *base_url; /* server.public.base_url, with no final slash */
	GPtrArray *policies;
	GPtrArray *accounts; /* by plugin, then by name */
	GPtrArray *agents; /* by name */
	GHashTable *parsed_files; /* see deployment_parsed_file() */
	/* Granted every account; NULL if a token is needed. */
	const struct agent *anonymous;
	/* The one member that changes: set at a reload, and at a stop. */
	atomic_bool retired;
};

typedef struct deployment Deployment;

/*
 * document is {"arbiter": the resolved tree, "files": {path: text}}, and is
 * taken. The tree fits the schemas and has every default, with storage
 * directories and audit.file as absolute paths and server.allow_anonymous
 * decided. Returns NULL if it added a failure to findings.
 */
struct deployment *deployment_load(
    json_object *document, struct findings *findings);

/* Both are thread-safe; unref accepts NULL. */
struct deployment *deployment_ref(struct deployment *deployment);
void deployment_unref(struct deployment *deployment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deployment, deployment_unref)

/*
 * The text of the file that a names_file field holds the path of. Workers
 * cannot open such files, so the master reads them.
 */
const char *deployment_file(
    const struct deployment *deployment, const char *path);

/*
 * What parse() makes of that text, or NULL. It is made once for all accounts,
 * and the deployment owns it. Only for account_load(), and one parse() a file.
 */
void *deployment_parsed_file(const struct deployment *deployment,
    const char *path, void *(*parse)(const char *text), GDestroyNotify release);

/* Whatever the caller's grants. NULL if there is none. */
const struct account *deployment_account(
    const struct deployment *deployment, const char *plugin, const char *name);

/*
 * The agent with this token, found in constant time, or the anonymous caller
 * if token is NULL. Returns NULL if the caller is not admitted.
 */
const struct agent *deployment_caller(
    const struct deployment *deployment, const char *token);

/* NULL alike for an account that is not granted and one that does not exist. */
const struct account *agent_account(
    const struct agent *agent, const char *plugin, const char *name);

/* Puts an array of accounts in the order that the two calls above search. */
void accounts_sort(GPtrArray *accounts);
