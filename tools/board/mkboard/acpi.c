// SPDX-License-Identifier: GPL-2.0-only
/*
 * What firmware would leave in memory for a boot with ACPI: the tables, and an
 * EFI system table that has no services. Linux finds that through /chosen.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "board.h"

#define IMAGE_SIZE		(FIRMWARE_MIB << 20)
#define TABLE_CHECKSUM		9

#define EFI_CONVENTIONAL	7
#define EFI_ACPI_RECLAIM	9
#define EFI_DESCRIPTOR_SIZE	40
#define EFI_NOT_SECURE		2

#define PPTT_NODE_SIZE		20
#define PPTT_PACKAGE		0x01
#define PPTT_HAS_UID		0x02
#define PPTT_LEAF		0x08
#define PPTT_IDENTICAL		0x10

struct image {
	uint64_t base;
	size_t len;
	uint8_t bytes[IMAGE_SIZE];
};

static void put_bytes(struct image *im, const void *bytes, size_t len)
{
	if (len > IMAGE_SIZE - im->len)
		die("the ACPI tables are larger than %d MiB", FIRMWARE_MIB);
	memcpy(im->bytes + im->len, bytes, len);
	im->len += len;
}

/* Each digit of @widths is the size in bytes of one of @values. */
static void put_fields(struct image *im, const char *widths, const uint64_t *values)
{
	for (size_t i = 0; widths[i]; i++)
		for (int byte = 0; byte < widths[i] - '0'; byte++)
			put_bytes(im, &(uint8_t){ values[i] >> 8 * byte }, 1);
}

#define PUT(im, widths, ...) \
	put_fields(im, widths, (uint64_t[sizeof(widths) - 1]) { __VA_ARGS__ })

static uint64_t align(struct image *im)
{
	while (im->len % 16)
		PUT(im, "1", 0);
	return im->base + im->len;
}

static uint8_t *at(struct image *im, uint64_t address)
{
	return im->bytes + (address - im->base);
}

static uint8_t checksum(const uint8_t *bytes, size_t len)
{
	uint8_t sum = 0;

	while (len--)
		sum -= *bytes++;
	return sum;
}

static uint64_t begin_table(struct image *im, const char *signature, unsigned int revision)
{
	uint64_t table = align(im);

	put_bytes(im, signature, 4);
	PUT(im, "411", 0, revision, 0);
	put_bytes(im, "CSMODLCSBOARD \1\0\0\0CSMD\1\0\0\0", 26);
	return table;
}

static uint64_t end_table(struct image *im, uint64_t table)
{
	size_t end = im->len, start = table - im->base;

	im->len = start + 4;
	PUT(im, "4", end - start);
	im->len = end;
	at(im, table)[TABLE_CHECKSUM] = checksum(at(im, table), end - start);
	return table;
}

static void skip_to(struct image *im, uint64_t table, unsigned int offset)
{
	while (im->base + im->len < table + offset)
		PUT(im, "1", 0);
}

static uint64_t put_file(struct image *im, const char *path)
{
	uint64_t address = align(im);
	FILE *file = fopen(path, "r");
	uint8_t chunk[4096];

	if (!file)
		die("%s: %s", path, strerror(errno));
	while (!feof(file) && !ferror(file))
		put_bytes(im, chunk, fread(chunk, 1, sizeof(chunk), file));
	if (ferror(file) || fclose(file))
		die("%s: %s", path, strerror(errno));
	return address;
}

static uint64_t put_fadt(struct image *im, const struct board *board, uint64_t dsdt)
{
	/* QEMU's tree does not tell: with EL3, it names PSCI only once it has a kernel. */
	bool by_hvc = !has_trait(board, 0, VHE);
	uint64_t table = begin_table(im, "FACP", 6);

	skip_to(im, table, 112);
	PUT(im, "4", 1 << 20);				/* hardware-reduced */
	skip_to(im, table, 129);
	PUT(im, "2188", by_hvc ? 3 : 1, 5, 0, dsdt);	/* PSCI; ACPI 6.5 */
	skip_to(im, table, 276);
	return end_table(im, table);
}

/* TRBE and SPE have no device in ACPI, only their interrupts here. */
static uint64_t put_madt(struct image *im, const struct node *virt)
{
	const struct node *gic = tree_find(virt, "arm,gic-v3");
	const struct node *profiler = tree_find(virt, "arm,statistical-profiling-extension-v1");
	unsigned int spe = node_interrupt(profiler);
	unsigned int trbe = node_interrupt(tree_find(virt, "arm,trace-buffer-extension"));
	unsigned int pmu = node_interrupt(tree_find(virt, "arm,armv8-pmuv3"));
	uint64_t table = begin_table(im, "APIC", 6);
	struct node *cpus[MAX_CPUS];
	unsigned int count = list_cpus(virt, cpus);

	PUT(im, "44", 0, 0);
	PUT(im, "11248413", 12, 24, 0, 0, prop_u64(gic, "reg", 0), 0, 3, 0);
	for (unsigned int cpu = 0; cpu < count; cpu++) {
		PUT(im, "11244444", 11, 82, 0, cpu, cpu, 1, 0, pmu);
		PUT(im, "8888488", 0, 0, 0, 0, node_interrupt(gic), 0, prop_u32(cpus[cpu], "reg"));
		PUT(im, "1122", 0, 0, spe, trbe);
	}
	for (unsigned int i = 2; prop_u64(gic, "reg", i); i += 2)
		PUT(im, "11284", 14, 16, 0, prop_u64(gic, "reg", i), prop_u64(gic, "reg", i + 1));
	PUT(im, "112484", 15, 20, 0, 0, prop_u64(tree_find(virt, "arm,gic-v3-its"), "reg", 0), 0);
	return end_table(im, table);
}

/* Linux makes the devices for TRBE and SPE only if this says that the CPUs are alike. */
static uint64_t put_pptt(struct image *im, unsigned int cpus)
{
	uint64_t table = begin_table(im, "PPTT", 2);
	uint64_t package = im->base + im->len - table;

	PUT(im, "1124444", 0, PPTT_NODE_SIZE, 0, PPTT_PACKAGE | PPTT_IDENTICAL, 0, 0, 0);
	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		PUT(im, "1124444", 0, PPTT_NODE_SIZE, 0, PPTT_HAS_UID | PPTT_LEAF, package, cpu, 0);
	return end_table(im, table);
}

static uint64_t put_gtdt(struct image *im)
{
	uint64_t table = begin_table(im, "GTDT", 3);

	/* The timers' interrupts, each with its flags; the kernel's stays on in idle. */
	PUT(im, "8444444444", UINT64_MAX, 0, 29, 0, 30, 4, 27, 0, 26, 0);
	PUT(im, "84444", UINT64_MAX, 0, 0, 28, 0);
	return end_table(im, table);
}

static uint64_t put_iort(struct image *im)
{
	uint64_t table = begin_table(im, "IORT", 0);
	const unsigned int its = 48;

	PUT(im, "444", 2, its, 0);
	PUT(im, "12144444", 0, 24, 0, 0, 0, 0, 1, 0);
	/* PCI's root, which is coherent, and all of whose IDs go to the ITS */
	PUT(im, "121444", 2, 56, 1, 0, 1, 36);
	PUT(im, "41214413", 1, 0, 0, 3, 0, 0, 64, 0);
	PUT(im, "44444", 0, 0xffff, 0, its, 0);
	return end_table(im, table);
}

static uint64_t put_mcfg(struct image *im, const struct node *virt)
{
	uint64_t table = begin_table(im, "MCFG", 1);

	PUT(im, "882114", 0, prop_u64(tree_find(virt, "pci-host-ecam-generic"), "reg", 0), 0, 0,
	    255, 0);
	return end_table(im, table);
}

/* Returns where the RSDP is. */
static uint64_t put_tables(struct image *im, const struct board *board, const struct node *virt,
			   const char *dsdt)
{
	uint64_t tables[6], xsdt, rsdp;

	tables[0] = put_fadt(im, board, put_file(im, dsdt));
	tables[1] = put_madt(im, virt);
	tables[2] = put_pptt(im, board->cpu_count);
	tables[3] = put_gtdt(im);
	tables[4] = put_iort(im);
	tables[5] = put_mcfg(im, virt);
	xsdt = begin_table(im, "XSDT", 1);
	put_fields(im, "888888", tables);
	end_table(im, xsdt);

	rsdp = align(im);
	put_bytes(im, "RSD PTR \0CSMODL", 15);
	PUT(im, "14484", 2, 0, 36, xsdt, 0);
	at(im, rsdp)[8] = checksum(at(im, rsdp), 20);
	at(im, rsdp)[32] = checksum(at(im, rsdp), 36);
	return rsdp;
}

static uint64_t put_system_table(struct image *im, uint64_t rsdp)
{
	uint64_t reservations = align(im), vendor, list, table;

	/* Without Linux's own list of reserved memory, the ITS's driver warns. */
	PUT(im, "88", 0, 0);
	list = align(im);
	PUT(im, "42288", 0x8868e871, 0xe4f1, 0x11d3, 0x81883cc7800022bc, rsdp);
	PUT(im, "42288", 0x888eb0c6, 0x8ede, 0x4ff5, 0xc277b95cee9af0a8, reservations);
	vendor = align(im);
	PUT(im, "22222222", 'c', 's', 'b', 'o', 'a', 'r', 'd', 0);

	table = align(im);
	put_bytes(im, "IBI SYST", 8);
	PUT(im, "444484", 2 << 16 | 70, 120, 0, 0, vendor, 1);
	skip_to(im, table, 104);
	PUT(im, "88", 2, list);
	return table;
}

static void put_memory_map(struct image *im, struct node *chosen)
{
	prop_set_u64(chosen, "linux,uefi-mmap-start", align(im));
	PUT(im, "88888", EFI_CONVENTIONAL, RAM_BASE, 0, (im->base - RAM_BASE) / FRAME_SIZE, 0xf);
	PUT(im, "88888", EFI_ACPI_RECLAIM, im->base, 0, IMAGE_SIZE / FRAME_SIZE, 0xf);
	prop_set_u32(chosen, "linux,uefi-mmap-size", 2 * EFI_DESCRIPTOR_SIZE);
	prop_set_u32(chosen, "linux,uefi-mmap-desc-size", EFI_DESCRIPTOR_SIZE);
	prop_set_u32(chosen, "linux,uefi-mmap-desc-ver", 1);
}

uint64_t firmware_address(unsigned int ram_mib)
{
	return RAM_BASE + ((uint64_t)(ram_mib - WINDOW_MIB - FIRMWARE_MIB) << 20);
}

/* Saves the image at @path, and returns the tree to boot with. */
struct node *save_firmware(const struct board *board, const struct node *virt,
			   unsigned int ram_mib, const char *dsdt, const char *path)
{
	static struct image im;
	struct node *root = node_add(NULL, ""), *chosen = node_add(root, "chosen");
	FILE *file;

	im.base = firmware_address(ram_mib);
	prop_set_u32(root, "#address-cells", 2);
	prop_set_u32(root, "#size-cells", 2);
	prop_set_u64(chosen, "kaslr-seed", prop_u64(node_child(virt, "chosen"), "kaslr-seed", 0));
	prop_set_u64(chosen, "linux,uefi-system-table",
		     put_system_table(&im, put_tables(&im, board, virt, dsdt)));
	/* Debian's kernels want to be told. */
	prop_set_u32(chosen, "linux,uefi-secure-boot", EFI_NOT_SECURE);
	put_memory_map(&im, chosen);

	file = fopen(path, "w");
	if (!file || fwrite(im.bytes, im.len, 1, file) != 1 || fclose(file))
		die("%s: %s", path, strerror(errno));
	return root;
}
