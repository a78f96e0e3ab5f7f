#include "output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "report.h"

enum { MAX_LINKS = 40 };  // the kernel's own limit

static bool failed(const output_file *output, const char *action) {
    return FAIL("%s: cannot %s: %s", output->name, action, strerror(errno));
}

static bool same_file(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

// ---- Preparing ----

static bool set_target(output_file *output, size_t kept, const char *rest) {
    if (kept + strlen(rest) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return failed(output, "write");
    }
    memcpy(output->target + kept, rest, strlen(rest) + 1);
    return true;
}

// Unlike realpath, follows a link to a file that does not exist yet. Stops at a link in /proc, where
// /dev/stdout and /dev/fd/N lead: it stands for an open file, whose owner would not see a replacement.
static bool follow_links(output_file *output, bool *is_descriptor) {
    struct stat proc;
    const bool has_proc = stat("/proc/self/fd", &proc) == 0;
    if (!set_target(output, 0, output->path)) return false;

    for (int links = 0; links <= MAX_LINKS; links++) {
        struct stat link;
        if (lstat(output->target, &link) != 0 || !S_ISLNK(link.st_mode)) return true;
        *is_descriptor = has_proc && link.st_dev == proc.st_dev;
        if (*is_descriptor) return true;

        char next[PATH_MAX] = "";
        if (readlink(output->target, next, sizeof next - 1) < 0) return failed(output, "follow the link");
        if (!set_target(output, next[0] == '/' ? 0 : folder_length(output->target), next)) return false;
    }
    errno = ELOOP;
    return failed(output, "write");
}

// As far as the user's rights and the file system allow. Until then the file is private to the user.
static void copy_permissions(const output_file *output) {
    static const char access_list[] = "system.posix_acl_access";
    const struct stat *old = &output->status;
    mode_t mode = old->st_mode & ALLPERMS;

    if (fchown(output->fd, old->st_uid, old->st_gid) != 0) {
        mode &= ACCESSPERMS;
        if (fchown(output->fd, (uid_t)-1, old->st_gid) != 0) {
            // The group has changed, and must not inherit the old group's rights.
            fchmod(output->fd, (mode & (S_IRWXU | S_IRWXO)) | (mode & S_IRWXO) << 3);
            return;
        }
    }
    static char entries[XATTR_SIZE_MAX];
    const ssize_t size = getxattr(output->target, access_list, entries, sizeof entries);
    if (size > 0) {
        fsetxattr(output->fd, access_list, entries, (size_t)size, 0);
    } else {
        fremovexattr(output->fd, access_list);  // one inherited from the folder
    }
    fchmod(output->fd, mode);
}

static bool create_temporary(output_file *output) {
    char folder[PATH_MAX] = "";
    memcpy(folder, output->target, folder_length(output->target));
    if (output->existed) {
        // A rename would get past the protection of a read-only file.
        if (access(output->target, W_OK) != 0) return failed(output, "write");
    } else if (stat(folder[0] != '\0' ? folder : ".", &output->status) != 0) {
        return failed(output, "write");
    }
    output->fd =
        temporary_create(folder, output->existed ? S_IRUSR | S_IWUSR : DEFFILEMODE, &output->temporary);
    if (output->fd < 0) return failed(output, "create a temporary file in its folder");
    if (output->existed) copy_permissions(output);
    return true;
}

bool output_prepare(output_file *output, const char *path) {
    *output = (output_file){.path = path, .name = path, .fd = -1};
    if (strcmp(path, "-") == 0) {
        output->name = "standard output";
        output->fd = STDOUT_FILENO;
        output->existed = true;
        return fstat(STDOUT_FILENO, &output->status) == 0 || failed(output, "write");
    }

    output->existed = stat(path, &output->status) == 0;
    if (!output->existed && errno != ENOENT) return failed(output, "write");
    if (output->existed && S_ISDIR(output->status.st_mode)) {
        errno = EISDIR;
        return failed(output, "write");
    }
    bool is_descriptor = false;
    if (!follow_links(output, &is_descriptor)) return false;
    if (!is_descriptor && (!output->existed || S_ISREG(output->status.st_mode)))
        return create_temporary(output);

    // Opening standard output anew would lose its position, and fails for a socket.
    struct stat standard;
    if (fstat(STDOUT_FILENO, &standard) == 0 && same_file(&standard, &output->status) && is_descriptor) {
        output->fd = STDOUT_FILENO;
    }
    return true;
}

bool output_is_stream(const output_file *output) { return output->temporary == NULL; }

bool output_is_terminal(const output_file *output) { return output->fd >= 0 && isatty(output->fd); }

bool output_replaces(const output_file *output, const char *path) {
    struct stat status;
    const bool found = (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0;
    return found && output->existed && !output_is_stream(output) && same_file(&output->status, &status);
}

bool outputs_collide(const output_file *first, const output_file *second) {
    if (first->existed != second->existed || !same_file(&first->status, &second->status)) return false;
    if (!first->existed) {
        return strcmp(first->target + folder_length(first->target),
                      second->target + folder_length(second->target)) == 0;
    }
    const bool both_standard = first->fd == STDOUT_FILENO && second->fd == STDOUT_FILENO;
    return both_standard || !S_ISCHR(first->status.st_mode);  // /dev/null may take both
}

// ---- Writing ----

// A stream is opened only now, since opening a named pipe waits for its reader.
bool output_open(output_file *output) {
    if (output->fd >= 0) return true;
    const int append = S_ISREG(output->status.st_mode) ? O_APPEND : 0;
    output->fd = open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY | append);
    return output->fd >= 0 || failed(output, "open");
}

bool output_write(output_file *output, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(output->fd, (const char *)bytes + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return failed(output, "write");
        }
    }
    return true;
}

bool output_close(output_file *output) {
    // Some file systems report a full disk only here, and a crash must not find the rename done but the data
    // missing. A new file replaces nothing, but gets the same care: its input may be deleted next.
    if (output->temporary && fsync(output->fd) != 0 && errno != EINVAL) return failed(output, "write");
    const int fd = output->fd;
    output->fd = -1;
    return fd == STDOUT_FILENO || close(fd) == 0 || failed(output, "write");
}

// ---- Committing ----

static bool exchange_names(const output_file *output) {
    return renameat2(AT_FDCWD, output->temporary, AT_FDCWD, output->target, RENAME_EXCHANGE) == 0;
}

// An exchange keeps the old file, so it can be undone. File systems that lack it get a plain rename.
static bool replace_target(output_file *output, bool may_need_undo) {
    if (output_is_stream(output)) return true;
    output->exchanged = may_need_undo && output->existed && exchange_names(output);
    return output->exchanged || rename(output->temporary, output->target) == 0 || failed(output, "replace");
}

static void restore_target(const output_file *output) {
    if (output_is_stream(output)) return;
    const bool restored =
        output->existed ? output->exchanged && exchange_names(output) : unlink(output->target) == 0;
    if (!restored) report("%s: already holds its complete new result", output->name);
}

bool outputs_commit(output_file *outputs, size_t count) {
    hold_signals();
    size_t replaced = 0;
    while (replaced < count && replace_target(&outputs[replaced], replaced + 1 < count)) replaced++;
    for (size_t i = 0; replaced < count && i < replaced; i++) restore_target(&outputs[i]);
    release_signals();
    return replaced == count;
}

void output_release(output_file *output) {
    if (output->fd > STDERR_FILENO) close(output->fd);
    if (output->temporary) temporary_remove(output->temporary);
}
