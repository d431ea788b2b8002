// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files that a context switch runs through are compiled as one, so that pmu.c can
 * have their functions inlined. The calls between them would be a sixth of our work.
 */
#include "sink/aux.c"
#include "sink/cpu.c"
#include "sink/deliver.c"
#include "sink/drain.c"
#include "sink/source.c"
#include "sink/window.c"
#include "pmu/buffer.c"
#include "pmu/pmu.c"
