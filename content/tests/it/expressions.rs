//! The grammar and the names of expressions.

use portent_content::{
    Severity::Error,
    internal::{Counted, StepKind, load_scenarios_str},
};
use portent_sim::{
    World,
    internal::{Lifetime, Node, Reading, Role, RulesData, RulesInternal, TagHolder, WorldInternal},
};

use crate::folder::{Folder, assert_each_causes};

/// The rules, and the root of `expression` as the magnitude of a held modifier.
fn compiled(expression: &str) -> (RulesData, Node) {
    let text = format!("effects.a = {{ duration = 1, modifiers = [{{ attribute = 'armor', add = {expression:?} }}] }}");
    let rules = Folder::over_base(&text).rules();
    let data = rules.data().clone();
    let root = data[data[rules.effect("a").unwrap()].modifiers[0].magnitude].clone();
    (data, root)
}

#[test]
fn constants_are_worked_out_with_the_usual_precedence() {
    for (expression, value) in [
        ("1 + 2 * 3", 7.0),
        ("(1 + 2) * 3", 9.0),
        ("8 - 4 - 2", 2.0),
        ("8 / 4 / 2", 1.0),
        ("-2 * -3 + +1", 7.0),
        ("1 + 1 == 2 and 3 >= 3 and 2 != 1 and 1 <= 1", 1.0),
        ("true or false and false", 1.0),
        ("not 1 > 2 and not false", 1.0),
        ("not 1 < 2", 0.0),
        ("250ms + 1.5s + 2 s", 3.75),
        ("1e2 + .5 + 25e-2", 100.75),
        ("min(1, 2) + max(10, 20) + clamp(500, 0, 300) + clamp(-1, 0, 1)", 321.0),
        ("abs(-2) + floor(-1.5) + pow(2, 10)", 1024.0),
        ("if(2 > 1, 10, 20) + if(0, 1, 2)", 12.0),
        ("curve('power', 2) + curve(\"power\", 99)", 45.0),
    ] {
        assert_eq!(compiled(expression).1, Node::Number(value), "{expression}");
    }
}

#[test]
fn a_constant_has_the_bits_that_the_simulation_would_give() {
    let forms = [
        "@ + #", "@ - #", "@ * #", "@ / #", "@ < #", "@ <= #", "@ > #", "@ >= #", "@ == #", "@ != #", "@ and #",
        "@ or #",
    ];
    let calls = [
        "min(@, #)",
        "max(@, #)",
        "pow(abs(@), #)",
        "clamp(1, @, #)",
        "if(@, #, 7)",
        "floor(@) - (not #)",
        "min(@, -@)",
    ];
    for form in forms.into_iter().chain(calls) {
        for [a, b] in [[0.1, 0.7], [-2.5, 3.0], [0.0, 1.5], [1.1, 1.1]] {
            let written = |a: &str, b: &str| format!("'{}' = 0", form.replace('@', a).replace('#', b));
            let both = [
                written(&format!("({a})"), &format!("({b})")),
                written("events(e, \"applied\")", "events(e, \"removed\")"),
            ]
            .join(", ");
            let text = format!(
                "archetypes.a = {{}}\nscenarios.s = {{ entities.e = 'a', steps = [{{ at = 0, expect = {{ {both} }} }}] }}"
            );
            let suite = load_scenarios_str("game.toml", &text).unwrap();
            let StepKind::Expect { expectations, .. } = &suite.scenarios[0].steps[0].kind else { panic!() };
            let [folded, live] = &expectations[..] else { panic!() };
            let probes: Vec<f32> =
                (live.probes.iter()).map(|probe| if probe.kind == Counted::Applied { a } else { b }).collect();
            let value = World::new(&suite.rules).unwrap().evaluate(live.expr, None, &[], &probes).unwrap();
            let Node::Number(constant) = suite.rules.data()[folded.expr] else { panic!("{form} is not folded") };
            assert_eq!(constant.to_bits(), value.to_bits(), "{form} of {a} and {b}");
        }
    }
}

#[test]
fn each_form_compiles_to_its_own_node() {
    type Test = fn(&Node) -> bool;
    let forms: [(&str, Test); 23] = [
        ("level", |node| *node == Node::Level),
        ("stacks", |node| *node == Node::Stacks),
        ("elapsed", |node| *node == Node::Elapsed),
        ("caller.Data.Damage", |node| matches!(node, Node::Caller(_))),
        ("source.health", |node| matches!(node, Node::Attribute(Role::Source, _, Reading::Current))),
        ("base(self.health)", |node| matches!(node, Node::Attribute(Role::Holder, _, Reading::Base))),
        ("bonus(target.health)", |node| matches!(node, Node::Attribute(Role::Target, _, Reading::Bonus))),
        ("through(instigator.health, 2)", |node| {
            matches!(node, Node::Attribute(Role::Instigator, _, Reading::Through(2)))
        }),
        ("curve('power')", |node| matches!(node, Node::Curve(_, None))),
        ("curve('power', stacks)", |node| matches!(node, Node::Curve(_, Some(_)))),
        ("has_tag(reader, 'state.dead')", |node| matches!(node, Node::HasTag(TagHolder::Reader, _))),
        ("has_tag(effect, 'State')", |node| matches!(node, Node::HasTag(TagHolder::Effect, _))),
        ("tag_count(self, 'State')", |node| matches!(node, Node::TagCount(Role::Holder, _))),
        (
            "stacks(target, 'stun')",
            |node| matches!(node, Node::StacksOf(Role::Target, query) if query.effect.is_some()),
        ),
        ("instances(self, 'stun')", |node| matches!(node, Node::Instances(..))),
        (
            "remaining(self, cooldown('roll'))",
            |node| matches!(node, Node::Remaining(_, query) if query.cooldown.is_some()),
        ),
        ("running(self, 'roll')", |node| matches!(node, Node::Running(..))),
        ("granted(self, 'roll')", |node| matches!(node, Node::Granted(..))),
        ("held('dodge')", |node| matches!(node, Node::Held(_))),
        ("source == target", |node| *node == Node::Same(Role::Source, Role::Target)),
        ("distance(self, source)", |node| *node == Node::Distance(Role::Holder, Role::Source)),
        ("allies(self, source)", |node| *node == Node::Allies(Role::Holder, Role::Source)),
        ("ext.gate(source, 2, 'text')", |node| matches!(node, Node::Extension(call) if call.arguments.len() == 3)),
    ];
    for (expression, is_right) in forms {
        let root = compiled(expression).1;
        assert!(is_right(&root), "{expression} gave {root:?}");
    }
}

#[test]
fn each_snapshot_is_its_own_and_knows_whose_it_is() {
    let (data, _) = compiled("snapshot(source.armor) + snapshot( source.armor ) + snapshot(has_tag(self, 'State'))");
    assert_eq!(data.snapshots.iter().map(|snapshot| snapshot.of_target).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn two_draws_are_never_the_same_node() {
    let (data, _) = compiled("(shared_random() + level) - (shared_random() + level)");
    let count = |wanted| data.exprs.iter().filter(|&node| *node == wanted).count();
    assert_eq!((count(Node::SharedRandom), count(Node::Level)), (2, 1));
}

#[test]
fn a_time_is_a_number_of_seconds_or_has_a_unit() {
    for written in ["0.25", "'250ms'", "'0.25s'", "' 1s / 4 '"] {
        let rules = Folder::over_base(&format!("effects.a.duration = {written}")).rules();
        let Lifetime::For(duration) = rules.data()[rules.effect("a").unwrap()].lifetime else { panic!("{written}") };
        assert_eq!(rules.data()[duration], Node::Number(0.25), "{written}");
    }
}

#[test]
fn a_mistake_is_marked_within_the_expression() {
    assert_each_causes(
        Error,
        r#"
        effects.a.chance = "1 +§" => expected a value, but the expression ends
        effects.a.chance = "§" => expected a value
        effects.a.chance = "(1 + 2§" => expected `)`
        effects.a.chance = "1 §2" => expected an operator, found `2`
        effects.a.chance = "0§,5" => a fraction takes a point
        effects.a.chance = "§1.2.3" => is not a number
        effects.a.chance = "3§min" => unknown unit `min`
        effects.a.chance = "50§%" => write a fraction
        effects.a.chance = "level §= 1" => compare with `==`
        effects.a.chance = "level §&& 1" => write `and`
        effects.a.chance = "0 < level §< 2" => comparisons do not chain
        effects.a.chance = "curve(§'power)" => never closed
        effects.a.chance = "§level / (1 - 1)" => divides by zero
        effects.a.chance = "§pow(-1, 0.5)" => no finite value
        effects.a.chance = "2 * source.§helth" => did you mean `health`?
        effects.a.chance = "§sorce.health" => did you mean `source`?
        effects.a.chance = "§health" => as in `self.health`
        effects.a.chance = "§source + 1" => it is an entity
        effects.a.chance = "source == §1" => expected a role
        effects.a.chance = "§clmap(1, 2, 3)" => did you mean `clamp`?
        effects.a.chance = "§clamp(1, 2)" => write `clamp(x, low, high)`
        effects.a.chance = "has_tag(self, §State)" => the tag's name in quotes
        effects.a.chance = "has_tag(self, §'State.Ded')" => did you mean `State.Dead`?
        effects.a.chance = "base(§1)" => expected someone's attribute
        effects.a.chance = "through(self.armor, §10)" => a channel from 0 to 9
        effects.a.duration = "§infinte" => did you mean `infinite`?
        "#,
    );
}
