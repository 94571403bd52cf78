/*
 * An operator's file, edited in memory and then replaced in one step. Calls
 * that fail have complained.
 */
#pragma once

#include <sys/types.h>

#include <glib.h>
#include <stdbool.h>

#include "shared/io.h"

#define MODE_CONFIG 0640
#define MODE_SECRET 0600

struct text_file {
	char *path;
	GString *text; /* without a byte-order mark */
	char *original; /* NULL if there is no such file yet */
	const char *newline; /* the file's own */
	bool has_mark;
};

typedef struct text_file TextFile;

/* A file that does not exist opens as empty. */
struct text_file *text_file_open(const char *path);
void text_file_free(struct text_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextFile, text_file_free)

/* Replaces the bytes from start to end. Each \n becomes the file's newline. */
void text_file_splice(
    struct text_file *file, size_t start, size_t end, const char *text);

bool text_file_changed(const struct text_file *file);

/* Calls file_replace(), if the text has changed. */
bool text_file_save(const struct text_file *file, mode_t mode);

/*
 * Atomic and synced. A file that exists keeps its mode and owner, and a link
 * to it stays a link. A new one gets mode, and any directories that it needs.
 */
bool file_replace(const char *path, const char *text, mode_t mode);

bool directory_ensure(const char *path);

/*
 * Waits for every other command that edits this configuration. Returns a
 * descriptor that holds the lock until it is closed, or -1.
 */
Descriptor directory_lock(const char *path);
