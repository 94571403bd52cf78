#include "plugins/imap/read/find.h"

#include "plugins/imap/account.h"
#include "plugins/imap/params.h"
#include "plugins/imap/read/page.h"
#include "plugins/imap/session/listing.h"
#include "plugins/imap/session/validity.h"
#include "shared/arguments.h"
#include "shared/bulk.h"
#include "shared/clock.h"
#include "shared/json.h"

#define SEARCH_GATE "search_messages"

struct plan {
	struct page_request request;
	GPtrArray *folders; /* NULL for all that may be searched */
	bool is_search;
	uint32_t uidvalidity; /* that a single folder must have, or 0 */
};

static GPtrArray *
new_array(struct call *call)
{
	return call_own(
	    call, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

static struct plan *
read_arguments(struct call *call, struct error *err)
{
	struct plan *plan = call_new(call, struct plan);
	struct page_request *request = &plan->request;

	if (!filter_read(&request->filter, call, err))
		return NULL;
	request->by_size =
	    g_strcmp0(value_string(call->args, "sort"), "size") == 0;
	request->limit = (size_t)value_int(call->args, "limit");
	request->members = members_named(value_get(call->args, "fields"));
	if (request->limit > FIND_MAX_MESSAGES &&
	    members_need(request->members) != 0) {
		error_invalid(err,
		    "The argument limit may be above %d only with fields "
		    "[\"id\"]. Follow next_cursor for more.",
		    FIND_MAX_MESSAGES);
		return NULL;
	}
	plan->folders = new_array(call);
	return plan;
}

static bool
is_filtered(const struct plan *plan)
{
	return filter_asks_server(&plan->request.filter) ||
	    filter_needs_scan(&plan->request.filter);
}

static bool
add_folder(struct plan *plan, struct imap_folder *folder, struct error *err)
{
	if (folder == NULL)
		return false;
	if ((plan->is_search || is_filtered(plan)) &&
	    (!imap_gate(folder, IMAP_SEARCH, SEARCH_GATE, err) ||
	        !filter_gate_flags(&plan->request.filter, folder, err)))
		return false;
	for (unsigned i = 0; i < plan->folders->len; i++) {
		const struct imap_folder *other = plan->folders->pdata[i];

		if (g_str_equal(other->name, folder->name))
			return true;
	}
	g_ptr_array_add(plan->folders, folder);
	return true;
}

void *
find_permit_list(struct call *call, struct error *err)
{
	struct plan *plan = read_arguments(call, err);

	if (plan == NULL ||
	    !add_folder(plan, imap_folder_argument(call, IMAP_READ, err), err))
		return NULL;
	return plan;
}

static bool
add_named_folders(
    struct call *call, struct plan *plan, json_object *names, struct error *err)
{
	const char *folder = value_string(call->args, "folder");
	size_t count = value_count(names);

	if ((folder != NULL && *folder != '\0') ||
	    value_int(call->args, "wait_seconds") > 0 ||
	    value_get(call->args, "after_id") != NULL ||
	    value_get(call->args, "uidvalidity") != NULL)
		return error_invalid(err,
		    "The argument folders does not go with folder, "
		    "wait_seconds, after_id or uidvalidity, which are for one "
		    "folder.");
	if (count == 0 || count > FIND_MAX_NAMED_FOLDERS)
		return error_invalid(err,
		    "The argument folders needs 1 to %d names, or [\"*\"].",
		    FIND_MAX_NAMED_FOLDERS);
	plan->request.across_folders = true;
	if (count == 1 &&
	    g_strcmp0(value_text(json_object_array_get_idx(names, 0)), "*") ==
	        0) {
		plan->folders = NULL;
		plan->request.filter.skips_refused = true;
		return true;
	}
	value_each_item (names, name)
		if (!add_folder(plan,
		        imap_folder_approve(call, call->account,
		            value_text(name), "folder", err),
		        err))
			return false;
	return true;
}

void *
find_permit_search(struct call *call, struct error *err)
{
	struct plan *plan = read_arguments(call, err);
	json_object *names = value_get(call->args, "folders");
	bool waits = value_int(call->args, "wait_seconds") > 0;

	if (plan == NULL)
		return NULL;
	plan->is_search = true;
	plan->uidvalidity = (uint32_t)value_int(call->args, "uidvalidity");
	if (!is_filtered(plan) && !plan->request.by_size && !waits &&
	    value_get(call->args, "cursor") == NULL &&
	    value_get(call->args, "after_id") == NULL) {
		error_invalid(err,
		    "A search needs the argument query, or a filter such as "
		    "from, subject or since.");
		arguments_lack(err, "query");
		return NULL;
	}
	if (waits && value_get(call->args, "cursor") != NULL)
		error_invalid(err,
		    "The argument wait_seconds does not go with cursor: new "
		    "mail comes on the first page.");
	else if (names != NULL ?
	        add_named_folders(call, plan, names, err) :
	        add_folder(
	            plan, imap_folder_argument(call, IMAP_SEARCH, err), err))
		return plan;
	return NULL;
}

/* All that decides which messages are found, and in what order. */
static const char *
name_search(struct call *call, const struct plan *plan)
{
	static const char *const arguments[] = { "query", "from", "to",
		"subject", "unread", "flagged", "has_attachment", "bulk",
		"since", "before", "larger_than", "after_id", "sort",
		"folders" };
	GString *name = g_string_new(imap_account(call->account)->login_key);

	g_string_append_printf(name, "\n%s\n", call->account->name);
	for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++) {
		json_append(name, value_get(call->args, arguments[i]));
		g_string_append_c(name, ',');
	}
	if (!plan->request.across_folders)
		g_string_append(name,
		    ((const struct imap_folder *)plan->folders->pdata[0])
		        ->name);
	return call_own(call, g_string_free(name, FALSE), g_free);
}

static bool
add_searchable_folders(
    struct call *call, struct plan *plan, struct imap *imap, struct error *err)
{
	const GPtrArray *folders = imap_accessible_folders(imap, err);

	if (folders == NULL)
		return false;
	plan->folders = new_array(call);
	for (unsigned i = 0; i < folders->len; i++) {
		struct imap_folder *folder = folders->pdata[i];

		if (!folder->selectable || !folder->rights.allows[IMAP_SEARCH])
			continue;
		if (!filter_gate_flags(&plan->request.filter, folder, err))
			return false;
		g_ptr_array_add(plan->folders, folder);
	}
	return true;
}

static void
put_skipped(json_object *result, const struct imap_folder *folder)
{
	json_object *names = value_get(result, "skipped_folders");

	if (names == NULL)
		names = value_put_array(result, "skipped_folders");
	value_append_string(names, folder->name);
}

static bool
put_whereabouts(struct call *call, struct plan *plan,
    const struct shelf *shelves, json_object *result, struct error *err)
{
	if (!plan->request.across_folders) {
		plan->uidvalidity = shelves->uidvalidity;
		value_put_int(result, "uidvalidity", shelves->uidvalidity);
		return imap_validity_remember(
		    shelves->folder, shelves->uidvalidity, err);
	}

	json_object *names = value_put_array(result, "folders");

	for (unsigned i = 0; i < plan->folders->len; i++)
		if (shelves[i].refused)
			put_skipped(result, shelves[i].folder);
		else
			value_append_string(names, shelves[i].folder->name);
	call_note(call, "folders", value_copy(names));
	return true;
}

/* It holds a connection only while it runs. */
static json_object *
look(struct call *call, struct plan *plan, struct error *err)
{
	const struct position *after = plan->request.after;
	g_auto(Desk) desk = { 0 };

	if (!desk_borrow(&desk, call, call->account, err) ||
	    (plan->folders == NULL &&
	        !add_searchable_folders(call, plan, desk.imap, err)))
		return NULL;

	size_t count = plan->folders->len;
	g_autofree struct shelf *shelves = g_new0(struct shelf, count + 1);
	g_autoptr(json_object) result = imap_result_new(call,
	    plan->request.across_folders ? NULL : plan->folders->pdata[0]);

	for (size_t i = 0; i < count; i++) {
		struct imap_folder *folder = plan->folders->pdata[i];
		bool resumes =
		    after != NULL && g_str_equal(after->folder, folder->name);

		shelves[i] = (struct shelf){ .desk = &desk,
			.folder = folder,
			.uidvalidity =
			    resumes ? after->uidvalidity : plan->uidvalidity };
	}
	if (plan->is_search)
		value_put_string(
		    result, "query", plan->request.filter.texts[FILTER_QUERY]);
	if (!page_find(&plan->request, shelves, count, result, err) ||
	    !put_whereabouts(call, plan, shelves, result, err))
		return NULL;
	return g_steal_pointer(&result);
}

static json_object *
wait_for_mail(
    struct call *call, struct plan *plan, int64_t seconds, struct error *err)
{
	gint64 end = clock_in_seconds(seconds);

	for (bool first = true;; first = false) {
		g_autoptr(json_object) result = look(call, plan, err);

		if (result == NULL)
			return NULL;

		bool found = value_count(value_get(result, "messages")) > 0;
		gint64 left = end - g_get_monotonic_time();

		value_put_bool(result, "timed_out", !found);
		if (found || left <= 0)
			return g_steal_pointer(&result);
		if (first && !call_may_wait(call, err))
			return NULL;
		/* Looks that found nothing do not add up to a large read. */
		bulk_begin();
		g_usleep((unsigned long)MIN(left, G_TIME_SPAN_SECOND));
		/* The caller may have no right to mail that comes later. */
		if (call->deployment->retired)
			return g_steal_pointer(&result);
	}
}

json_object *
find_run(struct call *call, void *data, struct error *err)
{
	struct plan *plan = data;
	struct page_request *request = &plan->request;
	const char *cursor = value_string(call->args, "cursor");
	int64_t seconds = value_int(call->args, "wait_seconds");

	request->search = name_search(call, plan);
	if (cursor != NULL) {
		request->after =
		    cursor_redeem(call, request->search, cursor, err);
		if (request->after == NULL)
			return NULL;
	}
	if (request->filter.after_uid != 0 &&
	    !imap_validity_expect(
	        plan->folders->pdata[0], IMAP_READING, &plan->uidvalidity, err))
		return NULL;
	return seconds > 0 ? wait_for_mail(call, plan, seconds, err) :
	                     look(call, plan, err);
}
