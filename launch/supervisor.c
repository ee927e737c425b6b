#include "launch/supervisor.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "launch/become.h"

/* More than a task may fail, so that a task which kills its workers is the one that gets named. */
#define MOST_FALSE_STARTS 6
#define BACK_OFF_MS 20

#define STOPPED_PATIENCE_MS 4000

/* For a standing stage to clear its scratch, or a wrapper such as perf to write its results. */
#define GRACE_MS 3000

/* Only this shell is told of the parent's death, so it passes that on to its process group. */
#define GUARD_SCRIPT "trap 'kill -9 0' TERM; /bin/sh -c \"$0\" & wait $!"

struct child {
    enum role role;
    pid_t pid; /* 0 while it waits to be started again */
    uint32_t slot;
    unsigned false_starts;
    uint64_t due_ms; /* when to start it or, if it is stopped, to kill it */
    bool stopped;
    bool joined; /* so it will hear that the job has ended */
    struct departure last_departure;
};

struct supervisor {
    const struct supervisor_options *options;
    bool may_fork;
    struct child *children;
    size_t count;
    uint32_t last_slot;
};

struct supervisor *supervisor_new(const struct supervisor_options *options)
{
    struct supervisor *supervisor = memory_new(1, sizeof *supervisor);
    *supervisor = (struct supervisor){.options = options, .may_fork = true};
    return supervisor;
}

void supervisor_stop_forking(struct supervisor *supervisor)
{
    supervisor->may_fork = false;
}

static const char *command_for(const struct supervisor *supervisor, enum role role)
{
    return supervisor->options->commands ? supervisor->options->commands[role] : NULL;
}

/* How `terapipe stage`, or whatever stands in for it, learns what to join. */
static char **environment_for(const struct supervisor_options *options, uint32_t slot,
                              struct arena *arena)
{
    struct buffer roots = {0};
    const struct path_list *scratch = &options->stage.resources.scratch;
    for (size_t i = 0; i < scratch->count; i++)
        buffer_printf(&roots, "%s%s", i > 0 ? "\n" : "", scratch->paths[i]);
    char *const ours[] = {
        arena_printf(arena, "TERAPIPE_JOIN=%s", options->stage.joining.endpoint),
        arena_printf(arena, "TERAPIPE_HOST=%s", options->stage.host),
        arena_printf(arena, "TERAPIPE_SCRATCH=%s", (const char *)roots.data),
        arena_printf(arena, "TERAPIPE_SLOT=%u", slot),
        arena_printf(arena, "TERAPIPE_KEPT=%s", options->scratch_is_kept ? "1" : ""),
    };
    buffer_free(&roots);

    size_t inherited = 0;
    while (environ[inherited])
        inherited++;
    char **all = arena_new(arena, COUNT_OF(ours) + inherited + 1, sizeof *all);
    char **end = mempcpy(all, ours, sizeof ours);
    for (char **entry = environ; *entry; entry++) {
        bool replaced = false;
        for (size_t i = 0; i < COUNT_OF(ours); i++)
            replaced = replaced || strncmp(*entry, ours[i], strcspn(ours[i], "=") + 1) == 0;
        if (!replaced)
            *end++ = *entry;
    }
    return all;
}

/* The parent may have threads, so this makes only calls that are safe after their fork. */
static void detach_from_parent(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(STATUS_TROUBLE);

    /* The terminal signals the whole group, but it is the parent that ends things in order. */
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
}

static bool start(struct supervisor *supervisor, struct child *child, struct error *err)
{
    const struct supervisor_options *options = supervisor->options;
    const char *command = command_for(supervisor, child->role);
    const bool executes = command || !supervisor->may_fork;
    struct stage_request request = options->stage;
    request.role = child->role;
    child->slot = ++supervisor->last_slot;
    child->stopped = child->joined = false;

    struct arena arena = {0};
    char **environment = executes ? environment_for(options, child->slot, &arena) : NULL;
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid == 0) {
        detach_from_parent(parent);
        if (!executes)
            _exit((int)stage_become(&request, child->slot, options->for_one_job,
                                    options->scratch_is_kept));
        if (command) {
            setpgid(0, 0); /* so that whatever the shell starts can be ended with it */
            signal(SIGTERM, SIG_DFL);
            prctl(PR_SET_PDEATHSIG, SIGTERM);
            execle("/bin/sh", "sh", "-c", GUARD_SCRIPT, command, NULL, environment);
        } else {
            execle("/proc/self/exe", "terapipe", "stage", role_name(child->role), NULL,
                   environment);
        }
        _exit(STATUS_TROUBLE);
    }
    const bool started =
        pid > 0 || error_from_errno(err, "cannot start a %s", role_name(child->role));
    child->pid = started ? pid : 0;
    arena_free(&arena);
    return started;
}

bool supervisor_ensure(struct supervisor *supervisor, enum role role, uint32_t count,
                       struct error *err)
{
    uint32_t present = 0;
    for (size_t i = 0; i < supervisor->count && present < count; i++)
        present += supervisor->children[i].role == role;
    for (; present < count; present++) {
        APPEND(supervisor->children, supervisor->count, (struct child){.role = role});
        if (!start(supervisor, &supervisor->children[supervisor->count - 1], err))
            return false;
    }
    return true;
}

static void signal_child(const struct supervisor *supervisor, const struct child *child, int number)
{
    if (command_for(supervisor, child->role))
        kill(-child->pid, number);
    kill(child->pid, number);
}

static void note_death(struct child *child, int status, uint64_t now_ms)
{
    struct departure *departure = &child->last_departure;
    departure->slot = child->slot;
    if (WIFSIGNALED(status))
        snprintf(departure->cause, sizeof departure->cause, "was killed by SIG%s",
                 sigabbrev_np(WTERMSIG(status)));
    else
        snprintf(departure->cause, sizeof departure->cause, "exited with status %d",
                 WEXITSTATUS(status));

    /* Being killed from outside says nothing about whether it can start. */
    const bool by_others =
        WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    child->false_starts += !by_others;
    child->due_ms = now_ms + (by_others ? 0 : (uint64_t)BACK_OFF_MS << (child->false_starts - 1));
    child->pid = 0;
}

bool supervisor_reap(struct supervisor *supervisor, uint64_t now_ms, struct departure *departure)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        for (struct child *child = supervisor->children;
             child < supervisor->children + supervisor->count; child++) {
            if (child->pid != pid)
                continue;
            child->stopped = WIFSTOPPED(status);
            child->due_ms = now_ms + STOPPED_PATIENCE_MS;
            if (WIFSTOPPED(status) || WIFCONTINUED(status))
                break;
            if (command_for(supervisor, child->role))
                kill(-pid, SIGKILL);
            note_death(child, status, now_ms);
            *departure = child->last_departure;
            return true;
        }
    }
    return false;
}

bool supervisor_tend(struct supervisor *supervisor, uint64_t now_ms, struct error *err)
{
    for (size_t i = 0; i < supervisor->count; i++) {
        struct child *child = &supervisor->children[i];
        if (child->pid == 0 && child->false_starts >= MOST_FALSE_STARTS)
            return error_set(err, "the %s keeps failing: it %s", role_name(child->role),
                             child->last_departure.cause);
        if (now_ms < child->due_ms)
            continue;
        if (child->pid == 0 && !start(supervisor, child, err))
            return false;
        if (child->stopped)
            signal_child(supervisor, child, SIGKILL);
        /* No coordinator commends a standing stage, so staying up must do. */
        if (!supervisor->options->for_one_job && now_ms > child->due_ms + STOPPED_PATIENCE_MS)
            child->false_starts = 0;
    }
    return true;
}

static struct child *child_in(const struct supervisor *supervisor, uint32_t slot)
{
    for (size_t i = 0; i < supervisor->count; i++)
        if (supervisor->children[i].slot == slot && supervisor->children[i].pid != 0)
            return &supervisor->children[i];
    return NULL;
}

bool supervisor_admit(struct supervisor *supervisor, uint32_t slot)
{
    struct child *child = child_in(supervisor, slot);
    if (child)
        child->joined = true;
    return child != NULL;
}

void supervisor_commend(struct supervisor *supervisor, uint32_t slot)
{
    struct child *child = child_in(supervisor, slot);
    if (child)
        child->false_starts = 0;
}

static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void supervisor_dismiss(const struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->count; i++) {
        const struct child *child = &supervisor->children[i];
        if (child->pid != 0 && !command_for(supervisor, child->role))
            kill(child->pid, supervisor->options->for_one_job ? SIGKILL : SIGTERM);
    }
}

void supervisor_free(struct supervisor *supervisor)
{
    if (!supervisor)
        return;
    const bool standing = !supervisor->options->for_one_job;
    struct child *const end = supervisor->children + supervisor->count;
    supervisor_dismiss(supervisor);

    const uint64_t deadline_ms = clock_ms() + GRACE_MS;
    for (const struct child *child = supervisor->children; child < end; child++) {
        if (child->pid == 0)
            continue;
        const bool leaves = standing || (command_for(supervisor, child->role) && child->joined);
        while (leaves && !has_exited(child->pid) && clock_ms() < deadline_ms)
            usleep(1000);
        signal_child(supervisor, child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
    }
    free(supervisor->children);
    free(supervisor);
}
