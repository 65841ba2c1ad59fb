/* Stands in for the helper, and says what it inherited beyond its socket. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main()
{
	int variables = 0, descriptors = 0, settings = 0;
	struct sigaction action;
	sigset_t blocked;

	while (environ[variables] != nullptr)
		variables++;
	sigprocmask(SIG_BLOCK, nullptr, &blocked);
	for (int i = 1; i < 32; i++) {
		descriptors += i > 3 && fcntl(i, F_GETFD) >= 0;
		settings += sigismember(&blocked, i) + (sigaction(i, nullptr, &action) == 0 && action.sa_handler != SIG_DFL);
	}
	dprintf(3, "Uinherited %d variables, %d descriptors and %d signal settings", variables, descriptors, settings);
	return 0;
}
