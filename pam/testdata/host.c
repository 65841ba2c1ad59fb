/* A PAM application with libpam's own terminal conversation, which discards
 * pending input before it prompts. It exits with PAM's result.
 * Usage: host FOLDER SERVICE USER [HABIT] */
#include <pthread.h>
#include <security/pam_appl.h>
#include <security/pam_misc.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pam_handle_t *pamh;
static int result;

static void *authenticate(void *unused)
{
	result = pam_authenticate(pamh, 0);
	return unused;
}

int main(int argc, char **argv)
{
	const struct pam_conv conv = {misc_conv, NULL};
	const char *habit = argc > 4 ? argv[4] : "";
	pthread_t thread;
	int status;

	if (argc < 4 || pam_start_confdir(argv[2], argv[3], &conv, argv[1], &pamh) != PAM_SUCCESS)
		return 100;
	if (strcmp(habit, "remote") == 0)
		pam_set_item(pamh, PAM_RHOST, "example.org");
	if (strcmp(habit, "ignores-sigchld") == 0)
		signal(SIGCHLD, SIG_IGN);
	if (strcmp(habit, "closes-stdio") == 0)
		for (int fd = 0; fd < 3; fd++)
			close(fd);
	if (strcmp(habit, "forks") == 0 && fork() != 0)
		return wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 101;

	if (strcmp(habit, "passwd") == 0)
		result = pam_chauthtok(pamh, 0);
	else if (strcmp(habit, "threads") != 0)
		authenticate(NULL);
	else if (pthread_create(&thread, NULL, authenticate, NULL) != 0 || pthread_join(thread, NULL) != 0)
		return 102;
	pam_end(pamh, result);
	return waitpid(-1, NULL, WNOHANG) < 0 ? result : 103; /* 103: a child was left behind */
}
