//! Everything about one entity, with names in place of ids.

use portent_sim::{
    Contribution, Effect, Entity, EntityId, Explanation, Key, ModifierStanding, Rules, RunningAbility, World,
};
use serde::Serialize;

use super::{Journal, findings::EntityRow, journal::Verdict};

#[derive(Serialize)]
pub(super) struct EntityDetail {
    #[serde(flatten)]
    row: EntityRow,
    position: Option<[f32; 3]>,
    attributes: Vec<AttributeRow>,
    effects: Vec<EffectRow>,
    tags: Vec<(String, u32)>,
    runs: Vec<RunRow>,
    verdicts: Vec<VerdictRow>,
}

#[derive(Serialize)]
struct AttributeRow {
    name: String,
    current: f32,
    base: f32,
    debt: f32,
    min: Option<f32>,
    max: Option<f32>,
    modifiers: Vec<ModifierRow>,
}

#[derive(Serialize)]
struct ModifierRow {
    effect: String,
    operation: &'static str,
    magnitude: f32,
    channel: u8,
    /// Why it does not count.
    ignored: Option<&'static str>,
}

#[derive(Serialize)]
struct EffectRow {
    name: String,
    source: Option<EntityId>,
    stacks: u32,
    remaining: Option<f32>,
    duration: Option<f32>,
    inhibition: Option<String>,
}

#[derive(Serialize)]
struct RunRow {
    ability: String,
    state: String,
    elapsed: f32,
    key: Option<Key>,
    wants_target: bool,
}

#[derive(Serialize)]
struct VerdictRow {
    tick: u64,
    key: Key,
    ability: Option<String>,
    refusal: Option<String>,
}

impl EntityDetail {
    pub fn of(world: &World, entity: Entity<'_>, row: EntityRow, journal: &Journal) -> Self {
        let rules = world.rules();
        let explanations = entity.attributes().filter_map(|(attribute, _)| world.explain(entity.id(), attribute));
        Self {
            row,
            position: entity.position(),
            attributes: explanations.map(|explanation| AttributeRow::of(rules, explanation)).collect(),
            effects: entity.effects().map(|effect| EffectRow::of(world, effect)).collect(),
            tags: entity.tags().map(|(tag, count)| (rules.tag_name(tag).to_owned(), count)).collect(),
            runs: entity.runs().map(|run| RunRow::of(rules, run)).collect(),
            verdicts: journal.verdicts(entity.id()).map(|verdict| VerdictRow::of(rules, verdict)).collect(),
        }
    }
}

impl AttributeRow {
    fn of(rules: &Rules, Explanation { attribute, base, modifiers, debt, min, max, current, .. }: Explanation) -> Self {
        let modifiers = modifiers.into_iter().map(|modifier| ModifierRow::of(rules, modifier)).collect();
        Self { name: rules.attribute_name(attribute).to_owned(), current, base, debt, min, max, modifiers }
    }
}

impl ModifierRow {
    fn of(rules: &Rules, Contribution { effect, operation, magnitude, channel, standing, .. }: Contribution) -> Self {
        let ignored = match standing {
            ModifierStanding::Counts => None,
            ModifierStanding::Inhibited => Some("inhibited"),
            ModifierStanding::ConditionFails => Some("its `if` fails"),
            ModifierStanding::Weaker => Some("not the strongest penalty"),
            ModifierStanding::Overridden => Some("overridden"),
            _ => Some("left out by a hook"),
        };
        Self { effect: rules.effect_name(effect).to_owned(), operation: operation.name(), magnitude, channel, ignored }
    }
}

impl EffectRow {
    fn of(world: &World, effect: Effect<'_>) -> Self {
        Self {
            name: world.rules().effect_name(effect.id()).to_owned(),
            source: effect.spec().source(),
            stacks: effect.stacks(),
            remaining: effect.remaining(),
            duration: effect.duration(),
            inhibition: world.inhibition(effect.handle()).map(|why| why.describe(world.rules())),
        }
    }
}

impl RunRow {
    fn of(
        rules: &Rules,
        RunningAbility { ability, state, elapsed, key, wants_target, .. }: RunningAbility<'_>,
    ) -> Self {
        Self { ability: rules.ability_name(ability).to_owned(), state: state.to_owned(), elapsed, key, wants_target }
    }
}

impl VerdictRow {
    fn of(rules: &Rules, &Verdict { tick, key, ability, result }: &Verdict) -> Self {
        let ability = ability.map(|ability| rules.ability_name(ability).to_owned());
        Self { tick: tick.get(), key, ability, refusal: result.err().map(|refusal| refusal.describe(rules)) }
    }
}
