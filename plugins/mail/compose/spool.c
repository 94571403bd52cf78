#include "plugins/mail/compose/spool.h"

#include <errno.h>
#include <inttypes.h>

#include "shared/io.h"
#include "shared/store.h"

bool
spool_too_large(int64_t limit, struct error *err)
{
	error_denied(err, "max_message_bytes",
	    "The message is larger than max_message_bytes, which allows "
	    "%" PRId64 " bytes. Encoding makes attachments 37%% larger.",
	    limit);
	return error_detail(
	    err, "max_message_bytes", json_object_new_int64(limit));
}

bool
spool_write(
    struct spool *spool, const char *bytes, size_t length, struct error *err)
{
	spool->size += (int64_t)length;
	if (spool->size > spool->limit)
		return spool_too_large(spool->limit, err);
	return write_all(spool->fd, bytes, length) ||
	    store_file_error(err, "write a message", errno);
}
