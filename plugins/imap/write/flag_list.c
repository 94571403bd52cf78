#include "plugins/imap/write/flag_list.h"

#include "plugins/imap/policy/rights.h"

static bool
has_flag(const char *const *flags, const char *flag)
{
	for (; *flags != NULL; flags++)
		if (g_ascii_strcasecmp(*flags, flag) == 0)
			return true;
	return false;
}

const char *const *
flag_list_argument(struct call *call, const char *name, struct error *err)
{
	json_object *given = value_get(call->args, name);
	const char **flags;
	size_t count = 0;

	if (value_count(given) > IMAP_MAX_FLAGS) {
		error_invalid(err, "The argument %s has more than %d flags.",
		    name, IMAP_MAX_FLAGS);
		return NULL;
	}
	flags = call_own(
	    call, g_new0(const char *, value_count(given) + 1), g_free);
	value_each_item (given, item) {
		const char *text = value_text(item);
		char *copy = g_strdup(text != NULL ? text : "");
		const char *flag =
		    imap_flag_parse(g_strstrip(call_own(call, copy, g_free)));

		if (flag == NULL) {
			error_invalid(err,
			    "The argument %s[%zu] must be SEEN, FLAGGED, "
			    "ANSWERED, DELETED, DRAFT or a keyword of letters, "
			    "digits and \"._-\".",
			    name, item_index);
			return NULL;
		}
		if (!has_flag(flags, flag))
			flags[count++] = flag;
	}
	return flags;
}

void
flag_list_write(struct imap_command *command, const char *const *flags)
{
	imap_extend(command, "(");
	for (size_t i = 0; flags[i] != NULL; i++)
		imap_extend(command, i > 0 ? " %a" : "%a", flags[i]);
	imap_extend(command, ")");
}
