// SPDX-License-Identifier: GPL-2.0-only
/*
 * csperf-catu: the CoreSight Address Translation Unit, which stands between
 * an ETR and memory.
 *
 * It makes a scattered window look contiguous to the ETR, and lets any other
 * pass through. It may cache its tables, so they change only while it is off.
 */
#include <linux/csperf-driver.h>
#include <linux/dma-mapping.h>

#define CATU_CONTROL		0x000
#define CATU_CONTROL_ENABLE	BIT(0)
#define CATU_MODE		0x004
#define CATU_MODE_TRANSLATE	BIT(0)
#define CATU_AXICTRL		0x008
#define CATU_AXICTRL_NONSECURE	BIT(1)
#define CATU_AXICTRL_CACHED	(0x7 << 4)
#define CATU_IRQEN		0x00c
#define CATU_SLADDRLO		0x020
#define CATU_SLADDRHI		0x024
#define CATU_INADDRLO		0x028
#define CATU_INADDRHI		0x02c
#define CATU_STATUS		0x100
#define CATU_STATUS_READY	BIT(8)
#define CATU_DEVID_AW		GENMASK(6, 0)

/* Where the ETR is told that a scattered window is. Any multiple of a table's span would do. */
#define INPUT_ADDRESS		SZ_1M

#define TABLE_PAGES		256
#define NR_TABLES		(CSPERF_SCATTER_MAX / CSPERF_SCATTER_UNIT / TABLE_PAGES)
#define ENTRY(addr)		cpu_to_le64((addr) | BIT(0))

struct catu_table {
	__le64 pages[TABLE_PAGES];
	__le64 unused[254];
	__le64 previous;
	__le64 next;
};

static_assert(sizeof(struct catu_table) == SZ_4K);

/**
 * struct catu - an address translator
 * @hw: what the core knows
 * @tables: enough of them for the longest window, linked once and for all
 * @tables_addr: their bus address
 * @mode: what its register holds
 * @passing: it is enabled, and does not translate
 */
struct catu {
	struct csperf_hw hw;
	struct catu_table *tables;
	dma_addr_t tables_addr;
	u32 mode;
	bool passing;
};

static struct catu *to_catu(struct csperf_hw *hw)
{
	return container_of(hw, struct catu, hw);
}

static int catu_disable(struct csperf_hw *hw, u32 *status)
{
	to_catu(hw)->passing = false;
	csperf_write(hw, CATU_CONTROL, 0);

	return csperf_wait(hw, CATU_STATUS, CATU_STATUS_READY, CATU_STATUS_READY, status);
}

static int catu_open(struct csperf_hw *hw, bool as_sink)
{
	struct catu *catu = to_catu(hw);
	int ret = csperf_claim(hw);
	u32 status;

	if (ret)
		return ret;
	if (catu_disable(hw, &status)) {
		csperf_release(hw);
		return -EIO;
	}

	csperf_write(hw, CATU_AXICTRL, CATU_AXICTRL_NONSECURE | CATU_AXICTRL_CACHED);
	csperf_write(hw, CATU_IRQEN, 0);
	csperf_write(hw, CATU_SLADDRLO, lower_32_bits(catu->tables_addr));
	csperf_write(hw, CATU_SLADDRHI, upper_32_bits(catu->tables_addr));
	csperf_write(hw, CATU_INADDRLO, INPUT_ADDRESS);
	csperf_write(hw, CATU_INADDRHI, 0);
	catu->mode = U32_MAX;

	return 0;
}

static void catu_close(struct csperf_hw *hw)
{
	u32 status;

	if (catu_disable(hw, &status))
		csperf_complain(hw, "does not stop");
	csperf_release(hw);
}

/* Returns the bits that are set in any of the addresses. */
static dma_addr_t fill_tables(struct catu *catu, const struct csperf_window *window)
{
	dma_addr_t all = 0;

	for (unsigned int i = 0; i < window->size / CSPERF_SCATTER_UNIT; i++) {
		dma_addr_t addr = csperf_window_addr(window, i * CSPERF_SCATTER_UNIT);

		catu->tables[i / TABLE_PAGES].pages[i % TABLE_PAGES] = ENTRY(addr);
		all |= addr;
	}

	return all;
}

static int catu_map(struct csperf_hw *hw, const struct csperf_window *scattered, dma_addr_t *addr)
{
	struct catu *catu = to_catu(hw);
	u32 status;

	if (!scattered && catu->passing)
		return 0;
	if (catu_disable(hw, &status))
		return csperf_fault(hw, "does not become ready: STATUS %#x", status);

	if (scattered) {
		if (fill_tables(catu, scattered) & ~dma_get_mask(hw->dev))
			return csperf_fault(hw, "has fewer address lines than its ETR");
		*addr = INPUT_ADDRESS;
	}
	csperf_update(hw, CATU_MODE, &catu->mode, scattered ? CATU_MODE_TRANSLATE : 0);
	catu->passing = !scattered;

	/* Not relaxed: the tables come first. */
	writel(CATU_CONTROL_ENABLE, hw->base + CATU_CONTROL);

	return 0;
}

static const struct csperf_ops catu_ops = {
	.owner = THIS_MODULE,
	.open = catu_open,
	.close = catu_close,
};

static const struct csperf_catu_ops catu_map_ops = {
	.map = catu_map,
};

static const struct csperf_desc catu_desc = {
	.kind = CSPERF_CATU,
	.ops = &catu_ops,
	.catu = &catu_map_ops,
};

static int make_tables(struct catu *catu)
{
	struct device *dev = catu->hw.dev;
	int ret;

	ret = csperf_set_dma_bits(dev, FIELD_GET(CATU_DEVID_AW, csperf_read(&catu->hw, CS_DEVID)));
	if (ret)
		return ret;

	catu->tables = dmam_alloc_coherent(dev, NR_TABLES * sizeof(*catu->tables),
					   &catu->tables_addr, GFP_KERNEL);
	if (!catu->tables)
		return -ENOMEM;
	for (unsigned int i = 1; i < NR_TABLES; i++) {
		dma_addr_t addr = catu->tables_addr + i * sizeof(*catu->tables);

		catu->tables[i - 1].next = ENTRY(addr);
		catu->tables[i].previous = ENTRY(addr - sizeof(*catu->tables));
	}

	return 0;
}

static int catu_probe(struct device *dev, const struct resource *regs, const void *data)
{
	struct catu *catu = devm_kzalloc(dev, sizeof(*catu), GFP_KERNEL);

	if (!catu)
		return -ENOMEM;

	return csperf_need_regs(dev, regs) ?: csperf_hw_init(&catu->hw, dev, regs) ?:
	       make_tables(catu) ?: csperf_register(&catu->hw, &catu_desc);
}

static const struct amba_id catu_amba_ids[] = {
	CSPERF_AMBA_ID(0x000bb9ee, NULL),
	{ }
};
MODULE_DEVICE_TABLE(amba, catu_amba_ids);

static const struct acpi_device_id catu_acpi_ids[] = {
	{ .id = CSPERF_CATU_HID },
	{ }
};
MODULE_DEVICE_TABLE(acpi, catu_acpi_ids);

static struct csperf_driver catu_driver = {
	.probe = catu_probe,
	.amba = { .drv.name = "csperf-catu", .id_table = catu_amba_ids },
	.platform.driver = { .name = "csperf-catu", .acpi_match_table = catu_acpi_ids },
};
module_csperf_driver(catu_driver);

MODULE_DESCRIPTION("CoreSight address translation unit for coresight-etm-perf");
MODULE_LICENSE("GPL");
CSPERF_IMPORT();
