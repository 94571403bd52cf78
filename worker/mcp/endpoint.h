/*
 * The Model Context Protocol over HTTP, without sessions, in the revisions
 * that begin with a handshake and in those that have none.
 */
#pragma once

#include "worker/http/exchange.h"

#define MCP_MAX_BATCH 16
/* Once a batch's reply is this long, its remaining calls are not made. */
#define MCP_MAX_BATCH_BYTES 524288

void mcp_start(struct exchange *exchange);
