#include "launch/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/base/bytes.h"

void signals_take_over(struct signals *signals)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaddset(&taken, fatal[i]);
    }
    sigprocmask(SIG_BLOCK, &taken, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    *signals = (struct signals){.fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC),
                                .pipe_was_ignored = signal(SIGPIPE, SIG_IGN) == SIG_IGN};
}

bool signals_read(struct signals *signals)
{
    bool child = false;
    for (struct signalfd_siginfo info; read(signals->fd, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo == SIGCHLD)
            child = true;
        else
            signals->fatal = (int)info.ssi_signo;
    }
    return child;
}

void signals_die(const struct signals *signals)
{
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, signals->fatal);
    signal(signals->fatal, SIG_DFL);
    raise(signals->fatal);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    _exit(128 + signals->fatal); /* as process 1 of a container, which signals do not kill */
}
