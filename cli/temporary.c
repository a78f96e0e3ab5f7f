#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 1000 };

static const int FATAL_SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGALRM,
                                    SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

// An empty path is a free slot. Paths change only while signals are held.
static char paths[MAX_OUTPUTS][PATH_MAX];
static pthread_t main_thread;
static sigset_t handled, mask_before_hold;

static void remove_all_and_die(int number) {
    // The library's and the driver's threads do not hold signals, so leave it to the one that does.
    if (!pthread_equal(pthread_self(), main_thread)) {
        pthread_kill(main_thread, number);
        return;
    }
    for (size_t slot = 0; slot < MAX_OUTPUTS; slot++) {
        if (paths[slot][0] != '\0') unlink(paths[slot]);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void install_handlers(void) {
    static bool installed = false;
    if (installed) return;
    installed = true;
    main_thread = pthread_self();

    struct sigaction action = {.sa_handler = remove_all_and_die, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigemptyset(&handled);
    for (size_t i = 0; i < sizeof FATAL_SIGNALS / sizeof FATAL_SIGNALS[0]; i++) {
        struct sigaction before;
        sigaction(FATAL_SIGNALS[i], NULL, &before);
        if (before.sa_handler == SIG_IGN) continue;  // as under nohup
        sigaddset(&handled, FATAL_SIGNALS[i]);
        sigaction(FATAL_SIGNALS[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes then fails a write, like a full disk
}

void hold_signals(void) {
    install_handlers();
    pthread_sigmask(SIG_BLOCK, &handled, &mask_before_hold);
}

void release_signals(void) { pthread_sigmask(SIG_SETMASK, &mask_before_hold, NULL); }

// Not mkstemp, whose fixed mode would override the umask and the folder's default access list.
static int create_unused_name(const char *folder, mode_t mode, char path[PATH_MAX]) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        if (snprintf(path, PATH_MAX, "%s.lanesort-%d-%d.tmp", folder, getpid(), attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            break;
        }
        const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0) return fd;
        if (errno != EEXIST) break;
    }
    path[0] = '\0';
    return -1;
}

int temporary_create(const char *folder, mode_t mode, const char **path) {
    for (size_t slot = 0; slot < MAX_OUTPUTS; slot++) {
        if (paths[slot][0] != '\0') continue;
        hold_signals();
        const int fd = create_unused_name(folder, mode, paths[slot]);
        release_signals();
        if (fd >= 0) *path = paths[slot];
        return fd;
    }
    errno = EMFILE;
    return -1;
}

void temporary_remove(const char *path) {
    hold_signals();
    unlink(path);
    for (size_t slot = 0; slot < MAX_OUTPUTS; slot++) {
        if (paths[slot] == path) paths[slot][0] = '\0';
    }
    release_signals();
}
