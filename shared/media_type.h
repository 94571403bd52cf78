/* The usual pairs of a file name's extension and a media type. */
#pragma once

/* application/octet-stream if the extension is unknown. */
const char *media_type_of_name(const char *name);

/* Such as ".pdf", or "" for an unknown type. Parameters are ignored. */
const char *media_type_extension(const char *content_type);
