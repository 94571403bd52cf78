#include "worker/http/exchange.h"

#include "shared/json.h"
#include "shared/text.h"

/* Distinct within a worker, and unlikely to meet another worker's. */
static void
make_id(char id[17])
{
	static uint64_t next, stride;

	if (stride == 0) {
		next = (uint64_t)g_random_int() << 32 | g_random_int();
		stride = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
	}
	next += stride;
	for (int i = 0; i < 16; i++)
		id[i] = "0123456789abcdef"[next >> 4 * i & 15];
	id[16] = '\0';
}

struct exchange *
exchange_new(const char *peer)
{
	struct exchange *exchange = g_new0(struct exchange, 1);

	request_init(&exchange->request);
	make_id(exchange->id);
	exchange->peer = peer;
	exchange->began = g_get_monotonic_time();
	exchange->reply.body = g_string_sized_new(511);
	exchange->reply.length = -1;
	return exchange;
}

static void
string_free(GString *string)
{
	if (string != NULL)
		g_string_free(string, TRUE);
}

void
exchange_free(struct exchange *exchange)
{
	request_clear(&exchange->request);
	string_free(exchange->reply.headers);
	string_free(exchange->reply.body);
	string_free(exchange->body);
	for (size_t i = 0; i < G_N_ELEMENTS(exchange->names); i++)
		g_free(exchange->names[i]);
	error_clear(&exchange->failure);
	deployment_unref(exchange->deployment);
	g_free(exchange);
}

bool
exchange_take_json(
    struct exchange *exchange, json_object **document, struct error *err)
{
	g_autoptr(GString) body = g_steal_pointer(&exchange->body);

	if (g_str_has_prefix(body->str, BYTE_ORDER_MARK))
		g_string_erase(body, 0, sizeof(BYTE_ORDER_MARK) - 1);
	return json_decode(body->str, body->len, document, err);
}

bool
exchange_body_too_large(int64_t limit, struct error *err)
{
	error_set(err, ERROR_BODY_TOO_LARGE, NULL,
	    "The request body exceeds max_request_body_bytes, which is "
	    "%" G_GINT64_FORMAT ".",
	    limit);
	return error_detail(
	    err, "max_request_body_bytes", json_object_new_int64(limit));
}
