/* A PAM application with libpam's own terminal conversation, which discards
 * pending input before it prompts. It exits with PAM's result.
 * Usage: host FOLDER SERVICE USER [HABIT] */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <security/pam_appl.h>
#include <security/pam_misc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_START = 100, NO_FORK, NO_THREAD, CHILD_LEFT, STATE_CHANGED, NOT_SETUID };

/* How many threads the habit "crowd" has. */
constexpr int CROWD = 8;

struct login {
	char service[64];
	pthread_t thread;
	pam_handle_t *pamh;
	int result;
};

static const struct pam_conv conv = {misc_conv, nullptr};
static const char *habit = "";

static bool has(const char *name)
{
	return strcmp(habit, name) == 0;
}

static void *authenticate(void *arg)
{
	struct login *l = arg;
	l->result = has("passwd") ? pam_chauthtok(l->pamh, 0) : pam_authenticate(l->pamh, 0);
	return nullptr;
}

static void reap(int signal)
{
	int saved = errno;
	while (signal == SIGCHLD && waitpid(-1, nullptr, WNOHANG) > 0)
		;
	errno = saved;
}

/* What a module must leave as it was: the open descriptors and the blocked signals. */
static unsigned long long state()
{
	unsigned long long bits = 0;
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
	for (int i = 0; i < 32; i++)
		bits = bits << 2 | (fcntl(i, F_GETFD) >= 0) << 1 | (sigismember(&blocked, i + 1) == 1);
	return bits;
}

/* Runs SERVICE0, SERVICE1 and so on at once, and prints their results. */
static int crowd(char **argv)
{
	struct login all[CROWD];

	for (int i = 0; i < CROWD; i++) {
		snprintf(all[i].service, sizeof all[i].service, "%s%d", argv[2], i);
		if (pam_start_confdir(all[i].service, argv[3], &conv, argv[1], &all[i].pamh) != PAM_SUCCESS)
			return NO_START;
	}
	for (int i = 0; i < CROWD; i++)
		if (pthread_create(&all[i].thread, nullptr, authenticate, &all[i]) != 0)
			return NO_THREAD;
	for (int i = 0; i < CROWD; i++) {
		pthread_join(all[i].thread, nullptr);
		printf("<%s %d>\n", all[i].service, all[i].result);
		pam_end(all[i].pamh, all[i].result);
	}
	return 0;
}

static int alone(char **argv)
{
	struct login l;
	int status;

	if (pam_start_confdir(argv[2], argv[3], &conv, argv[1], &l.pamh) != PAM_SUCCESS)
		return NO_START;
	if (has("remote"))
		pam_set_item(l.pamh, PAM_RHOST, "example.org");
	if (has("forks") && fork() != 0)
		l.result = wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : NO_FORK;
	else if (!has("threads"))
		authenticate(&l);
	else if (pthread_create(&l.thread, nullptr, authenticate, &l) != 0 || pthread_join(l.thread, nullptr) != 0)
		return NO_THREAD;
	pam_end(l.pamh, l.result);
	return l.result;
}

int main(int argc, char **argv)
{
	/* With no SA_RESTART, so that it breaks into every wait. */
	const struct sigaction handler = {.sa_handler = reap};
	const struct itimerval often = {{.tv_usec = 1000}, {.tv_usec = 1000}};

	if (argc < 4)
		return NO_START;
	if (argc > 4)
		habit = argv[4];
	if (has("setuid") && (getuid() == geteuid() || !getauxval(AT_SECURE)))
		return NOT_SETUID;
	/* Tests run under nohup, or in the background, would pass these on as ignored. */
	signal(SIGHUP, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	if (has("ignores-sigchld"))
		signal(SIGCHLD, SIG_IGN);
	if (has("reaps"))
		sigaction(SIGCHLD, &handler, nullptr);
	if (has("ticks") && sigaction(SIGALRM, &handler, nullptr) == 0)
		setitimer(ITIMER_REAL, &often, nullptr);
	if (has("handles-sigterm"))
		sigaction(SIGTERM, &handler, nullptr);
	if (has("ignores-sighup"))
		signal(SIGHUP, SIG_IGN);
	for (int fd = 0; fd < 3 && has("closes-stdio"); fd++)
		close(fd);

	unsigned long long before = state();
	int result = has("crowd") ? crowd(argv) : alone(argv);
	/* A failure may leave a socket to the log open. Other modules are not held to this. */
	if (argc > 4 && result == PAM_SUCCESS && state() != before)
		return STATE_CHANGED;
	return waitpid(-1, nullptr, WNOHANG) < 0 ? result : CHILD_LEFT;
}
