// SPDX-License-Identifier: GPL-2.0-only
/* plugins ROUNDS LIBRARY...: load each in turn, at one address. The Nth makes N calls. */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (long round = strtol(argv[1], NULL, 10); round; round--) {
		for (int i = 2; i < argc; i++) {
			void *library = dlopen(argv[i], RTLD_NOW);

			if (!library)
				continue;
			((int (*)(int, char **))dlsym(library, "main"))(i - 1, NULL);
			dlclose(library);
		}
	}
	return 0;
}
