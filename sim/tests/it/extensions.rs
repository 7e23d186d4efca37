//! A game's own functions, actions, waits and components, on the server and in prediction.

use std::sync::mpsc;

use portent_sim::{internal::*, *};

use crate::fixture::{Game, rules};

const GAME: &str = r#"
tags = { "State.Wet" = "", "Cue.Pop" = "" }
extensions = { twice = "shared", tally = "shared", secret = "server", loaded = "shared", spy = "server" }
attributes.stats = { score = { base = 0 } }
archetypes.unit = { attribute_sets = ["stats"], abilities = ["count", "gamble", "watch", "gated"] }
[effects]
watched = { duration = "1s", period = "1s", ext.spy = { name = "'eye'" } }
plain = {}
[abilities]
count = { do = [{ ext.tally = { by = "ext.twice(3)" } }] }
gamble = { do = [{ attribute = "score", add = 1 }, { if = "ext.secret() > 0", then = [{ attribute = "score", add = 10 }] }, { attribute = "score", add = 100 }] }
watch = { on = [{ ext.loaded = { at = 12 }, do = [{ attribute = "score", add = 1000 }, "end"] }] }
gated = { requires = "ext.secret() > 0" }
"#;

struct Spy(mpsc::Sender<String>);

impl Spy {
    fn say(&self, scope: &Scope<'_>, what: &str) {
        let _ = self.0.send(format!("{} {what}", scope.text("name").unwrap()));
    }
}

impl Component for Spy {
    fn validate(&self, used: &ComponentUse<'_>) -> Result<(), String> {
        if used.lasts() { Ok(()) } else { Err("it needs a duration".into()) }
    }

    fn can_apply(&self, scope: &Scope<'_>) -> Result<(), Refusal> {
        self.say(scope, "can apply");
        Ok(())
    }

    fn standing(&self, scope: &Scope<'_>) -> EffectStanding {
        let wet = scope.world().entity(scope.holder()).unwrap().has_tag(scope.rules().tag("State.Wet").unwrap());
        if wet { EffectStanding::Inhibited } else { EffectStanding::Active }
    }

    fn allows(&self, scope: &Scope<'_>, opposed: Opposed<'_>) -> Result<(), Refusal> {
        let plain =
            matches!(opposed, Opposed::Application(spec) if Some(spec.effect()) == scope.rules().effect("plain"));
        if plain { Err(Refusal::Custom(7)) } else { Ok(()) }
    }

    fn added(&self, scope: &mut ScopeMut<'_>) {
        self.say(&scope.read(), "added");
    }

    fn applied(&self, scope: &mut ScopeMut<'_>) {
        self.say(&scope.read(), "applied");
    }

    fn executed(&self, scope: &mut ScopeMut<'_>) {
        self.say(&scope.read(), "executed");
    }

    fn inhibition_changed(&self, scope: &mut ScopeMut<'_>, inhibited: bool) {
        self.say(&scope.read(), if inhibited { "off" } else { "on" });
    }

    fn resumed(&self, scope: &mut ScopeMut<'_>) {
        self.say(&scope.read(), "resumed");
    }

    fn removed(&self, scope: &mut ScopeMut<'_>, reason: Removal) {
        self.say(&scope.read(), &format!("{reason:?}"));
    }
}

fn shared() -> Extensions {
    let score = |scope: &Scope<'_>| scope.world().entity(scope.holder())?.attribute(scope.rules().attribute("score")?);
    Extensions::new()
        .function("twice", |scope| Some(scope.number(0)? * 2.0))
        .wait("loaded", move |scope| Some(score(scope)? >= scope.number("at")?))
        .action("tally", |scope| {
            let read = scope.read();
            let (holder, total) = (read.holder(), read.stored(3) + read.number("by").unwrap());
            let (score, pop) = (read.rules().attribute("score").unwrap(), read.rules().tag("Cue.Pop").unwrap());
            scope.store(3, total).unwrap();
            assert_eq!(scope.store(16, 1.0), Err(Refusal::Invalid));
            scope.world_mut().modify(holder, score, Operation::Override, total, None).unwrap();
            (0..2).for_each(|_| scope.world_mut().cue(holder, pop, total, Some(holder)).unwrap());
        })
}

fn all(spy: mpsc::Sender<String>) -> Extensions {
    shared().function("secret", |_| Some(1.0)).component("spy", Spy(spy))
}

fn predictor(game: &Game, entity: EntityId) -> World {
    let mut world = World::predicting(World::builder(&game.rules).extensions(&shared())).unwrap();
    let mut seen = EntityState::default();
    game.world.state(entity).unwrap().project(&game.rules, Audience::Owner, &mut seen);
    world.restore(&seen, game.world.tick());
    world
}

#[test]
fn a_component_hears_each_step_and_may_start_its_effect_inhibited() {
    let (spy, heard) = mpsc::channel();
    let mut game = Game::extended(GAME, &all(spy));
    let (a, wet) = (game.spawn(), game.tag("State.Wet"));
    game.world.add_tag(a, wet).unwrap();
    let handle = game.apply("watched", a).unwrap();
    assert_eq!(game.world.inhibition(handle), Some(Inhibition::Component(Some("spy".into()))));
    game.apply("plain", a);
    game.world.remove_tag(a, wet).unwrap();
    assert_eq!(game.world.apply(&game.spec("plain"), a), Err(Refusal::Custom(7)));
    game.steps(30);
    let expected = ["can apply", "added", "applied", "on", "resumed", "executed", "off", "Expired"];
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), expected.map(|what| format!("eye {what}")));
}

#[test]
fn shared_extensions_are_predicted_with_the_same_state_and_identities() {
    let mut game = Game::extended(GAME, &all(mpsc::channel().0));
    let a = game.spawn();
    let mut client = predictor(&game, a);
    game.events();
    let commands = ["watch", "count", "count"].map(|name| Command::Activate(game.ability(name)));
    for world in [&mut game.world, &mut client] {
        (1..).zip(commands).for_each(|(key, command)| world.command(a, Key::new(key), command).result.unwrap());
    }
    assert_eq!(game.value(a, "score"), 1012.0);
    assert_eq!(client.state(a), game.world.state(a));
    let events = game.events();
    assert_eq!(client.drain_events().collect::<Vec<_>>(), events);
    let cues = events.iter().filter(|event| matches!(event.kind, EventKind::Cue { .. }));
    let identities: std::collections::BTreeSet<_> =
        cues.map(|cue| (cue.cause.key.unwrap(), cue.cause.identity)).collect();
    assert_eq!(identities.len(), 4);
}

#[test]
fn a_client_leaves_what_needs_the_servers_extensions_to_the_server() {
    let mut game = Game::extended(GAME, &all(mpsc::channel().0));
    let a = game.spawn();
    let mut client = predictor(&game, a);
    let activate = |world: &mut World, name| {
        world.command(a, Key::new(1), Command::Activate(game.rules.ability(name).unwrap())).result
    };
    assert_eq!(activate(&mut client, "gated"), Err(Refusal::Unknown));
    assert_eq!(client.apply(&game.spec("watched"), a), Err(Refusal::Unknown));
    assert_eq!((activate(&mut client, "gamble"), activate(&mut game.world, "gamble")), (Ok(()), Ok(())));
    assert_eq!(
        (client.entity(a).unwrap().attribute(game.attribute("score")), game.value(a, "score")),
        (Some(1.0), 111.0)
    );
    assert!(client.state(a).unwrap().runs[0].suspended);
}

#[test]
fn a_missing_or_unfit_extension_is_named() {
    let error = |text: &str, extensions: Extensions| {
        World::builder(&rules(text)).extensions(&extensions).build().unwrap_err().to_string()
    };
    let wrong_kind = all(mpsc::channel().0).action("secret", |_| {});
    assert_eq!(
        error(GAME, wrong_kind),
        "the game uses `ext.secret` as a function, but this program registers no such extension"
    );
    let instant = GAME.replace(r#"duration = "1s", period = "1s", "#, "");
    assert_eq!(error(&instant, all(mpsc::channel().0)), "`ext.spy` refuses effect `watched`: it needs a duration");
}

#[test]
fn a_spec_made_by_an_extension_inherits_the_level_and_the_caller_values() {
    const RELAY: &str = r#"
        extensions = { relay = "server" }
        attributes.stats = { score = { base = 0 } }
        archetypes.unit = { attribute_sets = ["stats"] }
        effects.outer = { on_execute = [{ ext.relay = {} }] }
        effects.inner = { modifiers = [{ attribute = "score", add = "level * caller.points" }] }
    "#;
    let relay = Extensions::new().action("relay", |scope| {
        let read = scope.read();
        let (spec, holder) = (read.new_spec(read.rules().effect("inner").unwrap()), read.holder());
        scope.world_mut().apply(&spec, holder).unwrap();
    });
    let mut game = Game::extended(RELAY, &relay);
    let (a, points) = (game.spawn(), game.rules.caller("points").unwrap());
    game.world.apply(&game.spec("outer").level(3.0).caller(points, 5.0), a).unwrap();
    assert_eq!(game.value(a, "score"), 15.0);
}
