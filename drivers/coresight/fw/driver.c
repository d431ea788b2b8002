// SPDX-License-Identifier: GPL-2.0-only
/*
 * Binding a driver, on whichever bus the firmware has put its device. The AMBA
 * bus starts a device's runtime PM, and the platform bus leaves that to us.
 */
#include <linux/csperf-driver.h>
#include <linux/dma-mapping.h>
#include <linux/pm_runtime.h>

#define DEFAULT_ADDRESS_BITS	40

/* Logs why a device is of no use. Returns -ENODEV. */
int csperf_refuse(struct device *dev, const char *cause)
{
	dev_err(dev, "%pfw: refused: %s\n", dev_fwnode(dev), cause);
	return -ENODEV;
}

CSPERF_EXPORT(csperf_refuse);

/* Readies a device that writes to memory. Takes the usual width if @bits cannot be one. */
int csperf_set_dma_bits(struct device *dev, unsigned int bits)
{
	if (!device_dma_supported(dev))
		return csperf_refuse(dev, "it has no _CCA to say whether it is coherent");
	if (bits < 32 || bits > 64)
		bits = DEFAULT_ADDRESS_BITS;
	if (dma_set_mask_and_coherent(dev, DMA_BIT_MASK(bits)))
		return csperf_refuse(dev, "its address lines reach no memory");
	dma_set_max_seg_size(dev, UINT_MAX);

	return 0;
}

CSPERF_EXPORT(csperf_set_dma_bits);

static struct csperf_driver *driver_of(struct device *dev)
{
	return dev->bus == &amba_bustype ?
	       container_of(dev->driver, struct csperf_driver, amba.drv) :
	       container_of(dev->driver, struct csperf_driver, platform.driver);
}

static int bind(struct device *dev, const struct resource *regs, const void *data)
{
	int ret = driver_of(dev)->probe(dev, regs, data);

	if (!ret)
		pm_runtime_put(dev);

	return ret;
}

/* Also at shutdown: an ETR must not go on writing into the next kernel's memory. */
static void stop(struct device *dev)
{
	(driver_of(dev)->remove ?: csperf_unregister)(dev_get_drvdata(dev));
}

static int on_amba_probe(struct amba_device *adev, const struct amba_id *id)
{
	const struct amba_cs_uci_id *uci = id->data;

	return bind(&adev->dev, &adev->res, uci->data);
}

static void on_amba_shutdown(struct amba_device *adev)
{
	stop(&adev->dev);
}

static void on_amba_remove(struct amba_device *adev)
{
	stop(&adev->dev);
	pm_runtime_get_noresume(&adev->dev);
}

static void end_runtime_pm(struct device *dev)
{
	pm_runtime_disable(dev);
	pm_runtime_set_suspended(dev);
	pm_runtime_put_noidle(dev);
}

static int on_platform_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	int ret;

	pm_runtime_get_noresume(dev);
	pm_runtime_set_active(dev);
	pm_runtime_enable(dev);

	ret = bind(dev, platform_get_resource(pdev, IORESOURCE_MEM, 0), device_get_match_data(dev));
	if (ret)
		end_runtime_pm(dev);

	return ret;
}

static void on_platform_shutdown(struct platform_device *pdev)
{
	stop(&pdev->dev);
}

static void on_platform_remove(struct platform_device *pdev)
{
	/* The clocks must be running for their managed release. */
	pm_runtime_get_sync(&pdev->dev);
	stop(&pdev->dev);
	end_runtime_pm(&pdev->dev);
}

void csperf_driver_init(struct csperf_driver *driver)
{
	driver->amba.drv.pm = pm_ptr(&csperf_pm_ops);
	driver->amba.probe = on_amba_probe;
	driver->amba.shutdown = on_amba_shutdown;
	driver->amba.remove = on_amba_remove;
	driver->platform.driver.pm = pm_ptr(&csperf_pm_ops);
	driver->platform.probe = on_platform_probe;
	driver->platform.shutdown = on_platform_shutdown;
	driver->platform.remove = on_platform_remove;
}

CSPERF_EXPORT(csperf_driver_init);
