/* The kernel's TCP timers in a lab that skips, on real sockets between the nodes n1 and n2. The
 * bounds are those of real time, and far enough apart for a loaded machine. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/loop.h"
#include "common/skip.h"
#include "site/time/timekeeper.h"
#include "site/time/tracee.h"
#include "tests/support/rig.h"

#define CUT "partition: {between: [n1, n2]}"
#define NOT_YET (-1.0)

enum { PORT = 4000 };

static Rig *rig;
static int listener;
static Micros began;

static gboolean join(const Node *node, const char *kind) {
    char path[64];
    g_snprintf(path, sizeof path, "/proc/%s/ns/%s", node->host, kind);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return setns(fd, 0) == 0 && close(fd) == 0;
}

/* A child that shares our descriptors makes it, as a thread cannot join a user namespace. */
static int socket_on(const char *name) {
    const Node *node = site_node(rig->site, name);
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (!child)
        _exit((geteuid() == 0 || join(node, "user")) && join(node, "net")
                  ? socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
                  : 0);
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(WEXITSTATUS(status), >, 0);
    return WEXITSTATUS(status);
}

static struct sockaddr_in server_address(void) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons(PORT),
                                .sin_addr.s_addr = inet_addr(site_node(rig->site, "n2")->address)};
}

static void set(int socket, int level, int name, int value) {
    g_assert_no_errno(setsockopt(socket, level, name, &value, sizeof value));
}

static void start(const char *step) {
    rig = rig_start(2, STRV(step));
    skip_allow(TRUE);
    struct sockaddr_in address = server_address();
    listener = socket_on("n2");
    g_assert_no_errno(bind(listener, (struct sockaddr *)&address, sizeof address));
    g_assert_no_errno(listen(listener, 16));
    began = clock_now();
}

/* When, in seconds since `began`, the socket has one of `events` or an error; up to `limit`. */
static double when(int socket, short events, double limit) {
    Micros left = began + SECONDS(limit) - clock_now();
    if (poll(&(struct pollfd){socket, events, 0}, 1, (int)(MAX(left, 0) / 1000)) != 1)
        return NOT_YET;
    g_test_message("after %.3f s", IN_SECONDS(clock_now() - began));
    return IN_SECONDS(clock_now() - began);
}

static void assert_between(int socket, short events, double least, double most) {
    g_assert_cmpfloat(when(socket, events, most), >=, least);
}

static int begin_connect(void) {
    struct sockaddr_in address = server_address();
    int client = socket_on("n1");
    set(client, IPPROTO_TCP, TCP_NODELAY, 1);
    g_assert_true(connect(client, (struct sockaddr *)&address, sizeof address) == 0 ||
                  errno == EINPROGRESS);
    return client;
}

typedef struct {
    int client, server;
} Pair;

static Pair connect_pair(void) {
    int client = begin_connect();
    g_assert_cmpint(poll(&(struct pollfd){listener, POLLIN, 0}, 1, 200000), ==, 1);
    return (Pair){client, accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)};
}

static void say(int socket) {
    g_assert_cmpint(send(socket, "x", 1, MSG_NOSIGNAL), ==, 1);
}

static void hear(int socket) {
    g_assert_cmpint(recv(socket, &(char){0}, 1, 0), ==, 1);
}

static void step_now(const char *step) {
    rig_step(rig, step);
    began = clock_now();
}

static void keep_alive(int socket, int idle, int interval, int probes) {
    set(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set(socket, IPPROTO_TCP, TCP_KEEPIDLE, idle);
    set(socket, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set(socket, IPPROTO_TCP, TCP_KEEPCNT, probes);
}

/* Until n2's packets go through its agent, or no longer. */
static void await_queues(gboolean used) {
    for (int i = 0; (strstr(rig_shell(rig, "n2", "iptables-save"), "NFQUEUE") != NULL) != used;
         i++) {
        g_assert_cmpint(i, <, 100);
        loop_sleep(SECONDS(1), NULL);
    }
}

static void test_data(void) {
    start(CUT);
    Pair pair = connect_pair();
    step_now(CUT);
    say(pair.client);
    g_assert_cmpfloat(when(pair.server, POLLIN, 32), ==, NOT_YET);
    rig_step(rig, "heal: all");
    assert_between(pair.server, POLLIN, 51, 80);
    hear(pair.server);
    say(pair.server);
    assert_between(pair.client, POLLIN, 51, 90);
    await_queues(FALSE);
}

/* A SYN is sent again after 35 and 67 s, or before Linux 6.5 after 31 and 63. */
static void test_connect(void) {
    start(CUT);
    step_now(CUT);
    int client = begin_connect();
    g_assert_cmpfloat(when(client, POLLOUT, 42), ==, NOT_YET);
    rig_step(rig, "heal: all");
    assert_between(client, POLLOUT, 63, 100);
    say(client);

    step_now(CUT);
    client = begin_connect();
    assert_between(client, POLLOUT, 127, 180);
    g_assert_cmpint(send(client, "x", 1, MSG_NOSIGNAL), ==, -1);
}

/* The listener stands for one of a program that is frozen. */
static void test_full_listener(void) {
    const char *pause = "pause: {node: n2, process: agent}";
    start(pause);
    g_assert_nonnull(rig_shell(rig, "n2", "(exec -a agent sleep 1000) >/dev/null 2>&1 &"));
    g_assert_no_errno(listen(listener, 0));
    assert_between(begin_connect(), POLLOUT, 0, 100);
    loop_sleep(SECONDS(1), NULL);
    rig_step(rig, pause);
    await_queues(TRUE);
    began = clock_now();
    int client = begin_connect();
    g_assert_cmpfloat(when(client, POLLOUT, 42), ==, NOT_YET);
    rig_step(rig, "heal: all");
    g_assert_no_errno(accept(listener, NULL, NULL));
    assert_between(client, POLLOUT, 63, 100);
    await_queues(FALSE);
}

/* The sender hears no ACK, so it stops sending, though its own way is open. */
static void test_one_way(void) {
    const char *cut = "partition: {from: n2, to: n1}";
    start(cut);
    Pair pair = connect_pair();
    step_now(cut);
    say(pair.client);
    assert_between(pair.server, POLLIN, 0, 20);
    hear(pair.server);
    loop_sleep(SECONDS(10), NULL);
    say(pair.client);
    g_assert_cmpfloat(when(pair.server, POLLIN, 32), ==, NOT_YET);
    rig_step(rig, "heal: all");
    assert_between(pair.server, POLLIN, 51, 80);
}

static void test_keepalive(void) {
    start(CUT);
    Pair pair = connect_pair();
    keep_alive(pair.client, 20, 10, 3);
    g_assert_cmpfloat(when(pair.client, POLLIN, 200), ==, NOT_YET);

    /* A cut that is shorter than the probes last does no harm. */
    step_now(CUT);
    loop_sleep(SECONDS(15), NULL);
    rig_step(rig, "heal: all");
    g_assert_cmpfloat(when(pair.client, POLLIN, 100), ==, NOT_YET);

    began = clock_now();
    say(pair.client);
    rig_step(rig, CUT);
    assert_between(pair.client, POLLIN, 50, 90);
    g_assert_cmpint(recv(pair.client, &(char){0}, 1, 0), ==, -1);
}

static void test_user_timeout(void) {
    start(CUT);
    Pair sending = connect_pair(), resting = connect_pair(), plain = connect_pair();
    set(sending.client, IPPROTO_TCP, TCP_USER_TIMEOUT, 30000);
    set(resting.server, IPPROTO_TCP, TCP_USER_TIMEOUT, 90000);
    keep_alive(resting.server, 10, 5, 1);
    step_now(CUT);
    say(sending.client);
    say(plain.client);
    assert_between(sending.client, POLLIN, 30, 60);
    assert_between(resting.server, POLLIN, 70, 120);
    assert_between(plain.client, POLLIN, 924, 1100);
}

/* As PostgreSQL's backends do, a child takes over a socket that its parent has set up. */
static void test_inherited(void) {
    start(CUT);
    Pair pair = connect_pair();
    keep_alive(pair.server, 20, 10, 1);
    pid_t child = fork();
    if (!child)
        _exit(poll(&(struct pollfd){pair.server, POLLIN, 0}, 1, 120000));
    close(pair.server);
    rig_step(rig, CUT);
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(WEXITSTATUS(status), ==, 1);
}

static void test_delay(void) {
    const char *slow = "link: {from: n1, to: n2, delay: 20s}";
    start(slow);
    Pair pair = connect_pair();
    step_now(slow);
    say(pair.client);
    assert_between(pair.server, POLLIN, 20, 35);
}

/* Every message arrives, though the kernel's own timers would take hours of the lab's clock. */
static void test_loss(void) {
    const char *lossy = "link: {between: [n1, n2], loss: 10%}";
    start(lossy);
    Pair pair = connect_pair();
    step_now(lossy);
    for (int i = 0; i < 1000; i++) {
        int from = i % 2 ? pair.client : pair.server, to = i % 2 ? pair.server : pair.client;
        say(from);
        g_assert_cmpint(poll(&(struct pollfd){to, POLLIN, 0}, 1, 900000), ==, 1);
        hear(to);
    }
    g_test_message("after %.3f s", IN_SECONDS(clock_now() - began));
    g_assert_cmpint(clock_now() - began, >, SECONDS(8));
    g_assert_cmpint(clock_now() - began, <, SECONDS(800));
}

int main(int argc, char **argv) {
    if (!tracee_arch)
        return puts("1..0") < 0;
    if (!skip_has_keeper())
        return timekeeper_run((const char *const *)argv, NULL);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tcp/data", test_data);
    g_test_add_func("/tcp/connect", test_connect);
    g_test_add_func("/tcp/full-listener", test_full_listener);
    g_test_add_func("/tcp/one-way", test_one_way);
    g_test_add_func("/tcp/keepalive", test_keepalive);
    g_test_add_func("/tcp/user-timeout", test_user_timeout);
    g_test_add_func("/tcp/inherited", test_inherited);
    g_test_add_func("/tcp/delay", test_delay);
    g_test_add_func("/tcp/loss", test_loss);
    g_test_add_data_func("/ordinary-user",
                         STRV("/tcp/data", "/tcp/full-listener", "/tcp/keepalive"),
                         rig_repeat_unprivileged);
    return g_test_run();
}
