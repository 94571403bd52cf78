/* What the end-to-end tests of the pool would have to wait minutes for. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugins/mail/dial.h"
#include "plugins/mail/pool.h"
#include "shared/scoreboard.h"
#include "t/unit/unit.h"

static int sessions;

static void *
open_session(struct link *link G_GNUC_UNUSED,
    const struct endpoint *endpoint G_GNUC_UNUSED,
    gint64 deadline G_GNUC_UNUSED, struct error *err G_GNUC_UNUSED)
{
	sessions++;
	return &sessions;
}

static void
close_session(void *session G_GNUC_UNUSED)
{
	sessions--;
}

static const struct pool_protocol patient = { 3600, "BYE", open_session,
	close_session };
static const struct pool_protocol hasty = { 0, "BYE", open_session,
	close_session };

static int
listen_on_loopback(int *port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(bind(fd, (struct sockaddr *)&address, size), 0);
	assert_int_equal(listen(fd, SOMAXCONN), 0);
	getsockname(fd, (struct sockaddr *)&address, &size);
	*port = ntohs(address.sin_port);
	return fd;
}

static struct endpoint
endpoint_of(char *login_key, int max_connections)
{
	return (struct endpoint){ .host = "127.0.0.1",
		.timeout = G_TIME_SPAN_MINUTE,
		.max_connections = max_connections,
		.login_key = login_key,
		.identity = "identity" };
}

static void
use_once(const struct pool_protocol *protocol, const struct endpoint *endpoint)
{
	g_auto(Error) err = { 0 };
	g_autoptr(MailConnection) connection = pool_borrow(protocol, endpoint,
	    g_get_monotonic_time() + G_TIME_SPAN_MINUTE, &err);

	assert_non_null(connection);
}

static void
a_connection_closes_once_it_has_idled_long_enough(void **state G_GNUC_UNUSED)
{
	struct endpoint endpoint = endpoint_of("login", 1);
	int listener = listen_on_loopback(&endpoint.port);
	char heard[8] = "";
	int server;

	use_once(&patient, &endpoint);
	server = accept(listener, NULL, NULL);
	pools_tidy();
	assert_int_equal(sessions, 1);

	use_once(&hasty, &endpoint);
	pools_tidy();
	assert_int_equal(sessions, 0);
	assert_int_equal(login_seats_taken(login_find("login")), 0);
	assert_int_equal(
	    recv(server, heard, sizeof(heard) - 1, MSG_WAITALL), 3);
	assert_string_equal(heard, "BYE");
	close(server);
	close(listener);
}

static struct mail_connection *
borrow(const struct endpoint *endpoint, gint64 patience)
{
	g_auto(Error) err = { 0 };

	return pool_borrow(
	    &patient, endpoint, g_get_monotonic_time() + patience, &err);
}

static void
want_as_another_worker(struct login *login, gint64 since)
{
	scoreboard_join(1);
	login_set_wanting(login, since);
	scoreboard_join(0);
}

static void
one_request_closes_one_connection(void **state G_GNUC_UNUSED)
{
	struct endpoint endpoint = endpoint_of("shared", 3);
	int listener = listen_on_loopback(&endpoint.port);
	struct login *login = login_find("shared");
	struct mail_connection *held[3];

	for (int i = 0; i < 3; i++)
		assert_non_null(
		    held[i] = borrow(&endpoint, G_TIME_SPAN_MINUTE));
	want_as_another_worker(
	    login, g_get_monotonic_time() - 2100 * G_TIME_SPAN_MILLISECOND);
	for (int i = 0; i < 3; i++)
		pool_return(held[i]);
	pools_tidy();
	assert_int_equal(login_seats_taken(login), 2);
	close(listener);
}

/* In a child, since a thread of this process must stay worker 0. */
static bool
others_see_a_want_after(struct login *login, gint64 time)
{
	int status;

	if (fork() == 0) {
		scoreboard_join(1);
		_exit(login_wanted_elsewhere(login) < time);
	}
	return wait(&status) > 0 && status == 0;
}

static void *
use_in_turn(void *endpoint)
{
	use_once(&patient, endpoint);
	return NULL;
}

/* A newcomer with no connection goes before one that is waiting for more. */
static void
a_worker_with_a_connection_asks_last(void **state G_GNUC_UNUSED)
{
	struct endpoint endpoint = endpoint_of("busy", 1);
	int listener = listen_on_loopback(&endpoint.port);
	struct login *login = login_find("busy");
	struct mail_connection *held = borrow(&endpoint, G_TIME_SPAN_MINUTE);
	gint64 began = g_get_monotonic_time();
	GThread *waiter = g_thread_new(NULL, use_in_turn, &endpoint);

	while (!login_answer_want(login))
		g_usleep(1000);
	assert_true(others_see_a_want_after(login, began + G_TIME_SPAN_SECOND));
	pool_return(held);
	g_thread_join(waiter);
	close(listener);
}

#define OTHER_ATTEMPTS 20

static int refusals;

static void *
refuse_session(struct link *link, const struct endpoint *endpoint G_GNUC_UNUSED,
    gint64 deadline G_GNUC_UNUSED, struct error *err)
{
	refusals++;
	link_turned_away(link, err);
	return NULL;
}

static void *
end_other_attempts(void *login)
{
	for (int i = 0; i < OTHER_ATTEMPTS; i++) {
		g_usleep(10 * G_TIME_SPAN_MILLISECOND);
		login_release_seat(login);
	}
	return NULL;
}

/* Each seat that comes free invites another try. */
static void
a_busy_server_is_not_hammered(void **state G_GNUC_UNUSED)
{
	static const struct pool_protocol refusing = { 0, NULL, refuse_session,
		close_session };
	struct endpoint endpoint = endpoint_of("refused", MAX_LOGIN_SEATS);
	int listener = listen_on_loopback(&endpoint.port);
	struct login *login = login_find("refused");
	g_auto(Error) err = { 0 };
	GThread *others;

	for (int i = 0; i < OTHER_ATTEMPTS; i++)
		assert_true(login_take_seat(login, MAX_LOGIN_SEATS));
	others = g_thread_new(NULL, end_other_attempts, login);
	assert_null(pool_borrow(&refusing, &endpoint,
	    g_get_monotonic_time() + G_TIME_SPAN_MINUTE, &err));
	g_thread_join(others);
	/* Pauses that double from 50 ms leave room for seven in 5 seconds. */
	assert_in_range(refusals, 1, 7);
	close(listener);
}

/* Its table is a new one, and stays full, so it comes last. */
static void
a_login_past_16384_is_refused(void **state G_GNUC_UNUSED)
{
	struct endpoint known = endpoint_of("0", 1);
	struct endpoint further = endpoint_of("16384", 1);
	int listener = listen_on_loopback(&known.port);
	g_autoptr(GHashTable) distinct = g_hash_table_new(NULL, NULL);
	g_auto(Error) err = { 0 };

	assert_true(logins_create());
	for (int i = 0; i < 16384; i++) {
		g_autofree char *key = g_strdup_printf("%d", i);
		struct login *login = login_find(key);

		assert_non_null(login);
		assert_true(g_hash_table_add(distinct, login));
	}
	further.port = known.port;
	assert_null(pool_borrow(&patient, &further,
	    g_get_monotonic_time() + G_TIME_SPAN_MINUTE, &err));
	assert_int_equal(err.code, ERROR_EXHAUSTED);
	assert_string_equal(err.domain_code, "too_many_logins");
	use_once(&patient, &known);
	close(listener);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
		    a_connection_closes_once_it_has_idled_long_enough),
		cmocka_unit_test(one_request_closes_one_connection),
		cmocka_unit_test(a_worker_with_a_connection_asks_last),
		cmocka_unit_test(a_busy_server_is_not_hammered),
		cmocka_unit_test(a_login_past_16384_is_refused),
	};

	if (!scoreboard_create(1))
		return 1;
	dial_start();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
