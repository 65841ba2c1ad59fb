/* pam_keyprint.so is C because Go's runtime hangs in a host that forks. It only
 * starts the Go helper, shows its messages and turns its verdict into PAM's. */
#ifndef KEYPRINT_H
#define KEYPRINT_H

#include <security/pam_modules.h>
#include <stdint.h>
#include <sys/types.h>

/* The first byte of each packet from the helper; pam/helper has the same list.
 * The rest is one line of printable text, which may be empty. */
enum {
	SAYS_PROGRESS = 'P',
	SAYS_PASSWORD = 'K', /* comes just before a match, and is never shown */
	SAYS_MATCH = 'Y',
	SAYS_NO_MATCH = 'N',
	SAYS_NOTHING_DECIDED = 'U',
};

struct message {
	char kind;
	char text[1024];
};

struct helper {
	pid_t pid;
	int fd; /* -1 once it is stopped */
	int64_t deadline;
	char password[PAM_MAX_RESP_SIZE + 1];
};

/* Milliseconds on a clock that nobody can set. */
int64_t now_ms();

/* Starts argv[0] and gives it that long. If it cannot start, helper_next says so. */
void helper_start(struct helper *h, const char *const argv[], int limit_ms);

/* Waits for the helper's next message. Any but SAYS_PROGRESS is the last, and
 * stops it. Returns false, with no message, if other_fd is readable first. */
bool helper_next(struct helper *h, int other_fd, struct message *m);

void helper_stop(struct helper *h);

/* The PAM result for a last message. It is never PAM_IGNORE, which some stacks
 * would take for success. After a match, a stored password becomes PAM_AUTHTOK. */
int verdict(pam_handle_t *pamh, struct helper *h, const struct message *m);

/* Returns the terminal that the host is reading in the foreground, or -1. */
int terminal_open();

/* Runs the helper until the user types, and closes tty. A typed password becomes PAM_AUTHTOK. */
int terminal_authenticate(pam_handle_t *pamh, int tty, const char *const argv[], int limit_ms);

#endif
