/* SPDX-License-Identifier: GPL-2.0-only */
/* What goes into the file of statistics, if there is one. */
#ifndef CSMODEL_STATS_H
#define CSMODEL_STATS_H

#include <qemu-plugin.h>

void stats_install(qemu_plugin_id_t id);
void stats_watch(struct qemu_plugin_tb *tb);

#endif
