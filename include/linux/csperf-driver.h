/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One driver on two buses. A device tree puts a device with registers on the
 * AMBA bus. Any other, and all that ACPI describes, is a platform device.
 */
#ifndef _LINUX_CSPERF_DRIVER_H
#define _LINUX_CSPERF_DRIVER_H

#include <linux/amba/bus.h>
#include <linux/csperf-mgmt.h>
#include <linux/mod_devicetable.h>
#include <linux/platform_device.h>
#include <linux/property.h>

/**
 * struct csperf_driver - a driver for trace devices
 * @probe: called with the device powered, its registers or NULL, and the data of its ID
 * @remove: optional, in place of csperf_unregister(); is called at shutdown too
 * @amba: needs only its name and IDs
 * @platform: likewise
 */
struct csperf_driver {
	int (*probe)(struct device *dev, const struct resource *regs, const void *data);
	void (*remove)(struct csperf_hw *hw);
	struct amba_driver amba;
	struct platform_driver platform;
};

/* The bus takes the data of a CoreSight ID for an amba_cs_uci_id. */
#define CSPERF_AMBA_ID(pid, id_data) {					\
	.id = (pid),							\
	.mask = CS_PID_MASK,						\
	.data = &(struct amba_cs_uci_id) { .data = (void *)(id_data) },	\
}

void csperf_driver_init(struct csperf_driver *driver);
int csperf_refuse(struct device *dev, const char *cause);
int csperf_set_dma_bits(struct device *dev, unsigned int bits);

static inline int csperf_need_regs(struct device *dev, const struct resource *regs)
{
	return regs ? 0 : csperf_refuse(dev, "it has no registers");
}

static inline int csperf_driver_register(struct csperf_driver *driver)
{
	int ret;

	csperf_driver_init(driver);
	ret = amba_driver_register(&driver->amba);
	if (ret)
		return ret;

	ret = platform_driver_register(&driver->platform);
	if (ret)
		amba_driver_unregister(&driver->amba);

	return ret;
}

static inline void csperf_driver_unregister(struct csperf_driver *driver)
{
	platform_driver_unregister(&driver->platform);
	amba_driver_unregister(&driver->amba);
}

#define module_csperf_driver(driver) \
	module_driver(driver, csperf_driver_register, csperf_driver_unregister)

#endif /* _LINUX_CSPERF_DRIVER_H */
