#include "site/time/vdso.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "site/time/clock_library.h"
#include "site/time/tracee.h"

struct Vdso {
    char *mapped;
    ClockBase *base;
    GList link;
};

static Micros gained;
static GQueue installed;

/* The library as it lies in memory, and where in the kernel's vDSO the clock is read. */
static GArray *image;
static size_t kernel_reader;

static void load_image(void) {
    g_autoptr(GBytes) library = shipped_read(CLOCK_LIBRARY);
    const char *file = g_bytes_get_data(library, NULL);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(file + header->e_phoff);
    image = g_array_new(FALSE, TRUE, 1);
    for (const Elf64_Phdr *part = segments; part < segments + header->e_phnum; part++) {
        if (part->p_type != PT_LOAD)
            continue;
        g_array_set_size(image, part->p_vaddr + part->p_memsz);
        memcpy(image->data + part->p_vaddr, file + part->p_offset, part->p_filesz);
    }
    /* Its readers expect one segment, which is read-only and is its own file. */
    Elf64_Phdr *laid_out = (Elf64_Phdr *)(image->data + header->e_phoff);
    for (Elf64_Phdr *part = laid_out; part < laid_out + header->e_phnum; part++) {
        part->p_offset = part->p_vaddr;
        part->p_flags &= ~PF_W;
        if (part->p_type == PT_LOAD && part->p_vaddr)
            part->p_type = PT_NULL;
        else if (part->p_type == PT_LOAD)
            part->p_filesz = part->p_memsz = image->len;
    }
    void *kernel = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *reader = kernel ? dlsym(kernel, "__vdso_clock_gettime") : NULL;
    kernel_reader = reader ? GPOINTER_TO_SIZE(reader) - getauxval(AT_SYSINFO_EHDR) : 0;
}

static guint64 word_at(pid_t tid, guint64 address) {
    guint64 word = 0;
    tracee_read(tid, address, &word, sizeof word);
    return word;
}

/* A new stack holds argc, the arguments, the environment, and then the kernel's entries, of which
 * one says where the vDSO is. */
static guint64 find_vdso_entry(pid_t tid, guint64 stack) {
    const size_t word = sizeof(guint64);
    guint64 at = stack + (word_at(tid, stack) + 2) * word;
    while (word_at(tid, at))
        at += word;
    for (at += word; word_at(tid, at) != AT_NULL; at += 2 * word)
        if (word_at(tid, at) == AT_SYSINFO_EHDR)
            return at + word;
    return 0;
}

static void clear(gpointer data) {
    Vdso *vdso = data;
    g_queue_unlink(&installed, &vdso->link);
    munmap(vdso->mapped, image->len);
}

static Vdso *fill(pid_t tid, int its_fd, guint64 kernel_vdso) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, its_fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    char *mapped = write(fd, image->data, image->len) == image->len
                       ? mmap(NULL, image->len, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    if (mapped == MAP_FAILED)
        return NULL;
    Vdso *vdso = g_rc_box_new(Vdso);
    *vdso = (Vdso){mapped, (ClockBase *)(mapped + ((Elf64_Ehdr *)mapped)->e_entry), {.data = vdso}};
    vdso->base->read_below = GSIZE_TO_POINTER(kernel_vdso + kernel_reader);
    vdso->base->gained = gained;
    g_queue_push_tail_link(&installed, &vdso->link);
    return vdso;
}

/* The program makes the memory itself, as no file is in sight of every node. */
Vdso *vdso_install(pid_t tid) {
    static const char name[] = "pglab-clock";
    if (!image)
        load_image();
    Syscall start;
    if (!kernel_reader || !tracee_finish_exec(tid) || !tracee_get(tid, &start))
        return NULL;
    guint64 entry = find_vdso_entry(tid, start.stack), spare = start.stack - sizeof name;
    guint64 kernel = word_at(tid, entry);
    if (!kernel || !tracee_write(tid, spare, name, sizeof name))
        return NULL;
    gint64 fd = tracee_call(tid, kernel, (Syscall){SYS_memfd_create, .args = {spare}});
    if (fd < 0)
        return NULL;
    Vdso *vdso = fill(tid, (int)fd, kernel);
    gint64 address = tracee_call(
        tid, kernel,
        (Syscall){SYS_mmap, .args = {0, image->len, PROT_READ | PROT_EXEC, MAP_SHARED, fd}});
    tracee_call(tid, kernel, (Syscall){SYS_close, .args = {fd}});
    if (vdso && address > 0 && tracee_write(tid, entry, &address, sizeof address))
        return vdso;
    vdso_unref(vdso);
    return NULL;
}

Vdso *vdso_ref(Vdso *vdso) {
    return vdso ? g_rc_box_acquire(vdso) : NULL;
}

void vdso_unref(Vdso *vdso) {
    if (vdso)
        g_rc_box_release_full(vdso, clear);
}

Micros lab_now(void) {
    return clock_machine_monotonic() + gained;
}

Micros lab_gained(void) {
    return gained;
}

void lab_gain(Micros length) {
    g_assert(length >= 0);
    gained += length;
    for (GList *item = installed.head; item; item = item->next)
        ((Vdso *)item->data)->base->gained = gained;
}
