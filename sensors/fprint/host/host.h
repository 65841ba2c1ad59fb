// keyprint-reader runs libfprint for the Go package sensors/fprint, so that a
// driver that stalls or crashes takes nothing else with it. It passes images
// and verdicts on, and knows nothing of users, records or keys.
#pragma once

#include <fprint.h>
#include <stdint.h>

// Every packet on standard input and output starts with this. wire.go has the same lists.
struct header {
	uint32_t kind, reader, value, length;
};

enum order {
	OPEN = 'O',
	CAPTURE = 'I',
	ENROL = 'E',
	IDENTIFY = 'M', // prints, each after its length
	DELETE = 'D',   // the same, with one print
	CLOSE = 'C',    // which first cancels the running order
};

// An order ends with DONE or FAULT, and CLOSE with CLOSED.
enum event {
	FOUND = 'r',   // value: flags, and stages << 8; driver, ID and name between NULs
	IGNORED = 'p', // why libfprint passed a device over
	LISTED = 'l',
	IMAGE = 'i',   // value: width; pixels per millimetre as a double, and grey levels
	STAGE = 's',   // value: how many have passed
	RETRY = 't',   // value: an FpDeviceRetry
	VERDICT = 'v', // value: which print, from 1, or 0 for none
	DONE = 'd',    // the print, after ENROL
	FAULT = 'f',   // value: an FpDeviceError, or NOT_LIBFPRINTS; the message
	CLOSED = 'c',
};

enum flag { IMAGES = 1, SWIPE = 2, IDENTIFIES = 4 };
enum { NOT_LIBFPRINTS = 0xffff };

struct reader {
	uint32_t index;
	FpDevice *device;
	GCancellable *running; // nullptr between orders
	GPtrArray *prints;     // those of the running order
	gboolean answered;     // the running order has sent its image, verdict or retry
	gboolean closing;
};

// main.c
void tell(enum event kind, uint32_t reader, uint32_t value, const void *data, size_t length);

// orders.c
void obey(struct reader *r, enum order order, const guchar *data, size_t length);

// image.c
void expect_image(struct reader *r);
void deliver_image(struct reader *r, FpImage *image);
