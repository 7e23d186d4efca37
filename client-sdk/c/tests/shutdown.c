// Destroying a client leaves no thread and no socket, even while the server's name is being looked up, so the library
// can be unloaded at once. It is a program of its own, because it counts all the threads of its process.

#define _GNU_SOURCE

#include <dirent.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "portent.h"

// Each wait polls once a millisecond, this many times at most. Only a test that fails waits so long.
enum { POLLS_MAX = 10000 };

static _Atomic int destroying, lookups_ended;

// The state of a process is that of its first thread, and "S" says that it waits.
static int main_thread_waits(void) {
    char state = 0;
    FILE *file = fopen("/proc/self/stat", "r");
    int read = fscanf(file, "%*d (%*[^)]) %c", &state);
    fclose(file);
    return read == 1 && state == 'S';
}

// Stands in for the system's resolver. It answers only once `portent_destroy` waits for it.
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    (void)host, (void)service, (void)hints, (void)found;
    for (int i = 0; i < POLLS_MAX && !(destroying && main_thread_waits()); i++) {
        usleep(1000);
    }
    lookups_ended++;
    return EAI_NONAME;
}

static int entries(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (readdir(folder)) {
        count++;
    }
    closedir(folder);
    return count;
}

static int held(void) { return entries("/proc/self/task") + entries("/proc/self/fd"); }

// `lookups` is how many the address needs.
static int leaves_nothing(const char *address, int lookups) {
    int before = held();
    PortentClient client = {0};
    PortentOptions options = {.size = sizeof options, .address = address};
    if (portent_connect(&client, &options) != PORTENT_OK || portent_update(&client) != PORTENT_OK) {
        return 0;
    }
    int during = held();
    destroying = 1;
    PortentResult result = portent_destroy(&client);
    destroying = 0;
    if (result != PORTENT_OK || lookups_ended != lookups) {
        return 0;
    }
    // The kernel lists a joined thread for a moment longer.
    for (int i = 0; i < POLLS_MAX && held() != before; i++) {
        usleep(1000);
    }
    return during > before && held() == before;
}

int main(int argc, char **argv) {
    int clean = argc == 2 && leaves_nothing(argv[1], 0) && leaves_nothing("localhost:4433", 1);
    puts(clean ? "no thread and no socket is left" : "something is left behind");
    return !clean;
}
