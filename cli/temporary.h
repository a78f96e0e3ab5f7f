// Temporary files that a fatal signal removes. For use by the main thread only.
#ifndef LANESORT_CLI_TEMPORARY_H
#define LANESORT_CLI_TEMPORARY_H

#include <sys/types.h>

enum { MAX_OUTPUTS = 2 };

// Creates a hidden file in `folder`, which is empty or ends with a slash. Returns its descriptor and sets
// `*path`, or returns -1 and sets errno. At most MAX_OUTPUTS exist at a time.
int temporary_create(const char *folder, mode_t mode, const char **path);

// Removes whatever now has this name.
void temporary_remove(const char *path);

// Between these two calls, fatal signals wait.
void hold_signals(void);
void release_signals(void);

#endif
