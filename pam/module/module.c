/* The module's entry points, arguments and modes. docs/pam.md describes them. */
#include "keyprint.h"

#include <pwd.h>
#include <security/pam_ext.h>
#include <security/pam_modutil.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <syslog.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

constexpr int DEFAULT_SECONDS = 5;
constexpr int MAX_SECONDS = 60;
/* The helper gives up on a hung daemon within this much of the timeout. */
constexpr int GRACE_SECONDS = 5;

/* KDE takes any result within 50 ms, even success, for a stack that is unavailable. */
constexpr int KDE_HOLD_MS = 60;

/* No argument selects MODE_PASSWD, which is for the password stack. */
enum mode { MODE_AUTO, MODE_PROMPT, MODE_NOW, MODE_TERMINAL, MODE_RESET, MODE_PASSWD };
static const char *const mode_names[] = {"auto", "prompt", "now", "terminal", "reset", "passwd"};

/* What MODE_AUTO means. Every other service gets a prompt. */
static const struct {
	const char *service;
	enum mode mode;
} usual_modes[] = {
	{"sudo", MODE_TERMINAL}, {"sudo-i", MODE_TERMINAL}, {"su", MODE_TERMINAL}, {"su-l", MODE_TERMINAL},
	{"doas", MODE_TERMINAL}, {"login", MODE_TERMINAL},
	/* These run beside the password's stack, and polkit's dialogs send no empty reply. */
	{"gdm-fingerprint", MODE_NOW}, {"kde-fingerprint", MODE_NOW}, {"kde-face", MODE_NOW}, {"polkit-1", MODE_NOW},
};

struct options {
	enum mode mode;
	long seconds;
	bool verbose, keyring;
	const char *helper, *bus, *owner;
};

static bool option(const char *arg, const char *prefix, const char **value)
{
	if (strncmp(arg, prefix, strlen(prefix)) != 0)
		return false;
	*value = arg + strlen(prefix);
	return true;
}

static bool parse(struct options *o, const char *arg)
{
	const char *value;
	char *end;

	if (option(arg, "mode=", &value)) {
		for (o->mode = 0; o->mode < MODE_PASSWD; o->mode++)
			if (strcasecmp(value, mode_names[o->mode]) == 0)
				return true;
		return false;
	}
	if (option(arg, "timeout=", &value)) {
		o->seconds = strtol(value, &end, 10);
		return *end == '\0' && o->seconds >= 1 && o->seconds <= MAX_SECONDS;
	}
	if (strcmp(arg, "verbose") == 0)
		return o->verbose = true;
	if (strcmp(arg, "keyring") == 0)
		return o->keyring = true;
	if (option(arg, "helper=", &o->helper))
		return o->helper[0] == '/';
	return option(arg, "bus=", &o->bus) || option(arg, "owner=", &o->owner);
}

static const char *item(pam_handle_t *pamh, int type)
{
	const void *value = nullptr;
	return pam_get_item(pamh, type, &value) == PAM_SUCCESS && value != nullptr ? value : "";
}

/* Returns whether the user gave an empty reply, which asks for the sensor. The
 * prompt is libpam's own, because sudo and scripts recognise it. */
static bool wants_sensor(pam_handle_t *pamh)
{
	const char *password = nullptr;

	if (pam_get_authtok(pamh, PAM_AUTHTOK, &password, nullptr) != PAM_SUCCESS || *password != '\0')
		return false;
	/* So that the next module asks again if the sensor fails. */
	return pam_set_item(pamh, PAM_AUTHTOK, nullptr) == PAM_SUCCESS;
}

/* Messages are not errors unless asked for, because GDM counts each error as a failure. */
static int converse(pam_handle_t *pamh, struct helper *h, bool silent, bool verbose)
{
	struct message m;

	do {
		helper_next(h, -1, &m);
		bool error = verbose && m.kind != SAYS_PROGRESS;
		if (!silent && *m.text)
			pam_prompt(pamh, error ? PAM_ERROR_MSG : PAM_TEXT_INFO, nullptr, "%s", m.text);
	} while (m.kind == SAYS_PROGRESS);
	return verdict(pamh, h, &m);
}

static enum mode usual_mode(const char *service)
{
	for (size_t i = 0; i < sizeof usual_modes / sizeof *usual_modes; i++)
		if (strcmp(service, usual_modes[i].service) == 0)
			return usual_modes[i].mode;
	return MODE_PROMPT;
}

static int run(pam_handle_t *pamh, int flags, int argc, const char **argv, bool changing_password)
{
	struct options o = {.helper = HELPER_PATH, .bus = "", .owner = "0"};
	const char *user = nullptr;
	struct helper h;
	char seconds[24];

	for (int i = 0; i < argc; i++) {
		if (!parse(&o, argv[i])) {
			pam_syslog(pamh, LOG_ERR, "bad argument: %s", argv[i]);
			return PAM_AUTHINFO_UNAVAIL;
		}
	}
	if (pam_get_user(pamh, &user, nullptr) != PAM_SUCCESS || user == nullptr || *user == '\0')
		return PAM_AUTHINFO_UNAVAIL;
	if (changing_password)
		o.mode = MODE_PASSWD;
	if (o.mode == MODE_AUTO)
		o.mode = usual_mode(item(pamh, PAM_SERVICE));

	const char *password = item(pamh, PAM_AUTHTOK);
	bool passes_password_on = o.mode == MODE_RESET || o.mode == MODE_PASSWD;
	int tty = -1;
	if (o.mode == MODE_TERMINAL && (*password != '\0' || (tty = terminal_open()) < 0))
		o.mode = MODE_PROMPT;
	if (o.mode == MODE_PROMPT && !wants_sensor(pamh))
		return PAM_AUTHINFO_UNAVAIL;
	if (passes_password_on && *password == '\0')
		return PAM_AUTHINFO_UNAVAIL;

	if (o.seconds == 0)
		o.seconds = o.mode == MODE_TERMINAL ? MAX_SECONDS : DEFAULT_SECONDS;
	snprintf(seconds, sizeof seconds, "%lds", o.seconds);
	int limit_ms = (int)(o.seconds + GRACE_SECONDS) * 1000;
	const struct passwd *account = pam_modutil_getpwnam(pamh, user);
	const char *const command[] = {
		o.helper,
		"-bus", o.bus,
		"-owner", o.owner,
		"-user", user,
		"-home", account != nullptr ? account->pw_dir : "",
		o.keyring ? "-keyring=true" : "-keyring=false",
		"-service", item(pamh, PAM_SERVICE),
		"-rhost", item(pamh, PAM_RHOST),
		"-tty", item(pamh, PAM_TTY),
		"-timeout", seconds,
		o.verbose ? "-verbose=true" : "-verbose=false",
		"-mode", mode_names[o.mode],
		nullptr,
	};
	if (o.mode == MODE_TERMINAL)
		return terminal_authenticate(pamh, tty, command, limit_ms);

	helper_start(&h, command, limit_ms);
	if (!passes_password_on)
		return converse(pamh, &h, flags & PAM_SILENT, o.verbose);
	if (h.fd >= 0 && send(h.fd, password, strlen(password), MSG_NOSIGNAL | MSG_DONTWAIT) > 0)
		converse(pamh, &h, true, false);
	helper_stop(&h);
	return PAM_AUTHINFO_UNAVAIL;
}

EXPORT int pam_sm_authenticate(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	int64_t earliest = now_ms() + KDE_HOLD_MS;
	int result = run(pamh, flags, argc, argv, false);

	if (strncmp(item(pamh, PAM_SERVICE), "kde-", 4) == 0)
		while (now_ms() <= earliest)
			usleep(1000);
	return result;
}

/* Keeps a stored password current. It has no say in whether the change succeeds. */
EXPORT int pam_sm_chauthtok(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
	if (flags & PAM_UPDATE_AUTHTOK)
		run(pamh, flags, argc, argv, true);
	return PAM_IGNORE;
}

EXPORT int pam_sm_setcred(pam_handle_t *, int, int, const char **)
{
	return PAM_SUCCESS;
}
