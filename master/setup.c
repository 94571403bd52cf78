#include "master/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "master/certificate.h"
#include "master/config/file.h"
#include "master/loader.h"

static char **
private_paths(
    const struct config_source *source, const struct deployment *deployment)
{
	const char *given = value_string(deployment->settings, "env_file");
	char **paths = g_new0(char *, 4);

	paths[0] = g_strdup(source->directory);
	paths[1] = certificate_key_path(deployment);
	paths[2] = config_relative_path(source, given != NULL ? given : "");
	return paths;
}

int
setup_load_edition(struct worker_setup *setup,
    const struct config_source *source, struct findings *findings)
{
	int file = loader_run(source, setup->edition, findings);
	g_auto(Error) err = { 0 };
	struct edition *edition;

	if (file < 0)
		return -1;
	edition = edition_import(file, &err);
	if (edition == NULL) {
		findings_fail(findings, NULL, NULL, "%s", err.message);
		close(file);
		return -1;
	}
	edition_free(setup->edition);
	setup->edition = edition;
	g_strfreev(setup->private_paths);
	setup->private_paths = private_paths(source, edition->deployment);
	return file;
}

bool
setup_open_audit_log(struct worker_setup *setup, struct findings *findings)
{
	const char *path = value_text(
	    value_at(setup->edition->deployment->settings, "audit.file"));
	int fd, cause;

	if (path == NULL)
		return true;
	user_act_for(&setup->user, path);
	/* Not blocking, or opening a device could hang the master. */
	fd = open(path,
	    O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
	    0600);
	cause = errno;
	user_stop_acting(&setup->user);
	if (fd < 0)
		return findings_fail(findings, NULL, NULL,
		    "cannot open the audit log %s: %s", path,
		    g_strerror(cause));
	fcntl(fd, F_SETFL, O_APPEND);
	/* Writers read the last byte. Only the file's owner may ask this. */
	fcntl(fd, F_SETFL, O_APPEND | O_NOATIME);
	if (setup->audit >= 0)
		close(setup->audit);
	setup->audit = fd;
	return true;
}

void
setup_clear(struct worker_setup *setup)
{
	edition_free(setup->edition);
	user_clear(&setup->user);
	g_strfreev(setup->private_paths);
}
