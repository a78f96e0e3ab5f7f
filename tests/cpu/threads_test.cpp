// How many threads a sort starts, and that it sorts whatever becomes of them.
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "shrunken.h"

static std::atomic_uint attempts, wrong_sorts;
static std::atomic_uint refuse_every;  // 0: none

// NOLINTBEGIN(clang-diagnostic-reserved-identifier): the linker's names for a wrapped function
extern "C" int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                     void *(*run)(void *), void *argument);

extern "C" int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                     void *(*run)(void *), void *argument) {
    const unsigned attempt = ++attempts;
    if (refuse_every && attempt % refuse_every == 0) return EAGAIN;
    return __real_pthread_create(thread, attributes, run, argument);
}
// NOLINTEND(clang-diagnostic-reserved-identifier)

// Sorts floats with indices, and returns how many threads that tried to start.
static unsigned sort_with(uint32_t threads, size_t rows, size_t length, key_shape shape) {
    const trial self = {.type = LANESORT_FLOAT64,
                        .shape = shape,
                        .rows = rows,
                        .length = length,
                        .inner = 1,
                        .keys = IN_PLACE,
                        .index_width = 4,
                        .exec = {.threads = threads},
                        .tuning = *cpu_default_tuning()};
    const unsigned before = attempts;
    wrong_sorts += run_trial(&self) != RIGHT;
    CHECK(wrong_sorts == 0);
    return attempts - before;
}

enum { LONG = 300000 };

TEST_CASE("only enough work starts threads") {
    CHECK(sort_with(1, 1, LONG, KEYS_UNIFORM) == 0);
    CHECK(sort_with(8, 1, 1000, KEYS_UNIFORM) == 0);
    CHECK(sort_with(2, 1, LONG, KEYS_UNIFORM) > 0);
    CHECK(sort_with(3, LONG / 100, 100, KEYS_UNIFORM) == 2);
}

TEST_CASE("the default follows the affinity mask") {
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    CHECK((sort_with(0, 1, LONG, KEYS_UNIFORM) > 0) == (lanesort_cpu_threads() > 1));

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(sort_with(0, 1, LONG, KEYS_UNIFORM) == 0);
    CHECK(lanesort_cpu_threads() == 1);
    CHECK(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
}

TEST_CASE("the other threads do the work of those that are refused") {
    for (refuse_every = 2; refuse_every > 0; refuse_every--) {
        CHECK(sort_with(3, 1, LONG, KEYS_UNIFORM) > 0);
        CHECK(sort_with(3, LONG / 100, 100, KEYS_UNIFORM) > 0);
    }
}

TEST_CASE("a forked child can sort") {
    CHECK(sort_with(2, 1, LONG, KEYS_UNIFORM) > 0);
    const pid_t child = fork();
    if (child == 0) _exit(sort_with(2, 1, LONG, KEYS_UNIFORM) > 0 && !wrong_sorts ? 0 : 1);
    int status = -1;
    REQUIRE(child > 0);
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static void *sort_every_shape(void *unused) {
    for (int shape = 0; shape < KEY_SHAPE_COUNT; shape++) sort_with(2, 1, LONG, (key_shape)shape);
    return unused;
}

TEST_CASE("concurrent callers need only small stacks") {
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, size_t{128} << 10) == 0);  // musl's default
    pthread_t callers[2];
    for (size_t i = 0; i < 2; i++) {
        CHECK(pthread_create(&callers[i], &attributes, sort_every_shape, nullptr) == 0);
    }
    for (size_t i = 0; i < 2; i++) CHECK(pthread_join(callers[i], nullptr) == 0);
    pthread_attr_destroy(&attributes);
}

TEST_CASE("the least quota of a control group and its ancestors counts, rounded up") {
    std::string root = std::filesystem::temp_directory_path() / "lanesort-XXXXXX";
    REQUIRE(mkdtemp(root.data()));
    const auto write = [&](const std::string &name, const char *text) {
        std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
        std::ofstream(root + name) << text;
    };
    const auto quota_for = [&](const char *membership) {
        write("/membership", membership);
        return cpu_read_quota((root + "/membership").c_str(), root.c_str());
    };
    write("/a/b/cpu.max", "max 100000\n");
    CHECK(quota_for("0::/a/b\n") == SIZE_MAX);
    write("/a/cpu.max", "250000 100000\n");
    CHECK(quota_for("0::/a/b\n") == 3);
    write("/cpu.max", "800000 100000\n");
    CHECK(quota_for("0::/a/b\n") == 3);
    CHECK(quota_for("0::/\n") == 8);

    // Version 1, in a container that sees its own group as the root.
    write("/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write("/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    CHECK(quota_for("4:memory:/x\n3:cpu,cpuacct:/docker/x\n") == SIZE_MAX);
    write("/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    CHECK(quota_for("4:memory:/x\n3:cpu,cpuacct:/docker/x\n") == 1);
    CHECK(quota_for("nonsense") == SIZE_MAX);
    std::filesystem::remove_all(root);
    CHECK(cpu_read_quota(root.c_str(), root.c_str()) == SIZE_MAX);
}
