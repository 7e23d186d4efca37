//! The game without its window, against its own server. The public SDK reads the real clock, so these wait for what
//! they expect, and never for a time.

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use macroquad::math::{Vec2, Vec3Swizzles};

use super::{Button, Controls, Game, NetworkSettings};
use crate::{
    host::Host,
    scene::{Look, Role, Scene, Tone},
};

const FRAME: Duration = Duration::from_millis(5);
/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Session {
    game: Game,
    host: Host,
    folder: tempfile::TempDir,
}

impl Session {
    /// The arena without its minions, and with these changes to its text.
    fn start(bots: u8, delay: u32, changes: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../content/arena")).unwrap() {
            let file = file.unwrap();
            let text = fs::read_to_string(file.path()).unwrap().replace("  { archetype = ", "# ");
            let text = changes.iter().fold(text, |text, (old, new)| text.replace(old, new));
            fs::write(folder.path().join(file.file_name()), text).unwrap();
        }
        let host = Host::start(Some(folder.path()), bots, None).unwrap();
        let game = Game::new(host.connect().unwrap(), NetworkSettings { delay, loss: 0, prediction: true });
        let mut session = Self { game, host, folder };
        session.hold(&[], "the hero showed", |scene| scene.hero.is_some() && scene.banner.is_none());
        session
    }

    #[track_caller]
    fn hold(&mut self, buttons: &[Button], what: &str, done: impl FnMut(&Scene<'_>) -> bool) {
        self.play(Controls::new(Vec2::ZERO, Vec2::new(0.0, 4.0), |button| buttons.contains(&button)), what, done);
    }

    #[track_caller]
    fn play(&mut self, controls: Controls, what: &str, mut done: impl FnMut(&Scene<'_>) -> bool) {
        let start = Instant::now();
        loop {
            self.game.update(&controls, FRAME.as_secs_f32());
            let scene = self.game.scene();
            if done(&scene) {
                return;
            }
            assert!(start.elapsed() < PATIENCE, "it never happened that {what}: {:?}", scene.notes);
            thread::sleep(FRAME);
        }
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let path = self.folder.path().join(file);
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
    }
}

fn ghost_distance(scene: &Scene<'_>) -> f32 {
    scene.figures[0].place.distance(scene.ghost.unwrap())
}

fn noted(scene: &Scene<'_>, tone: Tone, text: &str) -> bool {
    scene.notes.iter().any(|note| note.tone == tone && note.detail.contains(text))
}

#[test]
fn the_hero_runs_ahead_of_the_ghost_unless_prediction_is_off() {
    let mut session = Session::start(0, 300, &[]);
    let walk = |x| Controls::new(Vec2::new(x, 0.0), Vec2::ZERO, |_| false);
    session.play(walk(1.0), "the hero led", |scene| scene.figures[0].place.x > scene.ghost.unwrap().x + 1.5);
    session.hold(&[], "the ghost caught up", |scene| ghost_distance(scene) < 0.01);

    session.game.apply_settings(NetworkSettings { prediction: false, ..session.game.settings() });
    let start = session.game.scene().ghost.unwrap().x;
    session.play(walk(-1.0), "the hero walked back", |scene| {
        assert!(scene.figures[0].place.x >= scene.ghost.unwrap().x - 0.01, "it is never ahead");
        scene.ghost.unwrap().x < start - 2.0
    });
}

#[test]
fn a_click_aims_a_meteor_and_fires_no_gun() {
    let mut session = Session::start(0, 0, &[]);
    session.hold(&[Button::Meteor], "it asked for a target", |scene| scene.target.is_some());
    let mut fell = false;
    session.hold(&[Button::Fire], "it landed on the cursor", |scene| {
        assert!(scene.flashes.iter().all(|flash| flash.look != Look::Shot));
        if scene.missiles.iter().any(|missile| missile.velocity.y < 0.0) {
            fell = true;
        }
        scene.flashes.iter().any(|it| it.look == Look::Blast && it.place.xz().distance(Vec2::new(0.0, 4.0)) < 0.1)
    });
    let hero = session.game.scene().hero.unwrap();
    assert!(fell && hero.bars[1].0 < 100.0);
    assert!(hero.skills.iter().all(|skill| skill.cooldown.is_some() == (skill.name == "meteor")));
}

#[test]
fn a_rollback_shows_with_its_reason() {
    // The server stuns whoever jumps, which the client cannot foresee.
    let trap = r#"
        [abilities.trap]
        net = "server_only"
        triggers = [{ event = "Event.Gun.Ready" }]
        do = [{ apply = "stun" }]

        [abilities.aim]"#;
    let changes = [
        ("[abilities.aim]", trap),
        ("\"harden\", \"keep_score\"]", "\"trap\"]"),
        ("{ cue = \"Cue.Jump\" }", "{ event = \"Event.Gun.Ready\" }"),
    ];
    let mut session = Session::start(0, 600, &changes);
    session.hold(&[Button::Jump], "the hero jumped", |scene| scene.figures[0].place.y > 0.3);
    session.hold(&[Button::Dash], "the dash was taken back", |scene| {
        noted(scene, Tone::Rejection, "State.Debuff.Stun")
            && scene.notes.iter().any(|note| note.tone == Tone::Rollback && !note.detail.is_empty())
            && scene.flashes.iter().any(|flash| flash.look == Look::Rollback)
    });
    let scene = session.game.scene();
    assert!(scene.figures[0].stunned && scene.hero.unwrap().effects.iter().any(|effect| effect.name == "Stunned"));
}

#[test]
fn bots_join_and_fight() {
    let mut session = Session::start(3, 0, &[]);
    session.hold(&[], "a bot was hurt", |scene| {
        let mut bots = scene.figures.iter().filter(|figure| figure.role == Role::Player);
        let damage = scene.flashes.iter().any(|flash| matches!(flash.look, Look::Damage(_)));
        bots.clone().count() == 3 && bots.any(|bot| bot.health < 1.0) && damage
    });
}

#[test]
fn it_follows_a_saved_game_and_keeps_the_old_one_over_a_broken_file() {
    let mut session = Session::start(0, 0, &[]);
    // The new attribute moves the ids of others.
    session.edit("hero.toml", "max_mana = { base = 100", "luck = { base = 7 }\nmax_mana = { base = 250");
    session.hold(&[], "the bar grew", |scene| scene.hero.as_ref().is_some_and(|hero| hero.bars[1] == (100.0, 250.0)));

    session.edit("hero.toml", "\"keep_score\"", "\"keep_scores\"");
    let Session { game, host, .. } = &mut session;
    let start = Instant::now();
    let error = loop {
        if let Some(error) = host.poll_error() {
            break error;
        }
        assert!(start.elapsed() < PATIENCE, "the broken file was never reported");
        thread::sleep(FRAME);
        game.update(&Controls::default(), FRAME.as_secs_f32());
    };
    assert!(error.contains("keep_scores"));
    session.hold(&[Button::Sprint], "it played on", |scene| scene.hero.as_ref().unwrap().bars[2].0 < 90.0);
    assert_eq!(session.game.scene().hero.unwrap().bars[1].1, 250.0);
}
