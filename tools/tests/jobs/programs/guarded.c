// SPDX-License-Identifier: GPL-2.0-only
/* guarded FILE: crash if the file starts with six bytes, which are compared one by one. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char in[8] = {};

	/* If shorter input would do, AFL++ trims it, and must then grow it byte by byte. */
	if (argc < 2 || read(open(argv[1], O_RDONLY), in, sizeof(in)) < 6)
		return 1;
	if (in[0] == 'b' && in[1] == 'r' && in[2] == 'a' && in[3] == 'n' && in[4] == 'c' &&
	    in[5] == 'h')
		abort();
	return 0;
}
