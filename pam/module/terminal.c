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
#include <termios.h>
#include <unistd.h>

/* As long as sudo waits by default. */
#define TYPING_LIMIT_MS (5 * 60 * 1000)

#define CLEAR_LINE "\r\033[K"

struct terminal {
	int fd;
	struct termios saved;
	bool prompted;
	size_t length;
	char typed[PAM_MAX_RESP_SIZE + 1];
};

enum key { KEY_TYPING, KEY_ENTER, KEY_INTERRUPT, KEY_END };

int terminal_open(void)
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

/* Reads one byte, so that what follows the line stays for the next reader. */
static enum key read_key(struct terminal *t)
{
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

static bool readable(int fd, int limit_ms)
{
	struct pollfd p = {.fd = fd, .events = POLLIN};
	int ready;

	while ((ready = poll(&p, 1, limit_ms)) < 0 && errno == EINTR)
		;
	return ready > 0;
}

/* Returns with the helper stopped: after its last message, or at the first
 * real key. Enter alone is not one, since it starts the sensor elsewhere. */
static enum key run_sensor(struct terminal *t, struct helper *h, struct message *m)
{
	for (;;) {
		if (helper_next(h, t->fd, m)) {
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

int terminal_authenticate(pam_handle_t *pamh, int tty, const char *const argv[], int limit_ms)
{
	struct terminal t = {.fd = tty};
	struct helper h;
	struct message m;

	if (tcgetattr(tty, &t.saved) != 0) {
		close(tty);
		return PAM_AUTHINFO_UNAVAIL;
	}
	/* Signal keys are handled here, so that the terminal is restored first. */
	struct termios quiet = t.saved;
	quiet.c_lflag &= ~(tcflag_t)(ECHO | ECHONL | ICANON | ISIG);
	quiet.c_cc[VMIN] = 1;
	quiet.c_cc[VTIME] = 0;
	if (tcsetattr(tty, TCSANOW, &quiet) != 0) {
		close(tty);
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
			key = readable(tty, TYPING_LIMIT_MS) ? read_key(&t) : KEY_END;
		dprintf(tty, "\n");
	}
	tcsetattr(tty, TCSANOW, &t.saved);
	close(tty);

	t.typed[t.length] = '\0';
	if (key == KEY_ENTER)
		pam_set_item(pamh, PAM_AUTHTOK, t.typed);
	explicit_bzero(t.typed, sizeof t.typed);
	if (key == KEY_INTERRUPT)
		kill(0, SIGINT);
	return verdict(pamh, &h, &m);
}
