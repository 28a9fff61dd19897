/* Runs the image on standard input under Linux, and writes it back. */

#include <stdint.h>

enum { SYSTEM_READ = 63, SYSTEM_WRITE = 64, SYSTEM_EXIT = 93 };

static _Alignas(64) char image[1 << 25], spare[1 << 25];

void runImage(int64_t *image, char *spare);
int64_t callSystem(int64_t first, const void *second, int64_t third,
                   int64_t number);
__asm__("callSystem: mov x8, x3; svc 0; ret");

void start(void) {
  int64_t size = 0;
  for (int64_t got = 1; got > 0; size += got)
    got =
        callSystem(0, image + size, (int64_t)sizeof(image) - size, SYSTEM_READ);
  runImage((int64_t *)image, spare);
  for (int64_t put = 0, last = 1; put < size && last > 0; put += last)
    last = callSystem(1, image + put, size - put, SYSTEM_WRITE);
  callSystem(0, image, 0, SYSTEM_EXIT);
}
