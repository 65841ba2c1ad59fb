/* A module that asks for a new password, as pam_unix does, and stores it nowhere. */
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <stddef.h>

int pam_sm_chauthtok(pam_handle_t *pamh, int flags, int, const char **)
{
	const char *password;

	return flags & PAM_UPDATE_AUTHTOK ? pam_get_authtok(pamh, PAM_AUTHTOK, &password, nullptr) : PAM_SUCCESS;
}
