//! Rules and states from a peer are checked before anything indexes by them.

use portent_sim::{internal::*, *};

fn refusal(spoil: impl FnOnce(&mut RulesData)) -> String {
    let mut data = portent_content::arena().data().clone();
    spoil(&mut data);
    Rules::from_data(data).unwrap_err().to_string()
}

#[test]
fn rules_that_could_not_be_run_are_refused_with_the_cause() {
    let last = |data: &RulesData| ExprId::from_index(data.exprs.len() - 1);
    let cases = [
        (refusal(|data| data.effects[0].cues.push(TagId::from_index(9999))), "TagId(9999)"),
        (refusal(|data| data.exprs.push(Node::Number(f32::NAN))), "not finite"),
        (
            refusal(|data| data.exprs.push(Node::Unary(Unary::Not, ExprId::from_index(data.exprs.len())))),
            "refers to itself",
        ),
        (refusal(|data| (0..70).for_each(|_| data.exprs.push(Node::Unary(Unary::Not, last(data))))), "nests deeper"),
        (
            refusal(|data| (0..20).for_each(|_| data.exprs.push(Node::Binary(Binary::Add, last(data), last(data))))),
            "has over",
        ),
        (refusal(|data| data.tags[0].parent = Some(TagId::from_index(1))), "does not follow its parent"),
        (
            refusal(|data| data.attributes[0].max = Some(Bound::Attribute(AttributeId::from_index(0)))),
            "depend on itself",
        ),
        (refusal(|data| data.abilities[0].states.clear()), "has no state"),
        (refusal(|data| data.curves.push(Curve::default())), "do not rise"),
        (refusal(|data| data.room.floor[1] = data.room.floor[0]), "the floor or a box is empty"),
    ];
    for (message, cause) in cases {
        assert!(message.contains(cause), "{message:?} does not say {cause:?}");
    }
}

#[test]
fn a_state_that_could_not_be_run_is_refused() {
    let rules = portent_content::arena();
    let mut world = World::new(&rules).unwrap();
    let hero = world.spawn(NewEntity::new(rules.archetype("hero").unwrap())).unwrap();
    let state = world.state(hero).unwrap();
    assert_eq!(state.validate(&rules), Ok(()));
    let spoilers: [fn(&mut EntityState); 7] = [
        |state| state.archetype = ArchetypeId::from_index(99),
        |state| _ = state.attributes.remove(state.attributes.len() - 1),
        |state| state.effects[0].def = EffectId::from_index(9999),
        |state| state.effects[0].period.as_mut().unwrap().every = Span(0),
        |state| state.runs[0].state = 200,
        |state| state.grants[0].ability = AbilityId::from_index(9999),
        |state| state.avatar.as_mut().unwrap().position.0[0] = Num::UNKNOWN,
    ];
    for (index, spoil) in spoilers.into_iter().enumerate() {
        let mut spoiled = state.clone();
        spoil(&mut spoiled);
        assert!(spoiled.validate(&rules).is_err(), "case {index}");
        assert!(
            spoiled.validate_after(state, &rules).is_err(),
            "case {index}, after the state that it was copied from"
        );
    }
}
