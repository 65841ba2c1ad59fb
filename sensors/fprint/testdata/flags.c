// Preloaded, this marks the virtual reader's images as real drivers mark theirs.
#include <dlfcn.h>
#include <stdlib.h>

struct image {
	void *object[3];
	unsigned width, height;
	double ppmm;
	unsigned flags;
};

struct image *fp_image_new(int width, int height)
{
	__typeof__(fp_image_new) *real = dlsym(RTLD_NEXT, __func__);
	struct image *image = real(width, height);
	image->ppmm = 20;
	image->flags = atoi(getenv("FLAGS"));
	return image;
}
