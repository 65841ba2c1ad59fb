/* Runs the sensor beside a password prompt on a terminal. A PAM conversation
 * cannot be cancelled, and many begin by discarding pending input, so the
 * module reads the whole password itself. */
#include "keyprint.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

/* As long as sudo waits by default. */
constexpr int TYPING_LIMIT_MS = 5 * 60 * 1000;

#define CLEAR_LINE "\r\033[K"

struct terminal {
	int fd, signals;
	int events; /* readable when either of those is */
	struct termios saved;
	sigset_t saved_mask;
	bool prompted;
	size_t length;
	char typed[PAM_MAX_RESP_SIZE + 1];
};

enum key { KEY_TYPING, KEY_ENTER, KEY_INTERRUPT, KEY_END };

int terminal_open()
{
	if (!isatty(STDIN_FILENO))
		return -1;
	int tty = open("/dev/tty", O_RDWR | O_CLOEXEC);
	if (tty >= 0 && tcgetpgrp(tty) != getpgrp()) {
		close(tty);
		return -1;
	}
	return tty;
}

/* Wrapping is off meanwhile, so that the next prompt can replace this one. */
static void prompt(struct terminal *t, const char *advice)
{
	dprintf(t->fd, "%s\033[?7l%s%sPassword: \033[?7h", t->prompted ? CLEAR_LINE : "", advice, *advice ? ". " : "");
	t->prompted = true;
}

static bool is(const struct terminal *t, int control, unsigned char c)
{
	return c == t->saved.c_cc[control] && c != _POSIX_VDISABLE;
}

static bool readable(int fd, int limit_ms)
{
	struct pollfd p = {.fd = fd, .events = POLLIN};
	int64_t deadline = now_ms() + limit_ms;
	int ready;

	while ((ready = poll(&p, 1, limit_ms)) < 0 && errno == EINTR && (limit_ms = (int)(deadline - now_ms())) > 0)
		;
	return ready > 0;
}

/* Reads one byte, so that what follows the line stays for the next reader. */
static enum key read_key(struct terminal *t)
{
	if (readable(t->signals, 0))
		return KEY_END;
	unsigned char c;
	ssize_t size = read(t->fd, &c, 1);

	if (size < 0 && errno == EINTR)
		return KEY_TYPING;
	if (size <= 0)
		return KEY_END;
	if (c == '\n' || c == '\r')
		return KEY_ENTER;
	if (is(t, VINTR, c) || is(t, VQUIT, c))
		return KEY_INTERRUPT;
	if (is(t, VEOF, c))
		return t->length == 0 ? KEY_END : KEY_ENTER;
	if (is(t, VKILL, c)) {
		t->length = 0;
	} else if (is(t, VWERASE, c)) {
		while (t->length > 0 && t->typed[t->length - 1] == ' ')
			t->length--;
		while (t->length > 0 && t->typed[t->length - 1] != ' ')
			t->length--;
	} else if (is(t, VERASE, c) || c == '\b') {
		/* A UTF-8 character goes with all its continuation bytes. */
		while (t->length > 0 && (t->typed[--t->length] & 0xc0) == 0x80)
			;
	} else if (c != '\0' && !is(t, VSUSP, c) && t->length < PAM_MAX_RESP_SIZE) {
		t->typed[t->length++] = (char)c;
	}
	return KEY_TYPING;
}

/* Returns with the helper stopped: after its last message, or at the first
 * real key. Enter alone is not one, since it starts the sensor elsewhere. */
static enum key run_sensor(struct terminal *t, struct helper *h, struct message *m)
{
	for (;;) {
		if (helper_next(h, t->events, m)) {
			if (m->kind != SAYS_PROGRESS)
				return KEY_TYPING;
			prompt(t, m->text);
			continue;
		}
		enum key key = read_key(t);
		if (t->length > 0 || key == KEY_INTERRUPT || key == KEY_END) {
			helper_stop(h);
			*m = (struct message){.kind = SAYS_NOTHING_DECIDED};
			return key;
		}
	}
}

static bool watch(int events, int fd)
{
	return epoll_ctl(events, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

/* A signal that would end the host is held until the terminal has its echo back.
 * It is noticed but never read, so the host then gets it as it was sent. */
static bool take_over(struct terminal *t)
{
	static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
	struct sigaction action;
	sigset_t held;

	sigemptyset(&held);
	for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
		if (sigaction(endings[i], nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&held, endings[i]);
	pthread_sigmask(SIG_BLOCK, &held, &t->saved_mask);
	t->signals = signalfd(-1, &held, SFD_CLOEXEC);
	t->events = epoll_create1(EPOLL_CLOEXEC);

	/* For the same reason, the keys that would send one are read as keys. */
	struct termios quiet = t->saved;
	quiet.c_lflag &= ~(tcflag_t)(ECHO | ECHONL | ICANON | ISIG);
	quiet.c_cc[VMIN] = 1;
	quiet.c_cc[VTIME] = 0;
	return watch(t->events, t->fd) && watch(t->events, t->signals) && tcsetattr(t->fd, TCSANOW, &quiet) == 0;
}

static void give_back(struct terminal *t)
{
	tcsetattr(t->fd, TCSANOW, &t->saved);
	close(t->events);
	close(t->signals);
	close(t->fd);
	pthread_sigmask(SIG_SETMASK, &t->saved_mask, nullptr);
}

int terminal_authenticate(pam_handle_t *pamh, int tty, const char *const argv[], int limit_ms)
{
	struct terminal t = {.fd = tty};
	struct helper h;
	struct message m;

	if (tcgetattr(tty, &t.saved) != 0) {
		close(tty);
		return PAM_AUTHINFO_UNAVAIL;
	}
	if (!take_over(&t)) {
		give_back(&t);
		return PAM_AUTHINFO_UNAVAIL;
	}

	helper_start(&h, argv, limit_ms);
	enum key key = run_sensor(&t, &h, &m);
	if (m.kind == SAYS_MATCH) {
		if (t.prompted)
			dprintf(tty, CLEAR_LINE);
	} else if (t.prompted || *m.text || t.length > 0 || readable(tty, 0)) {
		/* Otherwise keyprint has shown nothing, and the host's own prompt can follow. */
		if (*m.text)
			dprintf(tty, "%s%s\n", t.prompted ? CLEAR_LINE : "", m.text);
		prompt(&t, "");
		while (key == KEY_TYPING)
			key = readable(t.events, TYPING_LIMIT_MS) ? read_key(&t) : KEY_END;
		dprintf(tty, "\n");
	}

	t.typed[t.length] = '\0';
	if (key == KEY_ENTER)
		pam_set_item(pamh, PAM_AUTHTOK, t.typed);
	explicit_bzero(t.typed, sizeof t.typed);
	int result = verdict(pamh, &h, &m);
	give_back(&t);
	if (key == KEY_INTERRUPT)
		kill(0, SIGINT);
	return result;
}
