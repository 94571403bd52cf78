#include "master/commands/inspect.h"

#include "master/certificate.h"
#include "master/commands/terminal.h"

struct config *
inspect_compose(const struct config_source *source)
{
	g_autoptr(Findings) findings = findings_new();
	struct config *config = config_compose(source, findings);

	if (config == NULL)
		complain_of(findings);
	return config;
}

bool
inspect_read_env(struct config *config)
{
	g_autoptr(Findings) findings = findings_new();

	return config_read_env(config, findings) || complain_of(findings);
}

json_object *
inspect_tree(
    const struct config_source *source, bool resolve, struct findings *findings)
{
	g_autoptr(Config) config = config_compose(source, findings);
	json_object *tree = NULL;

	if (config == NULL ||
	    !config_show(config, "arbiter", resolve, &tree, findings))
		return NULL;
	return tree;
}

json_object *
inspect_quietly(const struct config_source *source)
{
	g_autoptr(Findings) ignored = findings_new();

	return inspect_tree(source, true, ignored);
}

void
inspect_reload(const struct config_source *source)
{
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(Deployment) deployment =
	    config_rehearse_reload(source, findings);

	if (deployment != NULL)
		certificate_check(deployment, findings);
	if (findings_worst(findings) == SEVERITY_FAIL)
		caution_of(findings);
	advise_on_reload(findings);
}

json_object *
inspect_record(
    json_object *tree, const char *kind, const char *plugin, const char *name)
{
	return value_get(value_get(value_get(tree, kind), plugin), name);
}
