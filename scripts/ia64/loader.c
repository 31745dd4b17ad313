// SPDX-License-Identifier: GPL-2.0-only
/*
 * An EFI program that boots Linux, as the emulator has no -kernel. It reads
 * "vmlinux", "initrd" and "cmdline" from the disk that it was started from.
 */
#include <elf.h>
#include <stddef.h>
#include <stdint.h>

#define EFI_PAGE 4096UL
#define KERNEL_PAGE (64UL << 10) /* the largest that a kernel may have */
#define MAX_SEGMENTS 16
#define MAP_BYTES (64UL << 10)

/* Of the UEFI specification's tables, the members that we use. Zero is success. */
enum { ALLOCATE_ANY = 0, ALLOCATE_AT = 2, LOADER_DATA = 2, FILE_READ = 1 };

struct efi_guid {
	uint32_t first;
	uint16_t second, third;
	uint8_t rest[8];
};

struct efi_file {
	uint64_t revision;
	long (*open)(struct efi_file *folder, struct efi_file **file, const uint16_t *name,
		     uint64_t mode, uint64_t attributes);
	void *close, *delete;
	long (*read)(struct efi_file *file, uint64_t *size, void *to);
	void *write;
	long (*get_position)(struct efi_file *file, uint64_t *position);
	long (*set_position)(struct efi_file *file, uint64_t position);
};

struct efi_volume {
	uint64_t revision;
	long (*open)(struct efi_volume *volume, struct efi_file **root);
};

struct efi_image {
	uint64_t revision;
	void *parent, *system, *device;
};

struct efi_boot {
	uint64_t header[3];
	void *priority[2];
	long (*allocate_pages)(int how, int type, uint64_t pages, uint64_t *address);
	void *free_pages;
	long (*get_memory_map)(uint64_t *size, void *map, uint64_t *key, uint64_t *entry_size,
			       uint32_t *version);
	void *pools_events_and_protocols[11];
	long (*handle_protocol)(void *handle, const struct efi_guid *guid, void *interface);
	void *searches_and_images[9];
	long (*exit_boot_services)(void *image, uint64_t key);
};

struct efi_console {
	void *reset;
	long (*print)(struct efi_console *console, const uint16_t *text);
};

struct efi_system {
	uint64_t header[3];
	void *vendor_and_input[5];
	struct efi_console *output;
	void *errors_and_runtime[3];
	const struct efi_boot *boot;
};

/* The kernel's struct ia64_boot_param. */
struct boot_parameters {
	uint64_t command_line, system, map, map_size, entry_size;
	uint32_t entry_version;
	uint16_t console[4];
	uint64_t fpswa, initrd, initrd_size;
};

static const struct efi_guid loaded_image = { 0x5b1b31a1,
					      0x9562,
					      0x11d2,
					      { 0x8e, 0x3f, 0x00, 0xa0, 0xc9, 0x69, 0x72, 0x3b } };
static const struct efi_guid file_system = { 0x964e5b22,
					     0x6459,
					     0x11d2,
					     { 0x8e, 0x39, 0x00, 0xa0, 0xc9, 0x69, 0x72, 0x3b } };

static const struct efi_system *efi;
static struct efi_file *root;

static void check(long status, const uint16_t *what)
{
	if (!status)
		return;
	efi->output->print(efi->output, u"loader: failed at ");
	efi->output->print(efi->output, what);
	for (;;)
		continue;
}

/* Zeroed memory: at the address, or anywhere for 0. */
static uint64_t allocate(uint64_t address, uint64_t size)
{
	uint64_t pages = (size + EFI_PAGE - 1) / EFI_PAGE;

	check(efi->boot->allocate_pages(address ? ALLOCATE_AT : ALLOCATE_ANY, LOADER_DATA, pages,
					&address),
	      u"allocating memory");
	for (uint64_t i = 0; i < pages * EFI_PAGE / sizeof(uint64_t); i++)
		((uint64_t *)address)[i] = 0;
	return address;
}

static struct efi_file *open_file(const uint16_t *name)
{
	struct efi_file *file;

	check(root->open(root, &file, name, FILE_READ, 0), name);
	return file;
}

static void read_at(struct efi_file *file, uint64_t offset, uint64_t size, void *to)
{
	uint64_t got = size;

	check(file->set_position(file, offset) || file->read(file, &got, to) || got != size,
	      u"reading");
}

/* Loads the file, with a terminating zero, onto pages of its own, which the kernel may free. */
static uint64_t load_file(const uint16_t *name, uint64_t *size)
{
	struct efi_file *file = open_file(name);
	uint64_t address;

	check(file->set_position(file, UINT64_MAX) || file->get_position(file, size), name);
	address = (allocate(0, *size + 2 * KERNEL_PAGE) + KERNEL_PAGE - 1) & -KERNEL_PAGE;
	read_at(file, 0, *size, (void *)address);
	return address;
}

/* Returns the physical address of the entry. */
static uint64_t load_kernel(void)
{
	struct efi_file *file = open_file(u"vmlinux");
	Elf64_Phdr segments[MAX_SEGMENTS], *end;
	uint64_t low = UINT64_MAX, high = 0;
	Elf64_Ehdr header;

	read_at(file, 0, sizeof(header), &header);
	check(header.e_machine != EM_IA_64 || header.e_phnum > MAX_SEGMENTS, u"the ELF header");
	read_at(file, header.e_phoff, header.e_phnum * sizeof(*segments), segments);
	end = segments + header.e_phnum;

	for (const Elf64_Phdr *at = segments; at < end; at++) {
		if (at->p_type == PT_LOAD && at->p_paddr < low)
			low = at->p_paddr;
		if (at->p_type == PT_LOAD && at->p_paddr + at->p_memsz > high)
			high = at->p_paddr + at->p_memsz;
	}
	allocate(low, high - low);
	for (const Elf64_Phdr *at = segments; at < end; at++) {
		if (at->p_type == PT_LOAD && at->p_filesz)
			read_at(file, at->p_offset, at->p_filesz, (void *)at->p_paddr);
	}
	return header.e_entry;
}

void efi_main(void *self, const struct efi_system *system);

void efi_main(void *self, const struct efi_system *system)
{
	struct boot_parameters *boot;
	struct efi_volume *volume;
	struct efi_image *image;
	uint64_t entry, size, key;

	efi = system;
	check(efi->boot->handle_protocol(self, &loaded_image, &image) ||
		      efi->boot->handle_protocol(image->device, &file_system, &volume) ||
		      volume->open(volume, &root),
	      u"opening the disk");
	entry = load_kernel();
	boot = (void *)allocate(0, sizeof(*boot));
	boot->system = (uintptr_t)system;
	boot->command_line = load_file(u"cmdline", &size);
	boot->initrd = load_file(u"initrd", &boot->initrd_size);

	boot->map = allocate(0, MAP_BYTES);
	boot->map_size = MAP_BYTES;
	check(efi->boot->get_memory_map(&boot->map_size, (void *)boot->map, &key, &boot->entry_size,
					&boot->entry_version) ||
		      efi->boot->exit_boot_services(self, key),
	      u"leaving the firmware");
	/* The kernel wants its parameters in r28. */
	asm volatile("mov r28 = %0; mov b6 = %1;; br.sptk.few b6"
		     :
		     : "r"(boot), "r"(entry)
		     : "memory");
}
