#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "host.h"

enum { MAX_READERS = 8, MAX_ORDER = 1 << 20 };

static struct reader readers[MAX_READERS];
static uint32_t count;
static int output;

// The kernel lets go of every device when the process ends, so leaving is always safe.
static void transfer(gboolean writing, void *data, size_t length)
{
	while (length > 0) {
		ssize_t n = writing ? write(output, data, length) : read(STDIN_FILENO, data, length);
		if (n < 0 && errno == EINTR)
			continue;
		if (n <= 0)
			_exit(0);
		data = (char *)data + n;
		length -= n;
	}
}

void tell(enum event kind, uint32_t reader, uint32_t value, const void *data, size_t length)
{
	struct header h = {kind, reader, value, length};
	transfer(TRUE, &h, sizeof h);
	transfer(TRUE, (void *)data, length);
}

static gboolean on_order(int, GIOCondition, void *)
{
	struct header h;
	transfer(FALSE, &h, sizeof h);
	if (h.reader >= count || h.length > MAX_ORDER)
		_exit(2);
	g_autofree guchar *data = g_malloc(h.length);
	transfer(FALSE, data, h.length);
	obey(&readers[h.reader], h.kind, data, h.length);
	return G_SOURCE_CONTINUE;
}

// libfprint says only in its log that a driver's probe failed, as it does on a reader that fprintd holds.
static void on_message(const char *, GLogLevelFlags, const char *text, void *)
{
	const char *cause = strstr(text, ": ");
	if (cause && g_str_has_prefix(text, "Ignoring device"))
		tell(IGNORED, 0, 0, cause + 2, strlen(cause + 2));
}

// A driver that waits for a finger may never notice by itself. libfprint then reports the removal.
static void on_removed(FpDevice *, struct reader *r) { g_cancellable_cancel(r->running); }

static void announce(FpDevice *device)
{
	uint32_t value = fp_device_get_nr_enroll_stages(device) << 8;
	value |= fp_device_has_feature(device, FP_DEVICE_FEATURE_CAPTURE) ? IMAGES : 0;
	value |= fp_device_has_feature(device, FP_DEVICE_FEATURE_IDENTIFY) ? IDENTIFIES : 0;
	value |= fp_device_get_scan_type(device) == FP_SCAN_TYPE_SWIPE ? SWIPE : 0;
	g_autoptr(GString) names = g_string_new(nullptr);
	g_string_printf(names, "%s%c%s%c%s", fp_device_get_driver(device), 0, fp_device_get_device_id(device), 0, fp_device_get_name(device));
	readers[count] = (struct reader){.index = count, .device = g_object_ref(device)};
	g_signal_connect(device, "removed", G_CALLBACK(on_removed), &readers[count]);
	tell(FOUND, count++, value, names->str, names->len);
}

int main()
{
	if (isatty(STDIN_FILENO)) {
		fputs("keyprint-reader is run by keyprintd\n", stderr);
		return 2;
	}
	// No core dump may hold a print, and what a driver prints must not pass for a packet.
	output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	if (prctl(PR_SET_DUMPABLE, 0) != 0 || output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return 2;
	// Drivers free their images without erasing them. glibc then overwrites all but mapped blocks.
	mallopt(M_PERTURB, 0x5a);
	mallopt(M_MMAP_MAX, 0);

	g_log_set_handler("libfprint-context", G_LOG_LEVEL_MESSAGE, on_message, nullptr);
	GPtrArray *devices = fp_context_get_devices(fp_context_new());
	for (guint i = 0; i < devices->len && count < MAX_READERS; i++)
		announce(devices->pdata[i]);
	tell(LISTED, 0, 0, nullptr, 0);

	g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP | G_IO_ERR, on_order, nullptr);
	for (;;)
		g_main_context_iteration(nullptr, TRUE);
}
