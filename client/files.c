#include "client/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/report.h"
#include "shared/io.h"
#include "shared/text.h"

/* False where only reading could tell, as of a pipe. */
static bool
has_more_left(int fd, size_t limit)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_size - lseek(fd, 0, SEEK_CUR) > (off_t)limit;
}

static GString *
without_mark(GString *text)
{
	if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
		g_string_erase(text, 0, sizeof(BYTE_ORDER_MARK) - 1);
	return text;
}

GString *
read_text(const char *path, size_t limit, struct error *err)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_auto(Descriptor) fd = g_str_equal(path, "-") ?
	    dup(STDIN_FILENO) :
	    open(path, O_RDONLY | O_CLOEXEC);
	bool too_large = fd >= 0 && has_more_left(fd, limit);

	if (fd < 0 || (!too_large && !read_all(fd, text, limit)))
		settings_error(
		    err, "cannot read %s: %s", path, g_strerror(errno));
	else if (too_large || text->len > limit)
		settings_error(err, "%s is larger than %zu bytes", path, limit);
	else if (strlen(text->str) != text->len)
		settings_error(err, "%s is not UTF-8 text", path);
	else
		return without_mark(g_steal_pointer(&text));
	return NULL;
}

char *
read_text_file(const char *path, size_t limit, struct error *err)
{
	GString *text = read_text(path, limit, err);

	return text != NULL ? g_string_free(text, FALSE) : NULL;
}
