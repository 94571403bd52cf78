#include "master/commands/live.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "master/directories.h"
#include "shared/plugin.h"
#include "shared/scoreboard.h"
#include "shared/store.h"
#include "shared/text.h"

#define FRAME_MICROSECONDS 100000
#define LOOKS_PER_FRAME 20

struct spinner {
	const char *label;
	atomic_bool done;
};

bool
live_prepare(const struct deployment *deployment, struct findings *findings)
{
	const char *root = value_text(
	    value_at(deployment->settings, "storage.plugin_data_dir"));
	g_auto(User) user = { 0 };
	g_auto(Error) err = { 0 };

	if (!user_find(deployment, &user, findings) ||
	    !data_directories_make(deployment, &user, findings))
		return false;
	plugins_start();
	if (!scoreboard_create(1) || !user_become(&user))
		return findings_fail(findings, NULL, NULL,
		    "cannot start the live check: %s", g_strerror(errno));
	return store_open(root, &err) ||
	    findings_fail(findings, NULL, NULL, "%s", err.message);
}

static void *
spin(void *context)
{
	static const char frames[] = "|/-\\";
	const struct spinner *spinner = context;
	size_t frame = 0;

	/* The cursor goes back, so that a line of the log covers the frame. */
	do {
		fprintf(stderr, "%s: testing %c\r", spinner->label,
		    frames[frame++ % (sizeof(frames) - 1)]);
		for (int i = 0; i < LOOKS_PER_FRAME && !spinner->done; i++)
			g_usleep(FRAME_MICROSECONDS / LOOKS_PER_FRAME);
	} while (!spinner->done);
	fputs("\033[K", stderr);
	return NULL;
}

static void
run_hook(const struct account *account, struct findings *findings)
{
	const struct agent owner = { .accounts =
		                         account->deployment->accounts };
	g_auto(Call) call = { 0 };

	call_begin(&call, account->deployment, &owner);
	call.account = account;
	account->plugin->live_test(&call, findings);
}

void
live_test(const struct account *account, struct findings *findings)
{
	g_autofree char *name = text_printable(account->name);
	g_autofree char *label =
	    g_strconcat(account->plugin->name, "/", name, NULL);
	struct spinner spinner = { .label = label };
	pthread_t thread;
	bool spins = isatty(STDERR_FILENO) &&
	    pthread_create(&thread, NULL, spin, &spinner) == 0;

	if (!spins)
		fprintf(stderr, "%s: testing\n", label);
	run_hook(account, findings);
	spinner.done = true;
	if (spins)
		pthread_join(thread, NULL);
}
