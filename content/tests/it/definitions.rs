//! Each key reaches the field of the rules that it stands for.

use portent_sim::{AbilityId, AttributeId, EffectId, Operation, Rules, TagId, internal::*};

use crate::folder::Folder;

struct Game(Rules);

impl Game {
    #[track_caller]
    fn new(text: &str) -> Self {
        Self(Folder::over_base(text).rules())
    }

    fn effect(&self, name: &str) -> &EffectDef {
        &self.0.data()[self.effect_id(name)]
    }

    fn ability(&self, name: &str) -> &AbilityDef {
        &self.0.data()[self.ability_id(name)]
    }

    fn effect_id(&self, name: &str) -> EffectId {
        self.0.effect(name).unwrap()
    }

    fn ability_id(&self, name: &str) -> AbilityId {
        self.0.ability(name).unwrap()
    }

    fn attribute(&self, name: &str) -> AttributeId {
        self.0.attribute(name).unwrap()
    }

    fn tag(&self, name: &str) -> TagId {
        self.0.tag(name).unwrap()
    }

    /// Equal nodes are shared, so a number has one id.
    fn number(&self, number: f32) -> ExprId {
        ExprId::from_index(self.0.data().exprs.iter().position(|node| *node == Node::Number(number)).unwrap())
    }
}

#[test]
fn a_tag_declares_its_ancestors_and_ignores_case_and_spaces() {
    let game = Game::new(r#"tags = { " state . debuff.Slow " = "", "Zed" = "", "STATE.Wet" = "" }"#);
    let names: Vec<_> = game.0.tags().map(|tag| game.0.tag_name(tag)).filter(|name| name.starts_with('S')).collect();
    assert_eq!(names, ["State", "State.Debuff", "State.Debuff.Stun", "State.Debuff.Slow", "State.Dead", "State.Wet"]);
    assert!(game.0.tag_matches(game.tag("STATE.DEBUFF.SLOW"), game.tag("State")));
    assert!(!game.0.tag_matches(game.tag("State"), game.tag("State.Wet")));
}

#[test]
fn own_keys_replace_inherited_ones_and_tag_lists_add_up() {
    let game = Game::new(
        r#"
        effects.child = { extends = "parent", tags = ["State.Dead", "Event"], stacking.limit = 3 }
        effects.parent = { extends = "elder", duration = 2, tags = ["Event"], stacking = { by = "source", limit = 9 } }
        effects.elder = { duration = 7, period = 4, cues = ["Cue.Hit"], tags = ["Cue"] }
        "#,
    );
    let child = game.effect("child");
    assert_eq!((child.lifetime, child.period), (Lifetime::For(game.number(2.0)), Some(game.number(4.0))));
    assert_eq!(child.stacking, Some(Stacking { limit: Some(game.number(3.0)), ..Stacking::default() }));
    assert_eq!(child.cues, [game.tag("Cue.Hit")]);
    assert_eq!(
        child.components,
        [ComponentDef::Tags(Tags(["Cue", "Event", "State.Dead"].map(|t| game.tag(t)).into()))]
    );
}

#[test]
fn an_empty_list_switches_off_an_inherited_ending_condition() {
    let game = Game::new(
        r#"
        effects = { a = { duration = 1, remove_when.any = ["State"] }, b = { extends = "a", remove_when = [] } }
        abilities = { a.cancel_when.any = ["State"], b = { extends = "a", cancel_when = [] } }
        "#,
    );
    assert_eq!((game.effect("a").components.len(), game.effect("b").components.len()), (1, 0));
    assert!(game.ability("a").cancel_when.is_some() && game.ability("b").cancel_when.is_none());
}

#[test]
fn an_archetype_has_its_sets_attributes_with_its_own_bases() {
    let game = Game::new(
        r#"
        attributes.more.mana = { base = "curve('power', 5)", min = 0, max = "health", visible = "server", if_max_changes = "keep_ratio", penalties = "strongest", bonus = "absorbs" }
        archetypes.mage = { attribute_sets = ["more", "vitals"], values.armor = 7, replication = "full", avatar = { height = 2, speed = "mana" } }
        "#,
    );
    let data = game.0.data();
    let mana = game.attribute("mana");
    let mage = &data[game.0.archetype("mage").unwrap()];
    let bases = [("health", 100.0), ("armor", 7.0), ("damage", 0.0), ("mana", 30.0)];
    assert_eq!(mage.attributes, bases.map(|(name, base)| (game.attribute(name), base)));
    let avatar = mage.avatar.as_ref().unwrap();
    assert_eq!((avatar.radius, avatar.height, mage.full_replication), (0.4, 2.0, true));
    assert_eq!(data[avatar.speed], Node::Attribute(Role::Holder, mana, Reading::Current));
    let def = &data[mana];
    assert_eq!((def.min, def.max), (Some(Bound::Number(0.0)), Some(Bound::Attribute(game.attribute("health")))));
    assert!(
        def.keep_ratio && def.strongest_penalty && def.bonus == Bonus::Absorbs && def.visible == Visibility::Server
    );
}

#[test]
fn an_effect_keeps_its_modifiers_stacking_and_ui() {
    let game = Game::new(
        r#"
        [effects.a]
        duration = "infinite"
        scale_with_stacks = false
        modifiers = [
          { attribute = "armor", add = 2, channel = 3, priority = -4, if = "level > 1" }, { attribute = "armor", multiply = 2 },
          { attribute = "armor", divide = 2 }, { attribute = "armor", compound = 2 },
          { attribute = "armor", add_final = 2 }, { attribute = "armor", override = 2 },
        ]
        stacking = { by = "source", duration = "extend", period = "keep", expire = "each" }
        overflow = { rule = "full", deny = true }
        ui = { name = " A ", visible = true, bar = { width = 0x10, colors = ["red", 1.5] } }
        "#,
    );
    let effect = game.effect("a");
    let id = game.effect_id("a");
    use Operation::*;
    let operations: Vec<_> = effect.modifiers.iter().map(|modifier| modifier.operation).collect();
    assert_eq!(operations, [Add, Multiply, Divide, Compound, AddFinal, Override]);
    let first = &effect.modifiers[0];
    assert_eq!((first.channel, first.priority, first.condition.len(), effect.scale_with_stacks), (3, -4, 1, false));
    let duration = StackDuration::Extend;
    let expire = StackExpiry::Each;
    let rules = Stacking { by_source: true, duration, keep_period: true, expire, ..Stacking::default() };
    assert_eq!(effect.stacking, Some(Stacking { overflow_only_when_full: true, deny_overflow: true, ..rules }));
    let ui = ["name", "visible", "bar.width", "bar.colors.1"].map(|key| game.0.effect_ui(id, key).unwrap());
    assert_eq!(ui, [" A ", "true", "16", "1.5"]);
}

#[test]
fn each_key_of_an_effect_makes_its_component() {
    for (key, component) in [
        ("grants_tags = ['State']", "GrantsTags("),
        ("blocks_abilities = ['State']", "BlocksAbilities("),
        ("blocks_inputs = ['dodge']", "BlocksInputs("),
        ("grants_abilities = ['roll']", "level: None, live: false, input: None, if_lost: Cancel"),
        (
            "grants_abilities = [{ ability = 'roll', input = 'alt', if_lost = 'keep' }]",
            "Some(InputId(1)), if_lost: Keep",
        ),
        ("requires = [{ none = ['State'] }, 'level > 1']", "Requires([Tags(QueryId(0)), Expr("),
        ("chance = 0.5", "Chance("),
        ("active_while = false", "ActiveWhile("),
        ("if_resumed = 'execute'", "IfResumed(Execute)"),
        ("remove_when = true", "RemoveWhen("),
        ("immune_to = [{ source_tags.all = ['State'] }]", "source_tags: Some"),
        ("removes = [{ modifies = 'armor' }]", "modifies: Some"),
        ("suppresses = ['stun']", "Suppresses("),
        ("children = ['stun']", "Children("),
        ("on_apply = [{ cue = 'Cue' }]", "OnApply("),
        ("on_expire = [{ cue = 'Cue' }]", "on_expire: Some"),
        ("on_interrupt = [{ cue = 'Cue' }]", "on_interrupt: Some"),
        ("on_end = [{ cue = 'Cue' }]", "on_end: Some"),
        ("if_source_gone = 'remove'", "NeedsSource"),
        ("ext.gate = { who = 'source', kind = \"'fire'\" }", r#"[("who", Role(Source)), ("kind", Text("fire"))]"#),
    ] {
        let game = Game::new(&format!("[effects.a]\nduration = 1\nperiod = 1\n{key}"));
        let components = &game.effect("a").components;
        assert!(components.len() == 1 && format!("{components:?}").contains(component), "{key} gave {components:?}");
    }
}

#[test]
fn an_ability_has_defaults_and_keeps_its_policies() {
    let game = Game::new(
        r#"
        [abilities.a]
        cost = { health = 3, armor = 4 }
        cooldown = "5s"
        commit = "manual"
        instancing = "per_activation"
        cancellable = false
        net = "server_initiated"
        clients_may = ["end"]
        targeting = { pick = "entity", range = 6 }
        triggers = ["granted", { tag_present = "State" }, { tag_added = "State" }, { event = "Event", if = "level > 1" }]
        "#,
    );
    let plain = game.ability("roll");
    let ability = game.ability("a");
    assert!(plain.cancellable == Some(Vec::new()));
    assert!(plain.clients_may_start && plain.clients_may_end && !plain.manual_commit);
    assert_eq!((plain.max_runs, plain.net, plain.input), (1, NetPolicy::Predicted, game.0.input("dodge")));
    assert!(
        ability.cancellable.is_none() && !ability.clients_may_start && ability.clients_may_end && ability.manual_commit
    );
    assert_eq!((ability.max_runs, ability.net), (8, NetPolicy::ServerInitiated));
    let amounts = [("health", 3.0), ("armor", 4.0)].map(|(name, amount)| (game.attribute(name), game.number(amount)));
    assert_eq!(ability.cost, Some(Cost::Amounts(amounts.into())));
    let Some(Cooldown::Time { effect, duration }) = ability.cooldown else { panic!() };
    assert!(game.0.data()[effect].implicit && duration == game.number(5.0));
    let range = Some(game.number(6.0));
    let targeting = Targeting {
        entity: true,
        range,
        line_of_sight: true,
        team: TeamFilter::Any,
        condition: Vec::new(),
        clamps: false,
    };
    assert_eq!(ability.targeting, Some(targeting));
    let state = game.tag("State");
    let kinds = ability.triggers.iter().map(|trigger| trigger.kind);
    use TriggerKind::*;
    assert!(kinds.eq([Granted, TagPresent(state), TagAdded(state), Event(game.tag("Event"))]));
}

#[test]
fn each_wait_is_of_its_own_kind() {
    for (wait, kind) in [
        ("after = 1", "After("),
        ("every = '1s'", "Every("),
        ("every = 'tick'", "EveryTick"),
        ("pressed = 'new'", "Pressed(InputId(1))"),
        ("released = 'dodge'", "Released(InputId(0))"),
        ("event = 'Event'", "Event("),
        ("tag_added = 'State'", "TagAdded("),
        ("tag_removed = 'State'", "TagRemoved("),
        ("when = 'n > 1'", "When("),
        ("attribute_changed = 'armor'", "AttributeChanged("),
        ("effect_applied = 'stun'", "EffectApplied("),
        ("effect_removed = { cooldown = 'roll' }", "EffectRemoved("),
        ("stacks_changed = 'stun'", "StacksChanged("),
        ("target = 'confirmed'", "TargetConfirmed"),
        ("target = 'cancelled'", "TargetCancelled"),
        ("timeline = 'blending_out'", "TimelineBlendingOut"),
        ("timeline = 'finished'", "TimelineFinished"),
        ("timeline = 'interrupted'", "TimelineInterrupted"),
        ("move = 'finished'", "MoveFinished"),
        ("move = 'landed'", "Landed"),
        ("ext.gate = {}", "Extension("),
    ] {
        // A run's `let` is known in every wait, even one that is written before it.
        let game =
            Game::new(&format!("abilities.a = {{ on = [{{ {wait} }}], states.b.do = [{{ let = 'n', value = 1 }}] }}"));
        let found = &game.ability("a").states[0].waits[0].kind;
        assert!(format!("{found:?}").starts_with(kind), "{wait} gave {found:?}");
    }
}

#[test]
fn each_action_is_of_its_own_kind() {
    for (action, expected) in [
        ("{ apply = 'stun', to = 'target', from = 'self' }", "to: Target, from: Holder"),
        ("{ apply = 'stun', stacks = 2, level = 2, caller.n = 2, tags = ['State'] }", "tags: [TagId(0)]"),
        ("{ remove = 'stun', stacks = 1 }", "stacks: Some"),
        ("{ adjust = { cooldown = 'roll' }, remaining = 'remaining - 1s' }", "Adjust {"),
        ("{ add_tag = 'State' }", "AddTag("),
        ("{ remove_tag = 'State' }", "RemoveTag("),
        ("{ event = 'Event', magnitude = 'event.magnitude' }", "magnitude: Some"),
        ("{ activate = { any = ['State'] } }", "Activate { abilities: Tagged"),
        ("{ cancel = 'roll' }", "Cancel(Named"),
        ("{ grant = 'roll', level = 2 }", "level: Some"),
        ("{ revoke = 'roll' }", "Revoke("),
        ("{ if = 'level > 1', else = ['end'] }", "then: None, otherwise: Some"),
        ("{ find = { ray = 5, turn = 2, team = 'enemy', around = 'target' } }", "around: Some(Target), team: Enemy"),
        (
            "{ find = { self = true } }",
            "Everywhere, around: None, team: Any, team_of: Holder, line_of_sight: false, lowest: None, nearest: None, include_self: Some(true)",
        ),
        (
            "{ move = 'dash', speed = 1, duration = 1, toward.away_from = 'instigator' }",
            "Dash { toward: AwayFrom(Instigator)",
        ),
        ("{ move = 'walk', toward = [1, 0, 2] }", "Walk { toward: Point([1.0, 0.0, 2.0])"),
        ("{ move = 'teleport', toward = 'home' }", "Teleport { toward: Home, distance: None"),
        ("{ spawn = 'rock', place = 'target', offset = [0, 'level', 0] }", "place: Some(Target), offset: Some"),
        ("{ go = 'b' }", "Go(1)"),
        ("{ play = 'swing', rate = 2 }", "rate: Some"),
        ("'commit_cost'", "Commit { cost: true, cooldown: false }"),
        ("'commit_cooldown'", "Commit { cost: false, cooldown: true }"),
    ] {
        let game = Game::new(&format!("abilities.a = {{ do = [{action}], states.b = {{}} }}"));
        let found = &game.0.data()[game.ability("a").states[0].actions.unwrap()][0];
        assert!(format!("{found:?}").contains(expected), "{action} gave {found:?}");
    }
}

#[test]
fn a_timeline_is_in_whole_milliseconds_and_in_order() {
    let marks = "[{ at = '400ms', event = 'Cue' }, { at = 0.1004, event = 'Event' }]";
    let game = Game::new(&format!("timelines.a = {{ length = 0.4, blend_out = '50ms', marks = {marks} }}"));
    let timeline = &game.0.data()[game.0.timeline("a").unwrap()];
    assert_eq!((timeline.length, timeline.blend_out), (400, 50));
    assert_eq!(timeline.marks, [(100, game.tag("Event")), (400, game.tag("Cue"))]);
}

#[test]
fn the_room_keeps_its_level_and_its_people() {
    let game = Game::new(
        r#"
        [room]
        player = "hero"
        teams = ["red", "blue"]
        spawn_points.blue = [[1, 0, 2]]
        entities = [{ archetype = "hero", team = "red", place = [3, 0, 4] }]
        floor = { min = [-5, -6], max = [7, 8] }
        boxes = [{ min = [0, 0, 0], max = [1, 2, 3] }]
        gravity = 9
        max_rewind = "250ms"
        "#,
    );
    let hero = game.0.archetype("hero").unwrap();
    let expected = RoomDef {
        player: Some(hero),
        spawn_points: vec![(game.0.team("blue"), [1.0, 0.0, 2.0])],
        entities: vec![Placement { archetype: hero, team: game.0.team("red"), place: [3.0, 0.0, 4.0] }],
        floor: [[-5.0, -6.0], [7.0, 8.0]],
        boxes: vec![[[0.0; 3], [1.0, 2.0, 3.0]]],
        gravity: 9.0,
        max_rewind_millis: 250,
        teams: game.0.teams().collect(),
        ..RoomDef::default()
    };
    assert_eq!(game.0.data().room, expected);
}
