// Plays vault.toml: one prediction is confirmed, and another is rolled back. It exits with 0 only if it saw both.
//
//   vault ADDRESS [FINGERPRINT]
//
// The thief raises a shield, which the client and the server agree on. Then the thief opens a chest and casts a
// fireball in the same tick. Only the server knows that the chest stuns, so the client predicts a fireball that never
// happens.

#define _POSIX_C_SOURCE 200809L

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "portent.h"

enum { FRAMES_MAX = 6000 };

typedef struct {
    PortentClient client;
    PortentAbilityId shield, open_chest, fireball;
    PortentAttributeId mana;
    uint64_t shield_key, fireball_key;
    float mana_predicted;
    bool confirmed, rejected, rolled_back;
} Game;

static void check(Game *game, PortentResult result) {
    if (result != PORTENT_OK) {
        fprintf(stderr, "error: %s\n", portent_error(&game->client, result));
        portent_destroy(&game->client);
        exit(EXIT_FAILURE);
    }
}

static uint32_t find(Game *game, PortentTable table, const char *name) {
    uint32_t id;
    check(game, portent_find(&game->client, table, name, &id));
    return id;
}

static float mana(Game *game) {
    PortentAttributeValue value = {.size = sizeof value};
    check(game, portent_attribute(&game->client, PORTENT_ME, game->mana, &value));
    return value.current;
}

static void print_effects(Game *game) {
    PortentActiveEffect effect = {.size = sizeof effect};
    for (uint32_t i = 0; portent_effect_at(&game->client, PORTENT_ME, i, &effect) == PORTENT_OK; i++) {
        const char *name;
        check(game, portent_name(&game->client, PORTENT_TABLE_EFFECT, effect.effect, &name));
        printf("effect %s, %.0f s left\n", name, effect.remaining);
    }
}

static void handle(Game *game, const PortentEvent *event) {
    const char *why;
    switch (event->kind) {
    case PORTENT_EVENT_JOINED:
        game->shield = find(game, PORTENT_TABLE_ABILITY, "shield");
        game->open_chest = find(game, PORTENT_TABLE_ABILITY, "open_chest");
        game->fireball = find(game, PORTENT_TABLE_ABILITY, "fireball");
        game->mana = find(game, PORTENT_TABLE_ATTRIBUTE, "mana");
        check(game, portent_activate(&game->client, game->shield));
        break;
    case PORTENT_EVENT_ISSUED:
        if (event->predicted && event->ability == game->shield) {
            game->shield_key = event->key;
            printf("shield predicted, mana %g\n", mana(game));
        } else if (event->predicted && event->ability == game->fireball) {
            game->fireball_key = event->key;
            game->mana_predicted = mana(game);
            printf("fireball predicted, mana %g\n", mana(game));
        }
        break;
    case PORTENT_EVENT_CONFIRMED:
        if (event->key == game->shield_key) {
            game->confirmed = true;
            printf("shield confirmed, mana %g\n", mana(game));
            check(game, portent_activate(&game->client, game->open_chest));
            check(game, portent_activate(&game->client, game->fireball));
        }
        break;
    case PORTENT_EVENT_REJECTED:
        check(game, portent_event_text(&game->client, &why));
        printf("rejected: %s\n", why);
        game->rejected = event->key == game->fireball_key && event->refusal == PORTENT_REFUSAL_FORBIDDEN_TAG;
        break;
    case PORTENT_EVENT_ROLLED_BACK:
        printf("rolled back, mana %g\n", mana(game));
        game->rolled_back |= event->key != 0 && event->key == game->fireball_key;
        break;
    case PORTENT_EVENT_CLOSED:
        check(game, portent_event_text(&game->client, &why));
        fprintf(stderr, "closed: %s\n", why);
        check(game, PORTENT_NOT_PLAYING);
        break;
    default:
        break;
    }
}

static void frame(Game *game) {
    check(game, portent_update(&game->client));
    PortentEvent event = {.size = sizeof event};
    while (portent_poll_event(&game->client, &event) == PORTENT_OK) {
        handle(game, &event);
    }
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s ADDRESS [FINGERPRINT]\n", argv[0]);
        return EXIT_FAILURE;
    }
    Game game = {0}; // Zeroes the PortentClient in it.
    PortentOptions options = {.size = sizeof options, .address = argv[1], .fingerprint = argv[2]};
    check(&game, portent_connect(&game.client, &options));

    for (int i = 0; i < FRAMES_MAX && !(game.rejected && game.rolled_back); i++) {
        frame(&game);
        nanosleep(&(struct timespec){.tv_nsec = 10 * 1000 * 1000}, NULL);
    }
    print_effects(&game);
    bool refunded = game.mana_predicted == 60 && mana(&game) == 90;
    check(&game, portent_destroy(&game.client));

    bool saw_all = game.confirmed && game.rejected && game.rolled_back && refunded;
    puts(saw_all ? "one prediction was confirmed, and one rolled back" : "the game did not go as it should");
    return saw_all ? EXIT_SUCCESS : EXIT_FAILURE;
}
