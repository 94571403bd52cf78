/* Makes an artifact: a file with no name, which one transaction publishes. */
#include "shared/artifact_ledger.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "shared/crypto.h"
#include "shared/io.h"
#include "shared/text.h"

#define ID_BYTES 24
#define NONCE_BYTES 32
/* Of a name or a type, so that a record stays within what it is charged. */
#define MAX_LABEL_BYTES 255

struct draft {
	struct limits limits;
	int fd;
	int64_t size;
	EVP_MD_CTX *digest;
	char *nonce;
	gint64 created;
	char start[ARTIFACT_INLINE_BYTES];
};

static bool
can_never_fit(struct error *err, const char *limit, int64_t bytes)
{
	error_set(err, ERROR_DENIED, NULL,
	    "The file is too large to store: the server's %s is %" PRId64 ".",
	    limit, bytes);
	error_detail(err, limit, json_object_new_int64(bytes));
	return error_retry(err, TRANSIENT_NO, REPLAY_UNKNOWN);
}

bool
artifact_could_fit(const struct limits *limits, int64_t size, struct error *err)
{
	if (size > limits->max_artifact_bytes)
		return can_never_fit(
		    err, "max_artifact_bytes", limits->max_artifact_bytes);
	if (size > limits->max_artifact_storage_bytes - ARTIFACT_RECORD_BYTES)
		return can_never_fit(err, "max_artifact_storage_bytes",
		    limits->max_artifact_storage_bytes);
	return true;
}

/* Returns a write transaction in which there is room, or NULL. */
static struct txn *
make_room(const struct limits *limits, int64_t size, struct error *err)
{
	g_autoptr(Txn) txn = txn_write(err);
	g_auto(Error) logged = { 0 };

	if (txn == NULL || !ledger_reclaim(txn, err))
		return NULL;
	if (ledger_has_room(txn, limits, size, err))
		return g_steal_pointer(&txn);
	txn_commit(&txn, &logged);
	return NULL;
}

struct draft *
draft_open(const struct limits *limits, int64_t least_size, struct error *err)
{
	struct draft *draft;
	struct txn *txn;
	int fd;

	/* Now as well as at the end, for a full disk needs the space first. */
	if (!artifact_could_fit(limits, least_size, err) ||
	    (txn = make_room(limits, least_size, err)) == NULL ||
	    !txn_commit(&txn, err) ||
	    (fd = store_scratch_file(STORE_ARTIFACTS, err)) < 0)
		return NULL;
	draft = g_new0(struct draft, 1);
	draft->limits = *limits;
	draft->fd = fd;
	draft->digest = sha256_begin();
	draft->nonce = random_token(NONCE_BYTES);
	return draft;
}

bool
draft_write(
    struct draft *draft, const void *bytes, size_t length, struct error *err)
{
	if (length == 0)
		return true;
	if (!artifact_could_fit(
	        &draft->limits, draft->size + (int64_t)length, err))
		return false;
	if (!write_all(draft->fd, bytes, length))
		return store_file_error(err, "write an artifact", errno);
	EVP_DigestUpdate(draft->digest, bytes, length);
	if ((size_t)draft->size + length <= sizeof(draft->start))
		memcpy(draft->start + draft->size, bytes, length);
	draft->size += (int64_t)length;
	return true;
}

void
draft_free(struct draft *draft)
{
	if (draft == NULL)
		return;
	close(draft->fd);
	EVP_MD_CTX_free(draft->digest);
	g_free(draft->nonce);
	g_free(draft);
}

/* Keeps the end of a name that is too long, where its extension is. */
static char *
short_filename(const char *filename)
{
	size_t length = filename != NULL ? strlen(filename) : 0;

	if (length == 0)
		return NULL;
	if (length > MAX_LABEL_BYTES)
		filename = g_utf8_find_next_char(
		    filename + length - MAX_LABEL_BYTES - 1, NULL);
	return g_strdup(filename);
}

/* A sender chose the type, and it goes into a header. */
static const char *
safe_type(const char *type)
{
	if (type == NULL || type[0] == '\0' || strlen(type) > MAX_LABEL_BYTES ||
	    !g_str_is_ascii(type) || text_has_control(type))
		return "application/octet-stream";
	return type;
}

static json_object *
new_record(struct draft *draft, const struct agent *agent, const char *filename,
    const char *content_type)
{
	json_object *record = json_object_new_object();
	g_autofree char *name = short_filename(filename);
	g_autofree char *sha256 = sha256_finish(draft->digest);
	g_autofree char *nonce_sha256 = sha256_hex(draft->nonce);

	draft->created = g_get_real_time();
	value_put_string(record, "filename", name);
	value_put_string(record, "content_type", safe_type(content_type));
	value_put_int(record, "size", draft->size);
	value_put_string(record, "sha256", sha256);
	value_put_string(record, "nonce_sha256", nonce_sha256);
	value_put_string(record, "agent", agent != NULL ? agent->name : NULL);
	value_put_int(record, "created", draft->created);
	value_put_int(record, "accessed", draft->created);
	return record;
}

static struct artifact *
publish(struct draft *draft, json_object *record, struct error *err)
{
	g_autofree char *id = random_token(ID_BYTES);
	g_autoptr(Txn) txn = NULL;

	if (fdatasync(draft->fd) != 0) {
		store_file_error(err, "sync an artifact", errno);
		return NULL;
	}
	txn = make_room(&draft->limits, draft->size, err);
	if (txn == NULL || !ledger_add(txn, id, record, err) ||
	    !store_link_file(STORE_ARTIFACTS, draft->fd, id, err))
		return NULL;
	if (txn_commit(&txn, err))
		return ledger_artifact(id, record);
	unlinkat(store_directory(STORE_ARTIFACTS), id, 0);
	return NULL;
}

static void
put_inline(
    json_object *entry, const struct draft *draft, const char *content_type)
{
	json_object *copy = value_put_object(entry, "inline");
	size_t size = (size_t)draft->size;
	bool is_text = text_is_textual_type(content_type) &&
	    g_utf8_validate_len(draft->start, size, NULL);
	g_autofree char *data = is_text ?
	    g_strndup(draft->start, size) :
	    g_base64_encode((const unsigned char *)draft->start, size);

	value_put_string(copy, "encoding", is_text ? "utf-8" : "base64");
	value_put_string(copy, "data", data);
}

static json_object *
new_descriptor(const struct artifact *artifact, const char *url, gint64 created)
{
	json_object *descriptor = json_object_new_object();
	g_autofree char *created_at = text_time(created, "%FT%T.%f+00:00");

	value_put_string(descriptor, "id", artifact->id);
	value_put_string(descriptor, "url", url);
	value_put_string(descriptor, "filename", artifact->filename);
	value_put_string(descriptor, "content_type", artifact->content_type);
	value_put_int(descriptor, "size", artifact->size);
	value_put_string(descriptor, "sha256", artifact->sha256);
	value_put_string(descriptor, "created_at", created_at);
	value_put_int(
	    descriptor, "expires_after_idle_seconds", ARTIFACT_IDLE_SECONDS);
	value_put_bool(descriptor, "one_time", true);
	return descriptor;
}

json_object *
draft_publish(struct draft *draft, struct call *call, const char *filename,
    const char *content_type, struct error *err)
{
	g_autoptr(json_object) record =
	    new_record(draft, call->agent, filename, content_type);
	g_autoptr(Artifact) artifact = publish(draft, record, err);
	g_autofree char *url = NULL;
	json_object *entry;

	if (artifact == NULL)
		return NULL;
	entry = artifact_describe(artifact, draft->nonce);
	if (draft->size <= ARTIFACT_INLINE_BYTES)
		put_inline(entry, draft, artifact->content_type);
	if (call->artifacts == NULL)
		call->artifacts = json_object_new_array();
	value_append(call->artifacts, entry);
	call_note_string(call, "artifact_id", artifact->id);
	url = g_strconcat(call->deployment->base_url,
	    value_string(entry, "content_url"), NULL);
	return new_descriptor(artifact, url, draft->created);
}

json_object *
draft_publish_upload(struct draft *draft, const struct agent *agent,
    const char *filename, const char *content_type, struct error *err)
{
	g_autoptr(json_object) record =
	    new_record(draft, agent, filename, content_type);
	g_autoptr(Artifact) artifact = NULL;
	json_object *receipt;

	value_put_bool(record, "uploaded", true);
	artifact = publish(draft, record, err);
	if (artifact == NULL)
		return NULL;
	receipt = json_object_new_object();
	value_put_string(receipt, "artifact_id", artifact->id);
	value_put_string(receipt, "nonce", draft->nonce);
	value_put_int(receipt, "size", artifact->size);
	value_put_string(receipt, "sha256", artifact->sha256);
	return receipt;
}
