#include "worker/http/threads.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "shared/log.h"

struct threads {
	GArray *members; /* of pthread_t */
	int doorbell;
	struct event *on_doorbell;
	sem_t wanted; /* once for each job, and at the end for each thread */

	pthread_mutex_t lock; /* for all that follows */
	GQueue waiting;
	GQueue finished;
	unsigned busy; /* jobs waiting or running */
};

/* Returns NULL when the pool ends. */
static struct job *
take_job(struct threads *threads)
{
	GList *link;

	TEMP_FAILURE_RETRY(sem_wait(&threads->wanted));
	pthread_mutex_lock(&threads->lock);
	link = g_queue_pop_head_link(&threads->waiting);
	pthread_mutex_unlock(&threads->lock);
	return link != NULL ? link->data : NULL;
}

static void
return_job(struct threads *threads, struct job *job)
{
	bool first;

	pthread_mutex_lock(&threads->lock);
	first = threads->finished.length == 0;
	g_queue_push_tail_link(&threads->finished, &job->link);
	threads->busy--;
	pthread_mutex_unlock(&threads->lock);
	if (first)
		eventfd_write(threads->doorbell, 1);
}

static void *
thread_main(void *context)
{
	struct threads *threads = context;
	struct job *job;

	while ((job = take_job(threads)) != NULL) {
		job->run(job->context);
		return_job(threads, job);
	}
	return NULL;
}

/* Returns false with errno set. */
static bool
add_thread(struct threads *threads)
{
	sigset_t all, before;
	pthread_t thread;
	int cause;

	/* Signals are for the loop, and would interrupt blocking calls. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	cause = pthread_create(&thread, NULL, thread_main, threads);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (cause == 0)
		g_array_append_val(threads->members, thread);
	errno = cause;
	return cause == 0;
}

static void
collect_jobs(evutil_socket_t doorbell G_GNUC_UNUSED, short what G_GNUC_UNUSED,
    void *context)
{
	struct threads *threads = context;
	GQueue finished;
	GList *link;

	pthread_mutex_lock(&threads->lock);
	finished = threads->finished;
	g_queue_init(&threads->finished);
	pthread_mutex_unlock(&threads->lock);

	while ((link = g_queue_pop_head_link(&finished)) != NULL) {
		struct job *job = link->data;

		job->done(job->context);
	}
}

struct threads *
threads_new(struct event_base *base)
{
	struct threads *threads;
	int doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (doorbell < 0)
		return NULL;
	threads = g_new0(struct threads, 1);
	threads->members = g_array_new(FALSE, FALSE, sizeof(pthread_t));
	threads->doorbell = doorbell;
	/* Edge-triggered, so that it need never be read. */
	threads->on_doorbell = event_new(base, doorbell,
	    EV_READ | EV_ET | EV_PERSIST, collect_jobs, threads);
	event_add(threads->on_doorbell, NULL);
	pthread_mutex_init(&threads->lock, NULL);
	sem_init(&threads->wanted, 0, 0);

	/* With one thread every job ends, even if no more can be had. */
	if (!add_thread(threads))
		g_clear_pointer(&threads, threads_free);
	return threads;
}

void
threads_run(struct threads *threads, struct job *job)
{
	unsigned busy;

	job->link = (GList){ .data = job };
	pthread_mutex_lock(&threads->lock);
	g_queue_push_tail_link(&threads->waiting, &job->link);
	busy = ++threads->busy;
	pthread_mutex_unlock(&threads->lock);
	sem_post(&threads->wanted);

	if (busy > threads->members->len && !add_thread(threads))
		log_warn("cannot add a thread, so a request waits: %s",
		    g_strerror(errno));
}

void
threads_free(struct threads *threads)
{
	for (unsigned i = 0; i < threads->members->len; i++)
		sem_post(&threads->wanted);
	for (unsigned i = 0; i < threads->members->len; i++)
		pthread_join(
		    g_array_index(threads->members, pthread_t, i), NULL);

	g_array_unref(threads->members);
	event_free(threads->on_doorbell);
	close(threads->doorbell);
	sem_destroy(&threads->wanted);
	pthread_mutex_destroy(&threads->lock);
	g_free(threads);
}
