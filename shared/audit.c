#include "shared/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared/json.h"
#include "shared/log.h"
#include "shared/metrics.h"
#include "shared/text.h"

/* No line is longer, even if every byte needs an escape. */
#define MAX_LINE ((off_t)8 * AUDIT_MAX_TOUCHED)
#define USUAL_LINE_BYTES 511

static struct {
	atomic_int successor; /* waits for the lock to be free */
	pthread_mutex_t lock;
	int fd;
	bool failing;
} file = { .successor = -1, .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1 };

static struct {
	pthread_mutex_t lock; /* never held across a write */
	gint64 minute_ends;
	int admitted;
	int64_t suppressed;
} refusals = { .lock = PTHREAD_MUTEX_INITIALIZER };

struct line {
	json_object *members;
	ssize_t room; /* for what was touched */
	bool truncated;
};

static json_object *
clip_string(struct line *line, const char *text)
{
	size_t length;

	if (text == NULL)
		return NULL;
	length = text_fit(text, AUDIT_MAX_STRING);
	line->truncated |= text[length] != '\0';
	line->room -= (ssize_t)length;
	return json_object_new_string_len(text, (int)length);
}

static bool
has_room(struct line *line)
{
	if (line->room <= 0)
		line->truncated = true;
	return line->room > 0;
}

static json_object *clip(struct line *line, json_object *value);

/* Never replaces a member that is there already. */
static void
clip_members(struct line *line, json_object *to, json_object *from)
{
	value_each_member (from, member) {
		g_autoptr(json_object) key = clip_string(line, member.key);

		if (has_room(line) && !value_has(to, value_text(key)))
			value_put(to, value_text(key), clip(line, member.val));
	}
}

static json_object *
clip(struct line *line, json_object *value)
{
	json_object *copy;

	line->room -= 4; /* quotes and separators */
	switch (json_object_get_type(value)) {
	case json_type_string:
		return clip_string(line, value_text(value));
	case json_type_array:
		copy = json_object_new_array();
		value_each_item (value, item)
			if (has_room(line))
				value_append(copy, clip(line, item));
		return copy;
	case json_type_object:
		copy = json_object_new_object();
		clip_members(line, copy, value);
		return copy;
	default:
		line->room -= 20; /* the longest number */
		return value_copy(value);
	}
}

static void
put_text(struct line *line, const char *name, const char *text)
{
	value_put(line->members, name, clip_string(line, text));
}

static void
put_duration(struct line *line, gint64 microseconds)
{
	char text[32];

	g_snprintf(text, sizeof(text), "%" G_GINT64_FORMAT ".%03d",
	    microseconds / 1000, (int)(microseconds % 1000));
	value_put(line->members, "duration_ms",
	    json_object_new_double_s((double)microseconds / 1e3, text));
}

static void
put_time(struct line *line)
{
	g_autofree char *exact = text_time(g_get_real_time(), "%FT%T.%f");
	/* To the millisecond. */
	g_autofree char *text = g_strdup_printf("%.23sZ", exact);

	value_put_string(line->members, "time", text);
}

static void
format_line(GString *out, const struct audit_entry *entry)
{
	g_autoptr(json_object) members = json_object_new_object();
	struct line line = { .members = members };
	g_autoptr(GString) json = g_string_sized_new(USUAL_LINE_BYTES);
	g_autofree char *printable = NULL;

	put_time(&line);
	put_text(&line, "request_id", entry->request_id);
	put_text(&line, "agent", entry->agent);
	put_text(&line, "peer", entry->peer);
	put_text(&line, "operation", entry->operation);
	put_text(&line, "account", entry->account);
	put_text(&line, "outcome", entry->outcome);
	put_text(&line, "domain_code", entry->domain_code);
	put_duration(&line, entry->microseconds);
	line.room = AUDIT_MAX_TOUCHED;
	clip_members(&line, members, entry->touched);
	if (line.truncated)
		value_put_bool(members, "truncated", true);

	json_append(json, members);
	/* People read the log with cat, so JSON's own escapes are too few. */
	printable = text_printable(json->str);
	g_string_append(out, printable);
	g_string_append_c(out, '\n');
}

static void
adopt_successor(void)
{
	int fd = atomic_exchange(&file.successor, -1);

	if (fd < 0)
		return;
	if (file.fd >= 0)
		close(file.fd);
	file.fd = fd;
}

/* Workers share the descriptor, so the lock has to be the process's. */
static bool
lock_file(short type)
{
	struct flock whole = { .l_type = type, .l_whence = SEEK_SET };

	return TEMP_FAILURE_RETRY(fcntl(file.fd, F_SETLKW, &whole)) == 0;
}

/* Removes the part of a line that a killed writer or a full disk left. */
static bool
mend_tail(off_t size)
{
	off_t length = MIN(size, MAX_LINE);
	g_autofree char *tail = NULL;
	const char *part;
	size_t rest;
	char last;

	if (size <= 0 || pread(file.fd, &last, 1, size - 1) != 1 ||
	    last == '\n')
		return true;
	tail = g_malloc(length);
	if (pread(file.fd, tail, length, size - length) != length)
		return false;
	part = memrchr(tail, '\n', length);
	part = part != NULL ? part + 1 : tail;
	rest = tail + length - part;
	if (memcmp(part, AUDIT_LINE_START,
	        MIN(rest, strlen(AUDIT_LINE_START))) == 0 &&
	    ftruncate(file.fd, size - (off_t)rest) == 0)
		return true;
	return write(file.fd, "\n", 1) == 1;
}

/* Returns 0, or an errno. */
static int
append_locked(const GString *lines)
{
	struct stat status;
	ssize_t written;

	errno = EIO; /* for a short read, which sets none */
	if (fstat(file.fd, &status) != 0 || !mend_tail(status.st_size))
		return errno;
	/* Nobody could ever read it. */
	if (S_ISREG(status.st_mode) && status.st_nlink == 0)
		return ENOENT;
	written = write(file.fd, lines->str, lines->len);
	if (written < 0)
		return errno;
	if ((size_t)written == lines->len)
		return 0;
	mend_tail(lseek(file.fd, 0, SEEK_END));
	return ENOSPC;
}

static int
append_lines(const GString *lines)
{
	int cause;

	adopt_successor();
	if (file.fd < 0)
		return 0;
	if (!lock_file(F_WRLCK))
		return errno;
	cause = append_locked(lines);
	lock_file(F_UNLCK);
	return cause;
}

static bool
write_lines(const GString *lines)
{
	int cause;

	pthread_mutex_lock(&file.lock);
	cause = append_lines(lines);
	if (cause != 0 && !file.failing)
		log_error("cannot write the audit log: %s; operations that "
		          "change anything are refused",
		    cause == ENOENT ?
		        "it was deleted, and SIGHUP makes another" :
		        g_strerror(cause));
	if (cause == 0 && file.failing)
		log_info("the audit log can be written again");
	file.failing = cause != 0;
	pthread_mutex_unlock(&file.lock);

	if (cause != 0)
		metrics_count(COUNTER_AUDIT_FAILURES);
	return cause == 0;
}

/* Appends the count of suppressed refusals, if their minute ended by then. */
static void
format_suppressed(GString *out, gint64 now)
{
	struct audit_entry entry = { .outcome = "unauthenticated" };
	int64_t count = 0;

	pthread_mutex_lock(&refusals.lock);
	if (now >= refusals.minute_ends ||
	    refusals.admitted < AUDIT_REFUSALS_PER_MINUTE) {
		count = refusals.suppressed;
		refusals.suppressed = 0;
	}
	pthread_mutex_unlock(&refusals.lock);
	if (count == 0)
		return;
	entry.touched = json_object_new_object();
	value_put_int(entry.touched, "suppressed", count);
	format_line(out, &entry);
	json_object_put(entry.touched);
}

bool
audit_admits_refusal(void)
{
	gint64 now = g_get_monotonic_time();
	bool admitted;

	pthread_mutex_lock(&refusals.lock);
	if (now >= refusals.minute_ends) {
		refusals.minute_ends = now + G_TIME_SPAN_MINUTE;
		refusals.admitted = 0;
	}
	admitted = refusals.admitted < AUDIT_REFUSALS_PER_MINUTE;
	if (admitted)
		refusals.admitted++;
	else
		refusals.suppressed++;
	pthread_mutex_unlock(&refusals.lock);

	if (!admitted)
		metrics_count(COUNTER_AUDIT_SUPPRESSED);
	return admitted;
}

bool
audit_write(const struct audit_entry *entry)
{
	g_autoptr(GString) lines = g_string_sized_new(USUAL_LINE_BYTES);

	format_suppressed(lines, g_get_monotonic_time());
	format_line(lines, entry);
	return write_lines(lines);
}

void
audit_use(int fd)
{
	int unused = atomic_exchange(&file.successor, fd);

	if (unused >= 0)
		close(unused);
	if (pthread_mutex_trylock(&file.lock) == 0) {
		adopt_successor();
		pthread_mutex_unlock(&file.lock);
	}
}

void
audit_close(void)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	format_suppressed(lines, G_MAXINT64);
	if (lines->len > 0)
		write_lines(lines);
	adopt_successor();
	if (file.fd >= 0)
		close(file.fd);
	file.fd = -1;
}
