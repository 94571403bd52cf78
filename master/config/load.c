#include "master/config/load.h"

#include "master/config/conform.h"
#include "master/config/document.h"
#include "master/config/exposure.h"
#include "master/config/restart.h"
#include "master/config/settings.h"

static void
note_checked(struct config *config, json_object *settings)
{
	json_object *built = value_get(settings, "account");

	for (unsigned i = 0; i < config->accounts->len; i++) {
		struct config_account *account = config->accounts->pdata[i];

		account->checked = value_get(value_get(built, account->plugin),
		                       account->name) != NULL;
	}
}

struct deployment *
config_validate(
    struct config *config, json_object *running, struct findings *findings)
{
	bool pins = value_has(running, "server");
	bool is_moving = false;

	if (pins) {
		is_moving = restart_pin(config, running, findings);
		if (!conform_check(config->arena, config->root, findings))
			return NULL;
	}

	json_object *document = document_build(config, findings);
	json_object *settings = value_get(document, "arbiter");

	if (document == NULL)
		return NULL;
	/* Deactivating the last account must work. */
	if (config->accounts->len == 0)
		findings_add(findings,
		    running != NULL ? SEVERITY_WARN : SEVERITY_FAIL, NULL, NULL,
		    "no account is active: at least one is needed; see "
		    "`arbiter-server config activate`");

	unsigned unplaced = findings->items->len;

	if (pins)
		is_moving |= restart_enforce(settings, running);
	settings_complete(settings);
	settings_check(settings, running, is_moving, findings);
	note_checked(config, settings);

	g_autoptr(Deployment) deployment = deployment_load(document, findings);

	if (deployment != NULL)
		exposure_check(deployment, findings);
	config_locate(config, findings, unplaced);
	if (findings_worst(findings) == SEVERITY_FAIL)
		return NULL;
	return g_steal_pointer(&deployment);
}

struct deployment *
config_load(const struct config_source *source, json_object *running,
    struct findings *findings)
{
	g_autoptr(Config) config = running != NULL ?
	    config_open_unchecked(source, findings) :
	    config_open(source, findings);

	return config != NULL ? config_validate(config, running, findings) :
	                        NULL;
}

struct deployment *
config_rehearse_reload(
    const struct config_source *source, struct findings *findings)
{
	g_autoptr(Config) config = config_open(source, findings);
	g_autoptr(json_object) unknown = json_object_new_object();

	return config != NULL ? config_validate(config, unknown, findings) :
	                        NULL;
}
