// SPDX-License-Identifier: GPL-2.0-only
/*
 * The copy of the kernel's and the modules' code, with which trace is decoded.
 *
 * Their files will not do, as the kernel patches its code, and goes on doing so.
 * A crash brings the copy up to date. For a hang, that is done now and then.
 */
#include <linux/elf.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>
#include <asm/sysreg.h>

#include "blackbox.h"

#define REFRESH_JIFFIES	(30 * HZ)

#define PAR_ADDRESS	GENMASK_ULL(51, 12)

static struct box *const box = &csperf_box;

/* For making items, under the mutex. */
static u8 piece[BOX_ITEM_MAX];

/* The address may be user space's word, or damaged, and a device may mind being read. */
static bool is_ram(unsigned long address)
{
	u64 par;

	guard(irqsave)();
	asm volatile("at s1e1r, %0" : : "r" (address));
	isb();
	par = read_sysreg_par();

	return !(par & SYS_PAR_EL1_F) && pfn_is_map_memory(PHYS_PFN(par & PAR_ADDRESS));
}

static bool code_read(u8 *to, unsigned long address, size_t size)
{
	for (size_t part; size; to += part, address += part, size -= part) {
		part = min(size, PAGE_SIZE - offset_in_page(address));
		if (!is_ttbr1_addr(address) || !is_ram(address) ||
		    copy_from_kernel_nofault(to, (void *)address, part))
			return false;
	}

	return true;
}

static int code_add(u64 owner, unsigned long start, unsigned long end)
{
	struct csperf_box_item item = { .type = CSPERF_BOX_CODE, .owner = owner };

	for (item.address = start; item.address < end; item.address += item.size) {
		item.size = min_t(u64, end - item.address, BOX_ITEM_MAX);
		if (!code_read(piece, item.address, item.size))
			return -EFAULT;
		box_item_add(item, piece);
	}

	return 0;
}

/* The region must be the caller's. */
static void code_update(struct csperf_box_item *item)
{
	u32 crc, size = item->size;

	if (item->type != CSPERF_BOX_CODE || !item->live || size > BOX_ITEM_MAX ||
	    !code_read(box->bounce, item->address, size))
		return;
	crc = box_crc(box->bounce, size);
	if (crc != item->crc) {
		memcpy(item + 1, box->bounce, size);
		item->crc = crc;
	}
}

void box_code_seal(void)
{
	for (struct csperf_box_item *item = NULL; (item = box_item_next(item));)
		code_update(item);
}

static void code_refresh(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(refresh_work, code_refresh);

static void code_refresh(struct work_struct *work)
{
	guard(mutex)(&box->mutex);

	for (struct csperf_box_item *item = NULL; (item = box_item_next(item)); cond_resched()) {
		guard(raw_spinlock_irqsave)(&box->lock);
		if (atomic_read(&box->state) != CSPERF_BOX_ON)
			return;
		code_update(item);
	}
	queue_delayed_work(system_long_wq, &refresh_work, REFRESH_JIFFIES);
}

static unsigned long module_address(const struct module *module)
{
	return (unsigned long)module->mem[MOD_TEXT].base;
}

/* Not every kernel keeps it in struct module, but its note is always loaded. */
static void find_build_id(const struct module *module, struct csperf_box_object *object)
{
	const u32 note[] = { 4, sizeof(object->build_id), 3, 0x554e47 };	/* "GNU" */
	const struct module_memory *memory = &module->mem[MOD_RODATA];

	for (size_t at = 0; at + sizeof(note) + note[1] <= memory->size; at += sizeof(u32)) {
		if (memcmp(memory->base + at, note, sizeof(note)))
			continue;
		object->build_id_size = note[1];
		memcpy(object->build_id, memory->base + at + sizeof(note), note[1]);
	}
}

static void symbols_add(struct module *module, const struct mod_kallsyms *symbols)
{
	struct csperf_box_item item = {
		.type = CSPERF_BOX_SYMBOLS, .owner = module_address(module)
	};

	for (unsigned int i = 0; i < symbols->num_symtab; i++) {
		const struct elf64_sym *symbol = &symbols->symtab[i];

		if (ELF_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
			continue;
		if (item.size > BOX_ITEM_MAX - KSYM_SYMBOL_LEN) {
			box_item_add(item, piece);
			item.size = 0;
		}
		item.size += scnprintf(piece + item.size, BOX_ITEM_MAX - item.size,
				       "%016llx t %s\t[%s]\n", symbol->st_value,
				       symbols->strtab + symbol->st_name, module->name);
	}
	box_item_add(item, piece);
}

static void text_add(struct module *module, enum mod_mem_type type)
{
	unsigned long start = (unsigned long)module->mem[type].base;

	code_add(module_address(module), start, start + module->mem[type].size);
}

/* What is no longer live makes way, as the module may be at the same address. */
static void items_erase(struct module *module)
{
	for (struct csperf_box_item *item = NULL; (item = box_item_next(item));) {
		guard(raw_spinlock_irqsave)(&box->lock);
		if (!box_is_frozen() && (!item->live || item->owner == module_address(module)))
			item->type = CSPERF_BOX_FREE;
	}
}

/* With @coming, its code for the start is there too, and stays until we hear more. */
static void module_add(struct module *module, bool coming)
{
	struct csperf_box_object object = { .size = module->mem[MOD_TEXT].size };
	const struct csperf_box_item item = {
		.type = CSPERF_BOX_OBJECT,
		.size = sizeof(object),
		.address = module_address(module),
		.owner = module_address(module),
	};

	if (!item.address)
		return;
	items_erase(module);
	strscpy(object.name, module->name);
	find_build_id(module, &object);
	box_item_add(item, &object);
	symbols_add(module,
		    coming ? rcu_dereference_raw(module->kallsyms) : &module->core_kallsyms);
	text_add(module, MOD_TEXT);
	if (coming)
		text_add(module, MOD_INIT_TEXT);
}

/* Takes a last look at code that is about to be freed: all, or just that for the start. */
static void module_retire(struct module *module, bool all)
{
	for (struct csperf_box_item *item = NULL; (item = box_item_next(item));) {
		if (item->owner != module_address(module) || !item->owner ||
		    !(all || within_module_init(item->address, module)))
			continue;
		guard(raw_spinlock_irqsave)(&box->lock);
		if (box_is_frozen())
			return;
		code_update(item);
		item->live = false;
	}
}

static int module_changes(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	guard(mutex)(&box->mutex);
	if (atomic_read(&box->state) != CSPERF_BOX_ON)
		return NOTIFY_DONE;

	box->lacking = 0;
	if (state == MODULE_STATE_COMING)
		module_add(module, true);
	else
		module_retire(module, state == MODULE_STATE_GOING);
	if (box->lacking)
		csperf_log("the black box has no room for the code of %s; reserve more memory",
			   module->name);

	guard(raw_spinlock_irqsave)(&box->lock);
	if (!box_is_frozen())
		box_publish();

	return NOTIFY_OK;
}

/* Last, when others have patched the module. */
static struct notifier_block module_notifier = {
	.notifier_call = module_changes,
	.priority = INT_MIN,
};

/* The loaded module that is next by its address in memory, with a reference; or NULL. */
static struct module *module_after(const struct module *previous)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	struct module *next = NULL;
	struct kobject *kobj;

	guard(spinlock)(&modules->list_lock);
	list_for_each_entry(kobj, &modules->list, entry) {
		struct module *module = container_of(kobj, struct module_kobject, kobj)->mod;

		if (module <= previous || (next && module > next) || !try_module_get(module))
			continue;
		module_put(next);
		next = module;
	}

	return next;
}

/* Fills a region that has just been formatted. Whether all fitted is left to the caller. */
int box_code_start(const struct csperf_box_start *start, const u8 *notes, struct csperf_why *why)
{
	struct csperf_box_item item = { .type = CSPERF_BOX_NOTES };
	struct module *module = NULL;

	for (unsigned int i = 0; i < ARRAY_SIZE(start->text); i++)
		if (code_add(0, start->text[i].start, start->text[i].end))
			return csperf_explain(why, -EFAULT, "the kernel's code is not at %#llx",
					      start->text[i].start);
	for (size_t done = 0; done < start->notes_size; done += item.size) {
		item.size = min_t(size_t, start->notes_size - done, BOX_ITEM_MAX);
		box_item_add(item, notes + done);
	}
	while ((module = module_after(module))) {
		module_add(module, false);
		module_put(module);
	}
	mod_delayed_work(system_long_wq, &refresh_work, REFRESH_JIFFIES);

	return 0;
}

int box_code_init(void)
{
	return register_module_notifier(&module_notifier);
}

void box_code_exit(void)
{
	unregister_module_notifier(&module_notifier);
	cancel_delayed_work_sync(&refresh_work);
}
