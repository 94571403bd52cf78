/* The decision on one folder: whether it is accessible, and its rights. */
#pragma once

#include "plugins/imap/account.h"
#include "plugins/imap/policy/folder.h"
#include "plugins/imap/policy/policy.h"

typedef struct imap_folder ImapFolder;

/* A new folder, of no call. entry is what LIST says of it, or NULL. */
struct imap_folder *imap_judge(const struct imap_account *account,
    const char *name, const struct imap_entry *entry);
void imap_folder_free(struct imap_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImapFolder, imap_folder_free)

/* Completes a folder that was judged without its entry. */
void imap_judge_again(const struct imap_account *account,
    struct imap_folder *folder, const struct imap_entry *entry);

/* Whether a call's folder, or one above it, is trash by its kind or mark. */
bool imap_is_trash(const struct imap_folder *folder);

/* Sets reached[i] for each of the policy's blocks that bears on the folder. */
void imap_note_blocks(const struct imap_policy *policy,
    const struct imap_folder *folder, bool *reached);

/* A new array of the rules that match the folder, in order. */
GPtrArray *imap_matching_rules(
    const struct imap_account *account, const struct imap_folder *folder);
