/*
 * Commands for artifacts. One can be downloaded only once, so each command
 * first makes sure of all that it can.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/child.h"
#include "client/commands.h"
#include "client/download.h"
#include "client/file_names.h"
#include "client/interrupt.h"
#include "client/output.h"
#include "shared/media_type.h"
#include "shared/text.h"
#include "shared/version.h"

#define DEFAULT_MAX_BYTES 16384
#define DEFAULT_MAX_CHILD_BYTES 262144
#define PATH_MARK "{}"

static bool
system_error(struct error *err, const char *doing, const char *path)
{
	return client_error(
	    err, "cannot %s %s: %s", doing, path, g_strerror(errno));
}

/* Judges the headers of the last reply. */
static bool
is_short_text(const struct session *session, int64_t limit, struct error *err)
{
	const char *type = session_header(session, "Content-Type");
	const char *length = session_header(session, "Content-Length");

	if (!text_is_textual_type(type))
		return client_error(err,
		    "the artifact is %s, not text; use with-temp, with-stdin "
		    "or save",
		    type);
	if (!g_ascii_string_to_signed(length, 10, 0, limit, NULL, NULL))
		return client_error(err,
		    "the artifact's size (%s) is not within %" PRId64
		    " bytes; raise --max-bytes, or use with-stdin",
		    length[0] != '\0' ? length : "unknown", limit);
	return true;
}

struct bounded_text {
	GString *text;
	int64_t limit;
};

static bool
keep_text(void *context, const char *bytes, size_t length, struct error *err)
{
	struct bounded_text *kept = context;

	g_string_append_len(kept->text, bytes, (ssize_t)length);
	return (int64_t)kept->text->len <= kept->limit ||
	    client_error(
	        err, "the artifact is longer than the server first said");
}

bool
command_artifact_get(const struct command_input *given, struct error *err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct bounded_text kept = { text, DEFAULT_MAX_BYTES };
	const char *url = given->operands[0];

	if (given->options->flags[FLAG_STDOUT] == NULL)
		return usage_error(err, "artifact get needs --stdout");
	if (!options_positive(
	        given->options, FLAG_MAX_BYTES, &kept.limit, err) ||
	    !download_head(given->session, url, err) ||
	    !is_short_text(given->session, kept.limit, err) ||
	    !download(given->session, url, keep_text, &kept, err) ||
	    !is_short_text(given->session, kept.limit, err))
		return false;
	output_text(stdout, text);
	return true;
}

static bool
save(struct session *session, const char *url, const char *path,
    struct error *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool saved;

	if (fd < 0)
		return system_error(err, "create", path);
	saved = download_to_fd(session, url, fd, err);
	if (close(fd) != 0 && saved)
		saved = system_error(err, "write", path);
	if (!saved)
		unlink(path);
	return saved;
}

bool
command_artifact_save(const struct command_input *given, struct error *err)
{
	interrupts_defer();
	return save(
	    given->session, given->operands[0], given->operands[1], err);
}

static bool
prepare_child(const struct options *options, int64_t *limit, struct error *err)
{
	*limit = DEFAULT_MAX_CHILD_BYTES;
	interrupts_defer();
	return options_positive(options, FLAG_MAX_CHILD_BYTES, limit, err) &&
	    child_exists(options->child[0], err);
}

static bool
names_the_file(char **argv)
{
	for (; *argv != NULL; argv++)
		if (strstr(*argv, PATH_MARK) != NULL)
			return true;
	return false;
}

static bool
run_on_file(const struct command_input *given, const char *directory,
    int64_t limit, struct error *err)
{
	g_autofree char *arriving =
	    g_build_filename(directory, ".arriving", NULL);
	g_autofree char *name = NULL;
	g_autofree char *path = NULL;
	g_auto(GStrv) argv = g_strdupv(given->options->child);

	if (!save(given->session, given->operands[0], arriving, err))
		return false;
	name = temporary_name(
	    session_header(given->session, "Content-Disposition"),
	    session_header(given->session, "Content-Type"));
	path = g_build_filename(directory, name, NULL);
	if (rename(arriving, path) != 0)
		return system_error(err, "create", path);
	for (char **word = argv; *word != NULL; word++) {
		GString *filled = g_string_new(*word);

		g_string_replace(filled, PATH_MARK, path, 0);
		g_free(*word);
		*word = g_string_free(filled, FALSE);
	}
	return child_run((const char *const *)argv, -1, (size_t)limit, err);
}

static int
remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
    int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
	return remove(path);
}

bool
command_artifact_with_temp(const struct command_input *given, struct error *err)
{
	g_autofree char *directory =
	    g_build_filename(g_get_tmp_dir(), "arbiter-XXXXXX", NULL);
	int64_t limit;
	bool ran;

	if (!names_the_file(given->options->child))
		return usage_error(err,
		    "put " PATH_MARK
		    " where the program takes the file's path");
	if (!prepare_child(given->options, &limit, err))
		return false;
	if (g_mkdtemp(directory) == NULL)
		return system_error(err, "create", directory);
	ran = run_on_file(given, directory, limit, err);
	/* The program may have left files of its own there. */
	if (nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && ran)
		return system_error(err, "remove", directory);
	return ran;
}

/*
 * The bytes wait in memory, so that the program sees only what was verified,
 * and a slow one does not hold a slot of the server.
 */
bool
command_artifact_with_stdin(
    const struct command_input *given, struct error *err)
{
	g_auto(Descriptor) fd = -1;
	int64_t limit;

	if (!prepare_child(given->options, &limit, err))
		return false;
	fd = memfd_create("artifact", MFD_CLOEXEC);
	if (fd < 0)
		return system_error(err, "create", "a buffer");
	return download_to_fd(given->session, given->operands[0], fd, err) &&
	    (lseek(fd, 0, SEEK_SET) == 0 ||
	        system_error(err, "rewind", "a buffer")) &&
	    child_run((const char *const *)given->options->child, fd,
	        (size_t)limit, err);
}

static bool
upload(const struct command_input *given, const char *path, FILE *file,
    off_t size, struct error *err)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
	g_autofree char *url =
	    g_strconcat(API_ROOT "/artifacts?filename=", escaped, NULL);
	g_autofree char *type =
	    g_strconcat("Content-Type: ", media_type_of_name(name), NULL);
	struct request request = {
		.url = url,
		.patience = WAIT_WHILE_MOVING,
		.upload = file,
		.upload_size = size,
		.headers = (const char *const[]){ type, NULL },
	};

	return print_reply(given, session_json(given->session, &request, err));
}

bool
command_artifact_upload(const struct command_input *given, struct error *err)
{
	const char *path = given->operands[0];
	struct stat status;
	bool uploaded;
	FILE *file;

	/* Before it is opened, which on a pipe would wait for a writer. */
	if (stat(path, &status) != 0)
		return system_error(err, "read", path);
	if (!S_ISREG(status.st_mode))
		return client_error(err, "%s is not a regular file", path);
	if ((file = fopen(path, "re")) == NULL)
		return system_error(err, "read", path);
	uploaded = upload(given, path, file, status.st_size, err);
	(void)fclose(file);
	return uploaded;
}
