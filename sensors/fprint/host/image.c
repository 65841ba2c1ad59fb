// libfprint hands an image over only after it has searched it for minutiae and
// the finger has left, and it drops an image that has none. keyprint needs no
// minutiae, so this file takes the place of that search and sends the image at
// once. Where libfprint is linked so that it cannot, or its images have another
// layout, the image still arrives the slow way.
#include <dlfcn.h>

#include "host.h"

// FpImage as in fpi-image.h, which libfprint does not install.
struct layout {
	GObject parent;
	guint width, height;
	gdouble ppmm;
	guint flags;
	guint8 *data;
};

// What the search would have undone. The fourth flag, for a partial image, changes no pixel.
enum { UPSIDE_DOWN = 1, MIRRORED = 2, INVERTED = 4, KNOWN_FLAGS = 15 };

static GSList *expecting;

void expect_image(struct reader *r) { expecting = g_slist_prepend(expecting, r); }

static void send_image(struct reader *r, FpImage *image, guint flags)
{
	size_t width = fp_image_get_width(image), height = fp_image_get_height(image);
	double ppmm = fp_image_get_ppmm(image);
	const guchar *from = fp_image_get_data(image, nullptr);
	g_autofree guchar *packet = g_malloc(sizeof ppmm + width * height);
	memcpy(packet, &ppmm, sizeof ppmm);
	guchar *to = packet + sizeof ppmm, invert = flags & INVERTED ? 0xff : 0;
	for (size_t y = 0; y < height; y++) {
		const guchar *row = from + width * (flags & UPSIDE_DOWN ? height - 1 - y : y);
		for (size_t x = 0; x < width; x++)
			*to++ = row[flags & MIRRORED ? width - 1 - x : x] ^ invert;
	}
	tell(IMAGE, r->index, width, packet, to - packet);
	r->answered = TRUE;
}

// deliver_image ends a capture. The image is nullptr if it failed.
void deliver_image(struct reader *r, FpImage *image)
{
	expecting = g_slist_remove(expecting, r);
	if (image && !r->answered)
		send_image(r, image, 0);
}

static gboolean has_layout(FpImage *image)
{
	const struct layout *l = (const void *)image;
	GTypeQuery type;
	g_type_query(FP_TYPE_IMAGE, &type);
	return type.instance_size >= sizeof *l && l->width == fp_image_get_width(image) && l->height == fp_image_get_height(image) &&
	       l->ppmm == fp_image_get_ppmm(image) && l->data == fp_image_get_data(image, nullptr) && l->flags <= KNOWN_FLAGS;
}

// libfprint passes the device as the context.
void fp_image_detect_minutiae(FpImage *image, GCancellable *cancellable, GAsyncReadyCallback callback, void *context)
{
	for (GSList *item = expecting; item; item = item->next) {
		struct reader *r = item->data;
		if (r->device != context || r->answered || !has_layout(image))
			continue;
		send_image(r, image, ((const struct layout *)image)->flags);
		g_autoptr(GTask) task = g_task_new(image, cancellable, callback, context);
		g_task_set_source_tag(task, &expecting);
		g_task_return_boolean(task, TRUE);
		return;
	}
	__typeof__(fp_image_detect_minutiae) *search = dlsym(RTLD_NEXT, __func__);
	search(image, cancellable, callback, context);
}

gboolean fp_image_detect_minutiae_finish(FpImage *image, GAsyncResult *result, GError **error)
{
	if (g_async_result_is_tagged(result, &expecting))
		return g_task_propagate_boolean(G_TASK(result), error);
	__typeof__(fp_image_detect_minutiae_finish) *finish = dlsym(RTLD_NEXT, __func__);
	return finish(image, result, error);
}
