// Writes and reads a recording's status. Writers claim a slot by an atomic count and take no lock, since any of them
// can be killed. Two that race may make two notes of one kind of event. The audit module uses this file too, so it
// calls only the C library.
#include "collections/spool/status.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

struct spool_status *status_map_file(const char *folder)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, STATUS_FILE, folder);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct stat about;
    uint32_t magic = 0;
    bool whole = fstat(file, &about) == 0 && about.st_size == sizeof(struct spool_status) &&
                 read(file, &magic, sizeof magic) == sizeof magic && magic == STATUS_MAGIC;
    void *status =
        whole ? mmap(NULL, sizeof(struct spool_status), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    int cause = whole ? errno : EBADMSG;
    (void)close(file);
    errno = cause;
    return status == MAP_FAILED ? NULL : status;
}

struct spool_status *status_attach_segment(int id)
{
    struct shmid_ds about;
    if (shmctl(id, IPC_STAT, &about) != 0 || about.shm_segsz != sizeof(struct spool_status))
        return NULL;
    void *status = shmat(id, NULL, 0);
    return (intptr_t)status == -1 ? NULL : status;
}

static bool is_note_of(const struct note *note, struct event event)
{
    return __atomic_load_n(&note->count, __ATOMIC_ACQUIRE) && note->kind == event.kind && note->extra == event.extra &&
           note->error == event.error && strncmp(note->cause, event.cause, sizeof note->cause - 1) == 0;
}

// Gives MAX_NOTES or more where there is no room.
static uint32_t note_for(struct spool_status *status, struct event event)
{
    uint32_t count = __atomic_load_n(&status->note_count, __ATOMIC_RELAXED);
    for (uint32_t index = 0; index < count && index < MAX_NOTES; index++)
        if (is_note_of(&status->notes[index], event))
            return index;
    uint32_t index = count < MAX_NOTES ? __atomic_fetch_add(&status->note_count, 1, __ATOMIC_RELAXED) : count;
    if (index < MAX_NOTES) {
        status->notes[index] = (struct note){.kind = event.kind, .extra = event.extra, .error = event.error};
        (void)snprintf(status->notes[index].cause, NOTE_TEXT_SIZE, "%s", event.cause);
    }
    return index;
}

// A long name keeps its end, where the method's own name is.
static void add_name(struct spool_status *status, uint32_t note, const char *name)
{
    uint32_t index = __atomic_fetch_add(&status->name_count, 1, __ATOMIC_RELAXED);
    if (index >= MAX_NAMES)
        return;
    size_t length = strlen(name), cut = length < NOTE_TEXT_SIZE ? 0 : length - (NOTE_TEXT_SIZE - sizeof "...");
    (void)snprintf(status->names[index].text, NOTE_TEXT_SIZE, "%s%s", cut ? "..." : "", name + cut);
    __atomic_store_n(&status->names[index].note, note + 1, __ATOMIC_RELEASE);
}

void status_note(struct spool_status *status, struct event event, const char *name)
{
    event.cause = event.cause ? event.cause : "";
    __atomic_add_fetch(&status->totals[event.kind], 1, __ATOMIC_RELAXED);
    uint32_t index = note_for(status, event);
    if (index < MAX_NOTES &&
        __atomic_add_fetch(&status->notes[index].count, 1, __ATOMIC_RELEASE) <= MAX_NAMES_OF_A_NOTE && name)
        add_name(status, index, name);
}

void status_note_unrecorded(struct spool_status *status, const char *cause, int error)
{
    char name[NOTE_TEXT_SIZE];
    (void)snprintf(name, sizeof name, "%s, process %d", program_invocation_short_name, getpid());
    status_note(status, (struct event){NOTE_UNRECORDED, 0, cause, error}, name);
}

bool status_read_note(const struct spool_status *status, uint32_t index, struct note *note)
{
    *note = status->notes[index];
    note->cause[NOTE_TEXT_SIZE - 1] = '\0';
    return note->count != 0;
}

bool status_read_name(const struct spool_status *status, uint32_t note, uint32_t index, struct noted_name *name)
{
    *name = status->names[index];
    name->text[NOTE_TEXT_SIZE - 1] = '\0';
    return name->note == note + 1;
}
