/* For LD_PRELOAD: every sync takes DELAY microseconds longer, as on a network disk. */

#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) {
    usleep(DELAY);
    return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    usleep(DELAY);
    return syscall(SYS_fdatasync, file);
}
