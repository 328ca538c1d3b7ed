/* What is made of this machine's limits, and of the kubelet's word on pulls. */
#include "common/yaml.h"
#include "kind/preflight.h"
#include "kind/run_queue.h"
#include "kube/pulls.h"
#include "tests/support/testing.h"

static json_t *parsed(const char *text) {
    g_autoptr(Yaml) yaml = yaml_parse("test", text, strlen(text), NULL);
    return yaml_to_json(yaml);
}

static void assert_lacks(KindHost host, const char *cause, const char *remedy) {
    g_autoptr(GError) error = NULL;
    g_assert_false(kind_host_suffices(&host, 5, &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
    assert_contains(error->message, cause);
    assert_contains(error->message, remedy);
}

static void test_preflight(void) {
    g_autoptr(json_t) engine = parsed("{KernelVersion: 6.8.0-generic}");
    g_autoptr(json_t) desktop =
        parsed("{KernelVersion: 6.10-linuxkit, OperatingSystem: Docker Desktop}");
    g_autoptr(json_t) podman = parsed("{host: {buildahVersion: 1.33.7}}");
    KindHost laptop = {
        128, 65536, 8000, "6.8.0-generic", engine, "kind v0.32.0 go1.26 linux/amd64"};
    g_assert_true(kind_host_suffices(&laptop, 3, NULL));
    g_assert_true(kind_host_suffices(&(KindHost){0}, 9, NULL));
    assert_lacks(laptop, "128 inotify instances", "sysctl fs.inotify.max_user_instances=512");
    assert_lacks((KindHost){1024, .inotify_watches = 8192}, "8192 watches",
                 "instances=1024 fs.inotify.max_user_watches=524288");
    assert_lacks((KindHost){.free_mib = 2000}, "need 3024 MiB", "--workers");
    assert_lacks((KindHost){.kernel = laptop.kernel, .docker = desktop}, "Docker Desktop",
                 "Docker Engine");
    assert_lacks((KindHost){.docker = podman}, "Podman", "--site local");
    assert_lacks((KindHost){.kind_version = "kind v0.9.0 go"}, "too old", "v0.27.0");
    assert_lacks((KindHost){128, .free_mib = 1}, "inotify", "MiB");
}

#define EVENT(count, message) \
    "{involvedObject: {uid: a}, count: " #count ", message: '" message "'},"
#define PULLING(count) EVENT(count, "Pulling image x")
#define FAILED(count, why) EVENT(count, "Failed to pull image x: " why)

static void test_pulls(void) {
    static const struct {
        const char *reason, *events, *pulling, *refusal;
    } cases[] = {
        {"ContainerCreating", "", NULL, NULL},
        {"ContainerCreating", PULLING(1), "Pulling image x", NULL},
        {"ContainerCreating", "{involvedObject: {uid: b}, message: Pulling image y}", NULL, NULL},
        {"ContainerCreating", PULLING(1) EVENT(1, "Successfully pulled image x in 9m"), NULL, NULL},
        {"ImagePullBackOff", PULLING(2) FAILED(2, "i/o timeout"), "i/o timeout", NULL},
        {"ErrImagePull", PULLING(3) FAILED(2, "429 Too Many Requests"), "Pulling image x", NULL},
        {"ErrImagePull", PULLING(3) FAILED(2, "EOF") FAILED(1, "503"), NULL, "503"},
        {"ErrImagePull", PULLING(1) FAILED(1, "x: not found"), NULL, "not found"},
        {"ImagePullBackOff", PULLING(1) FAILED(1, "403 Forbidden"), NULL, "Forbidden"},
        {"InvalidImageName", "", NULL, "InvalidImageName"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *list = g_strconcat("[", cases[i].events, "]", NULL);
        g_autofree char *status =
            g_strdup_printf("{metadata: {uid: a}, status: {containerStatuses: [{image: x, state: "
                            "{waiting: {reason: %s}}}]}}",
                            cases[i].reason);
        g_autoptr(json_t) events = parsed(list);
        g_autoptr(json_t) pod = parsed(status);
        g_autoptr(GError) error = NULL;
        const char *pulling = NULL;
        g_assert_cmpint(pulls_check(pod, events, &pulling, &error), ==, !cases[i].refusal);
        if (cases[i].refusal)
            assert_contains(error->message, cases[i].refusal);
        else if (cases[i].pulling)
            assert_contains(pulling, cases[i].pulling);
        else
            g_assert_null(pulling);
    }
}

static void test_silent_registry(void) {
    g_autoptr(GError) error = NULL;
    g_assert_true(pulls_check_heard("Pulling image x", 0, SECONDS(60), NULL));
    g_assert_true(pulls_check_heard("Pulling image x", 5, SECONDS(3000), NULL));
    g_assert_false(pulls_check_heard("Pulling image x", 1, SECONDS(121), &error));
    assert_contains(error->message, "nothing for 121 s: Pulling image x");
}

static void put_thread(const char *proc, int id, gint64 ran_ms, gint64 waited_ms) {
    g_autofree char *folder = g_strdup_printf("%s/7/task/%d", proc, id);
    g_autofree char *text = g_strdup_printf(
        "%" G_GINT64_FORMAT "000000 %" G_GINT64_FORMAT "000000 12\n", ran_ms, waited_ms);
    g_assert_true(file_make_dir(folder, NULL));
    testing_file(folder, "schedstat", text);
}

static void test_run_queue(void) {
    const char *proc = testing_dir();
    g_auto(RunQueue) queue = {0};
    put_thread(proc, 7, 10, 90000);
    g_assert_cmpint(run_queue_starved(&queue, proc), ==, 0); /* that was before the run */
    put_thread(proc, 7, 1010, 94000);
    g_assert_cmpint(run_queue_starved(&queue, proc), ==, 0); /* busy, with a fifth of a core */
    put_thread(proc, 7, 1110, 98500);
    put_thread(proc, 8, 1, 200);
    g_assert_cmpint(run_queue_starved(&queue, proc), ==, MILLIS(4500));
    put_thread(proc, 9, 20, 3500);
    g_assert_cmpint(run_queue_starved(&queue, proc), ==, MILLIS(3500));
    g_assert_cmpint(run_queue_starved(&queue, proc), ==, 0);

    g_auto(RunQueue) real = {0};
    g_autofree char *own = g_strdup_printf("%d", getpid());
    run_queue_starved(&real, "/proc");
    g_assert_true(g_hash_table_contains(real.threads, own));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kind/preflight", test_preflight);
    g_test_add_func("/kind/pulls", test_pulls);
    g_test_add_func("/kind/silent-registry", test_silent_registry);
    g_test_add_func("/kind/host/run-queue", test_run_queue);
    return g_test_run();
}
