/* The client's commands. table.c has the table that names them. */
#pragma once

#include "client/options.h"
#include "client/report.h"
#include "client/session.h"
#include "client/settings.h"

struct command_input {
	const struct options *options;
	const struct settings *settings;
	struct session *session;
	/* The words after the command's name; as many as its entry allows. */
	const char *const *operands;
	unsigned operand_count;
};

typedef bool command_function(
    const struct command_input *given, struct error *err);

/* discovery.c */
command_function command_info_server;
command_function command_plugins;
command_function command_op_list;
command_function command_op_describe;

/* operation.c */
command_function command_op_run;
command_function command_op_check;

/* artifact.c */
command_function command_artifact_get;
command_function command_artifact_save;
command_function command_artifact_with_temp;
command_function command_artifact_with_stdin;
command_function command_artifact_upload;

/* mcp.c */
command_function command_mcp;

/* setup.c */
command_function command_config_url;
command_function command_bootstrap_client;

/* Prints and releases a reply. Returns false for NULL, a failure. */
bool print_reply(const struct command_input *given, json_object *reply);
