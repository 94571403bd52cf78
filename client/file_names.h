/* The name for a downloaded file. */
#pragma once

/*
 * A harmless base name, for g_free(), from the values of Content-Disposition
 * and Content-Type. It has an extension if the type has a usual one.
 */
char *temporary_name(const char *disposition, const char *content_type);
