/* Starts the helper and reads what it says. */
#include "keyprint.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The helper's end of the socket. Standard output may be the host's protocol. */
constexpr int HELPER_FD = 3;

int64_t now_ms()
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (int64_t)t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

/* The helper inherits no environment, descriptor or signal setting: under sudo they are the user's. */
static bool spawn(pid_t *pid, const char *const argv[], int fd)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attr;
	sigset_t none, all;
	char *const no_environment[] = {nullptr};

	if (posix_spawn_file_actions_init(&files) != 0)
		return false;
	bool ok = posix_spawnattr_init(&attr) == 0;
	if (ok) {
		sigemptyset(&none);
		sigfillset(&all);
		ok = posix_spawn_file_actions_adddup2(&files, fd, HELPER_FD) == 0;
		for (int std = 0; ok && std < HELPER_FD; std++)
			ok = posix_spawn_file_actions_addopen(&files, std, "/dev/null", O_RDWR, 0) == 0;
		ok = ok && posix_spawn_file_actions_addclosefrom_np(&files, HELPER_FD + 1) == 0 &&
		     posix_spawnattr_setsigmask(&attr, &none) == 0 &&
		     posix_spawnattr_setsigdefault(&attr, &all) == 0 &&
		     posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF) == 0 &&
		     posix_spawn(pid, argv[0], &files, &attr, (char *const *)argv, no_environment) == 0;
		posix_spawnattr_destroy(&attr);
	}
	posix_spawn_file_actions_destroy(&files);
	return ok;
}

/* In a host with a closed standard descriptor, the socket could take its place and get its output. */
static int above_stderr(int fd)
{
	int moved = fcntl(fd, F_DUPFD_CLOEXEC, HELPER_FD);
	close(fd);
	return moved;
}

void helper_start(struct helper *h, const char *const argv[], int limit_ms)
{
	int pair[2];

	*h = (struct helper){.fd = -1, .deadline = now_ms() + limit_ms};
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
		return;
	int ours = above_stderr(pair[0]), theirs = above_stderr(pair[1]);
	if (ours >= 0 && theirs >= 0 && spawn(&h->pid, argv, theirs))
		h->fd = ours;
	else if (ours >= 0)
		close(ours);
	if (theirs >= 0)
		close(theirs);
}

static bool give_up(struct helper *h, struct message *m, const char *why)
{
	helper_stop(h);
	m->kind = SAYS_NOTHING_DECIDED;
	snprintf(m->text, sizeof m->text, "keyprint's PAM helper %s: run keyprint doctor", why);
	return true;
}

bool helper_next(struct helper *h, int other_fd, struct message *m)
{
	if (h->fd < 0)
		return give_up(h, m, "did not start");
	for (;;) {
		struct pollfd fds[] = {{.fd = other_fd, .events = POLLIN}, {.fd = h->fd, .events = POLLIN}};
		int64_t left = h->deadline - now_ms();
		int ready = left > 0 ? poll(fds, 2, (int)left) : 0;
		if (ready < 0 && errno == EINTR)
			continue;
		if (ready <= 0)
			return give_up(h, m, "is not answering");
		if (fds[0].revents != 0)
			return false;

		/* The verdict comes from here, never from waitpid, which fails if the host ignores SIGCHLD. */
		ssize_t size = recv(h->fd, m, sizeof *m - 1, MSG_DONTWAIT);
		if (size < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (size <= 0)
			return give_up(h, m, "ended early");
		m->text[size - 1] = '\0';
		if (m->kind == SAYS_PASSWORD) {
			snprintf(h->password, sizeof h->password, "%.*s", PAM_MAX_RESP_SIZE, m->text);
			explicit_bzero(m, sizeof *m);
			continue;
		}
		if (m->kind != SAYS_PROGRESS)
			helper_stop(h);
		return true;
	}
}

void helper_stop(struct helper *h)
{
	if (h->fd < 0)
		return;
	/* If the host has reaped it, the pid may be someone else's by now. */
	if (waitpid(h->pid, nullptr, WNOHANG) == 0 && kill(h->pid, SIGKILL) == 0) {
		while (waitpid(h->pid, nullptr, 0) < 0 && errno == EINTR)
			;
	}
	close(h->fd);
	h->fd = -1;
}

int verdict(pam_handle_t *pamh, struct helper *h, const struct message *m)
{
	/* A home may depend on it, so a match whose password is lost is none. */
	bool lost = m->kind == SAYS_MATCH && *h->password && pam_set_item(pamh, PAM_AUTHTOK, h->password) != PAM_SUCCESS;

	explicit_bzero(h->password, sizeof h->password);
	switch (m->kind) {
	case SAYS_MATCH:
		return lost ? PAM_AUTHINFO_UNAVAIL : PAM_SUCCESS;
	case SAYS_NO_MATCH:
		return PAM_AUTH_ERR;
	default:
		return PAM_AUTHINFO_UNAVAIL;
	}
}
