#include "host.h"

#define CALLBACK(name) static void name([[maybe_unused]] GObject *source, GAsyncResult *result, void *context)

CALLBACK(on_closed)
{
	struct reader *r = context;
	tell(CLOSED, r->index, fp_device_close_finish(r->device, result, nullptr), nullptr, 0);
}

static void close_reader(struct reader *r)
{
	r->closing = FALSE;
	if (fp_device_is_open(r->device))
		fp_device_close(r->device, nullptr, on_closed, r);
	else
		tell(CLOSED, r->index, FALSE, nullptr, 0);
}

static void answer(struct reader *r, enum event kind, uint32_t value)
{
	if (!r->answered)
		tell(kind, r->index, value, nullptr, 0);
	r->answered = TRUE;
}

// finish ends the running order, and frees the error.
static void finish(struct reader *r, GError *error, const void *data, size_t length)
{
	if (error && error->domain == FP_DEVICE_RETRY) {
		answer(r, RETRY, error->code);
		g_clear_error(&error);
	}
	if (error)
		tell(FAULT, r->index, error->domain == FP_DEVICE_ERROR ? error->code : NOT_LIBFPRINTS, error->message, strlen(error->message));
	else
		tell(DONE, r->index, 0, data, length);
	g_clear_error(&error);
	g_clear_object(&r->running);
	g_clear_pointer(&r->prints, g_ptr_array_unref);
	if (r->closing)
		close_reader(r);
}

CALLBACK(on_opened)
{
	GError *error = nullptr;
	fp_device_open_finish(FP_DEVICE(source), result, &error);
	finish(context, error, nullptr, 0);
}

CALLBACK(on_captured)
{
	GError *error = nullptr;
	g_autoptr(FpImage) image = fp_device_capture_finish(FP_DEVICE(source), result, &error);
	deliver_image(context, image);
	finish(context, error, nullptr, 0);
}

static void on_stage(FpDevice *, int passed, FpPrint *, void *context, GError *error)
{
	struct reader *r = context;
	tell(error ? RETRY : STAGE, r->index, error ? error->code : passed, nullptr, 0);
}

CALLBACK(on_enrolled)
{
	GError *error = nullptr;
	g_autofree guchar *data = nullptr;
	gsize length = 0;
	g_autoptr(FpPrint) print = fp_device_enroll_finish(FP_DEVICE(source), result, &error);
	if (print)
		fp_print_serialize(print, &data, &length, &error);
	finish(context, error, data, length);
}

// on_verdict runs as soon as the chip has decided, with the finger still on it.
static void on_verdict(FpDevice *, FpPrint *match, FpPrint *, void *context, GError *error)
{
	struct reader *r = context;
	guint i = 0;
	if (!error)
		answer(r, VERDICT, match && g_ptr_array_find(r->prints, match, &i) ? i + 1 : 0);
	else if (error->domain == FP_DEVICE_RETRY)
		answer(r, RETRY, error->code);
}

CALLBACK(on_identified)
{
	GError *error = nullptr;
	fp_device_identify_finish(FP_DEVICE(source), result, nullptr, nullptr, &error);
	finish(context, error, nullptr, 0);
}

CALLBACK(on_verified)
{
	GError *error = nullptr;
	fp_device_verify_finish(FP_DEVICE(source), result, nullptr, nullptr, &error);
	finish(context, error, nullptr, 0);
}

CALLBACK(on_deleted)
{
	GError *error = nullptr;
	fp_device_delete_print_finish(FP_DEVICE(source), result, &error);
	finish(context, error, nullptr, 0);
}

// read_prints succeeds only if there is at least one, and all are this reader's.
static gboolean read_prints(struct reader *r, const guchar *data, size_t length)
{
	r->prints = g_ptr_array_new_with_free_func(g_object_unref);
	for (uint32_t size; length >= sizeof size; data += size, length -= size) {
		memcpy(&size, data, sizeof size);
		data += sizeof size;
		length -= sizeof size;
		FpPrint *print = size > 3 && size <= length ? fp_print_deserialize(data, size, nullptr) : nullptr;
		if (!print)
			return FALSE;
		g_ptr_array_add(r->prints, print);
		if (!fp_print_compatible(print, r->device))
			return FALSE;
	}
	return r->prints->len > 0;
}

// Some chips store the user name. This one tells nothing, and marks the print as ours.
static FpPrint *blank_print(FpDevice *device)
{
	FpPrint *print = fp_print_new(device);
	fp_print_set_username(print, "keyprint");
	return print;
}

void obey(struct reader *r, enum order order, const guchar *data, size_t length)
{
	if (order == CLOSE) {
		r->closing = TRUE;
		if (r->running)
			g_cancellable_cancel(r->running);
		else
			close_reader(r);
		return;
	}
	g_assert(!r->running);
	r->running = g_cancellable_new();
	r->answered = FALSE;
	if ((order == IDENTIFY || order == DELETE) && !read_prints(r, data, length)) {
		finish(r, g_error_new_literal(FP_DEVICE_ERROR, FP_DEVICE_ERROR_DATA_INVALID, "not a print of this reader"), nullptr, 0);
		return;
	}
	switch (order) {
	case OPEN:
		fp_device_open(r->device, r->running, on_opened, r);
		break;
	case CAPTURE:
		expect_image(r);
		fp_device_capture(r->device, TRUE, r->running, on_captured, r);
		break;
	case ENROL:
		fp_device_enroll(r->device, blank_print(r->device), r->running, on_stage, r, nullptr, on_enrolled, r);
		break;
	case IDENTIFY:
		if (fp_device_has_feature(r->device, FP_DEVICE_FEATURE_IDENTIFY))
			fp_device_identify(r->device, r->prints, r->running, on_verdict, r, nullptr, on_identified, r);
		else
			fp_device_verify(r->device, r->prints->pdata[0], r->running, on_verdict, r, nullptr, on_verified, r);
		break;
	case DELETE:
		fp_device_delete_print(r->device, r->prints->pdata[0], r->running, on_deleted, r);
		break;
	default:
		g_assert_not_reached();
	}
}
