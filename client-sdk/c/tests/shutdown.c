// Destroying a client leaves no thread and no socket, even while the server's name is being looked up, so the library
// can be unloaded at once. It is a program of its own, because it counts all the threads of its process.

#define _GNU_SOURCE

#include <dirent.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "portent.h"

static _Atomic int lookups_begun, lookups_ended;

// Stands in for the system's resolver, so that a lookup is still under way when the client is destroyed.
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    (void)host, (void)service, (void)hints, (void)found;
    lookups_begun++;
    usleep(500 * 1000);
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

static int leaves_nothing(const char *address) {
    int before = held();
    PortentClient client = {0};
    PortentOptions options = {.size = sizeof options, .address = address};
    if (portent_connect(&client, &options) != PORTENT_OK || portent_update(&client) != PORTENT_OK) {
        return 0;
    }
    int during = held();
    if (portent_destroy(&client) != PORTENT_OK || lookups_begun != lookups_ended) {
        return 0;
    }
    // The kernel lists a joined thread for a moment longer.
    for (int i = 0; i < 100 && held() != before; i++) {
        usleep(1000);
    }
    return during > before && held() == before;
}

int main(int argc, char **argv) {
    int clean = argc == 2 && leaves_nothing(argv[1]) && leaves_nothing("localhost:4433") && lookups_ended == 1;
    puts(clean ? "no thread and no socket is left" : "something is left behind");
    return !clean;
}
