#include "worker/edition.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shared/io.h"
#include "shared/sharing.h"

/* No worker can alter what the others are about to read. */
#define SEALS (F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL)

struct edition *
edition_new(struct deployment *deployment, const char *chain, const char *key,
    struct error *err)
{
	SSL_CTX *tls = tls_context_new(chain, key, err);
	struct edition *edition;

	if (tls == NULL)
		return NULL;
	edition = g_new(struct edition, 1);
	edition->deployment = deployment_ref(deployment);
	edition->tls = tls;
	edition->chain = g_strdup(chain);
	edition->key = g_strdup(key);
	return edition;
}

void
edition_free(struct edition *edition)
{
	if (edition == NULL)
		return;
	deployment_unref(edition->deployment);
	SSL_CTX_free(edition->tls);
	g_free(edition->chain);
	g_free(edition->key);
	g_free(edition);
#ifdef __GLIBC__
	/* Or a process would keep room for two deployments after a reload. */
	malloc_trim(0);
#endif
}

static char *
encode(const struct edition *edition)
{
	g_autoptr(json_object) root = json_object_new_object();
	g_autofree char *ticket_keys = tls_ticket_keys(edition->tls);
	GString *text = g_string_new(NULL);

	value_put(
	    root, "document", json_object_get(edition->deployment->document));
	value_put_string(root, "chain", edition->chain);
	value_put_string(root, "key", edition->key);
	value_put_string(root, "ticket_keys", ticket_keys);
	sharing_encode(text, root);
	return g_string_free(text, FALSE);
}

int
edition_file_new(void)
{
	return memfd_create("edition", MFD_CLOEXEC | MFD_ALLOW_SEALING);
}

bool
edition_export(const struct edition *edition, int fd, struct error *err)
{
	g_autofree char *text = encode(edition);

	if (write_all(fd, text, strlen(text)) &&
	    fcntl(fd, F_ADD_SEALS, SEALS) == 0)
		return true;
	return error_set(err, ERROR_INTERNAL, NULL,
	    "cannot copy the configuration for the workers: %s",
	    g_strerror(errno));
}

static json_object *
decode(int fd)
{
	g_autoptr(GMappedFile) file =
	    g_mapped_file_new_from_fd(fd, false, NULL);

	if (file == NULL)
		return NULL;
	return sharing_decode(
	    g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
}

struct edition *
edition_import(int fd, struct error *err)
{
	g_autoptr(json_object) root = decode(fd);
	g_autoptr(Findings) findings = findings_new();
	g_autoptr(Deployment) deployment = NULL;
	struct edition *edition;

	if (root != NULL)
		deployment = deployment_load(
		    json_object_get(value_get(root, "document")), findings);
	if (deployment == NULL) {
		error_set(err, ERROR_INTERNAL, NULL,
		    "the configuration did not arrive intact");
		return NULL;
	}
	edition = edition_new(deployment, value_string(root, "chain"),
	    value_string(root, "key"), err);
	if (edition != NULL)
		tls_use_ticket_keys(
		    edition->tls, value_string(root, "ticket_keys"));
	return edition;
}
