//! Checks rules that came from anywhere, so that the simulation may index by their ids and recurse into them.

use serde::Serialize;

use super::{Bound, ComponentDef, Cooldown, Cost, Lifetime, MeshDef, NavigationDef, Node, Reading, RulesData, each_id};
use crate::{TickRate, id::AnyId, limits};

/// Why some data is not a game's rules.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid rules: {0}")]
pub struct RulesError(String);

type Checked = Result<(), RulesError>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(RulesError(problem())) }
}

pub(super) fn validate(data: &RulesData) -> Checked {
    require(TickRate::new(data.tick_rate.get()).is_some(), || "the tick rate is not from 10 to 128".into())?;
    require(data.inputs.len() <= limits::INPUTS, || format!("there are over {} inputs", limits::INPUTS))?;
    ids(data)?;
    nesting(data)?;
    tags(data)?;
    attributes(data)?;
    effects(data)?;
    abilities(data)?;
    space(data)
}

fn ids(data: &RulesData) -> Checked {
    let mut dangling = None;
    let finite = each_id(data, |id| {
        let (index, count) = match id {
            AnyId::TagId(id) => (id.index(), data.tags.len()),
            AnyId::AttributeId(id) => (id.index(), data.attributes.len()),
            AnyId::EffectId(id) => (id.index(), data.effects.len()),
            AnyId::AbilityId(id) => (id.index(), data.abilities.len()),
            AnyId::ArchetypeId(id) => (id.index(), data.archetypes.len()),
            AnyId::InputId(id) => (id.index(), data.inputs.len()),
            AnyId::CallerId(id) => (id.index(), data.callers.len()),
            AnyId::CurveId(id) => (id.index(), data.curves.len()),
            AnyId::TimelineId(id) => (id.index(), data.timelines.len()),
            AnyId::SpawnId(id) => (id.index(), data.spawns.len()),
            AnyId::TeamId(id) => (id.index(), data.teams.len()),
            AnyId::SetId(id) => (id.index(), data.sets.len()),
            AnyId::LocalId(id) => (id.index(), data.locals.len()),
            AnyId::ExprId(id) => (id.index(), data.exprs.len()),
            AnyId::BlockId(id) => (id.index(), data.blocks.len()),
            AnyId::QueryId(id) => (id.index(), data.queries.len()),
            AnyId::SnapshotId(id) => (id.index(), data.snapshots.len()),
            AnyId::ExtensionId(id) => (id.index(), data.extensions.len()),
        };
        if index >= count.min(limits::TABLE) {
            dangling = Some(id);
        }
    });
    require(finite, || "a number is not finite".into())?;
    dangling.map_or(Ok(()), |id| Err(RulesError(format!("{id:?} names nothing"))))
}

fn nesting(data: &RulesData) -> Checked {
    tree("an expression", &data.exprs, limits::EXPRESSION_NODES, |id| match id {
        AnyId::ExprId(id) => Some(id.index()),
        AnyId::SnapshotId(id) => Some(data.snapshots[id.index()].value.index()),
        _ => None,
    })?;
    tree("a tag query", &data.queries, limits::EXPRESSION_NODES, |id| match id {
        AnyId::QueryId(id) => Some(id.index()),
        _ => None,
    })?;
    tree("a list of actions", &data.blocks, limits::EXPRESSION_NODES, |id| match id {
        AnyId::BlockId(id) => Some(id.index()),
        _ => None,
    })
}

/// Entries may share children, so size counts each use: it is what an evaluation costs.
fn tree(what: &str, table: &[impl Serialize], most: usize, child: impl Fn(AnyId) -> Option<usize>) -> Checked {
    let mut measures = Vec::<(usize, usize)>::with_capacity(table.len());
    for entry in table {
        let mut depth = 1;
        let mut size = 1;
        let mut ordered = true;
        each_id(entry, |id| match child(id).map(|index| measures.get(index)) {
            Some(Some(&(below, nodes))) => {
                depth = depth.max(below + 1);
                size += nodes;
            }
            Some(None) => ordered = false,
            None => {}
        });
        require(ordered, || format!("{what} refers to itself or to a later one"))?;
        require(depth <= limits::NESTING, || format!("{what} nests deeper than {}", limits::NESTING))?;
        require(size <= most, || format!("{what} has over {most} parts"))?;
        measures.push((depth, size));
    }
    Ok(())
}

fn tags(data: &RulesData) -> Checked {
    let mut path = Vec::new();
    for (index, tag) in data.tags.iter().enumerate() {
        let parent = tag.parent.map(|parent| parent.index());
        while path.last().is_some_and(|&last| Some(last) != parent) {
            path.pop();
        }
        require(path.last().copied() == parent, || format!("tag {:?} does not follow its parent", tag.name))?;
        path.push(index);
        require(path.len() <= limits::NESTING, || format!("tag {:?} is too deep", tag.name))?;
    }
    Ok(())
}

fn attributes(data: &RulesData) -> Checked {
    for curve in &data.curves {
        let rising = !curve.keys.is_empty() && curve.keys.is_sorted_by(|a, b| a[0] < b[0]);
        require(rising, || format!("the keys of curve {:?} do not rise", curve.name))?;
    }
    for attribute in &data.attributes {
        if let (Some(Bound::Number(min)), Some(Bound::Number(max))) = (attribute.min, attribute.max) {
            require(min <= max, || format!("the minimum of {:?} is over its maximum", attribute.name))?;
        }
    }
    for archetype in &data.archetypes {
        let list = &archetype.attributes;
        let valid = list.len() <= limits::ATTRIBUTES && list.is_sorted_by(|a, b| a.0 < b.0);
        require(valid, || format!("the attributes of {:?} are too many or out of order", archetype.name))?;
    }
    let beyond = |node: &Node| matches!(node, Node::Attribute(.., Reading::Through(n)) if *n >= limits::CHANNELS);
    require(!data.exprs.iter().any(beyond), || "an expression reads through a channel that does not exist".into())
}

pub(super) fn bounds_cycle(name: &str) -> RulesError {
    RulesError(format!("the bounds of attribute {name:?} depend on itself, or nest too deep"))
}

pub(super) fn too_many_snapshots(name: &str) -> RulesError {
    RulesError(format!("{name:?} carries over {} snapshots", limits::CARRIED))
}

fn effects(data: &RulesData) -> Checked {
    for effect in &data.effects {
        let few = effect.modifiers.len() <= limits::MODIFIERS
            && effect.cues.len() <= limits::CARRIED
            && effect.caller_defaults.len() <= limits::CARRIED
            && !effect.components.iter().any(
                |component| matches!(component, ComponentDef::Children(children) if children.0.len() > limits::CARRIED),
            );
        require(few, || format!("effect {:?} has too many modifiers, cues, caller values or children", effect.name))?;
        let channels = effect.modifiers.iter().all(|modifier| modifier.channel < limits::CHANNELS);
        require(channels, || format!("effect {:?} uses a channel that does not exist", effect.name))?;
    }
    Ok(())
}

fn abilities(data: &RulesData) -> Checked {
    let instant = |effect: crate::EffectId| data.effects[effect.index()].lifetime == Lifetime::Instant;
    for ability in &data.abilities {
        let few = (1..=limits::PARTS).contains(&ability.states.len())
            && ability.states.iter().all(|state| state.waits.len() + ability.always.len() <= limits::PARTS)
            && ability.while_active.len() <= limits::CARRIED;
        require(few, || format!("ability {:?} has no state, or too many states, waits or effects", ability.name))?;
        let cost = !matches!(ability.cost, Some(Cost::Effect(effect)) if !instant(effect));
        require(cost, || format!("the cost of ability {:?} is not instant", ability.name))?;
        let cooldown = match ability.cooldown {
            Some(Cooldown::Effect(effect) | Cooldown::Time { effect, .. }) => !instant(effect),
            None => true,
        };
        require(cooldown, || format!("the cooldown of ability {:?} does not last", ability.name))?;
    }
    for timeline in &data.timelines {
        let valid = timeline.marks.len() < limits::PARTS
            && timeline.marks.is_sorted_by_key(|mark| mark.0)
            && timeline.marks.iter().all(|mark| mark.0 <= timeline.length);
        require(valid, || format!("the marks of timeline {:?} are too many or out of order", timeline.name))?;
    }
    Ok(())
}

fn space(data: &RulesData) -> Checked {
    for archetype in &data.archetypes {
        let solid = archetype.avatar.as_ref().is_none_or(|avatar| avatar.radius > 0.0 && avatar.height > 0.0);
        require(solid, || format!("the avatar of {:?} has no size", archetype.name))?;
        let walks = archetype.avatar.as_ref().is_none_or(|avatar| {
            (0.0..=limits::SLOPE).contains(&avatar.max_slope) && avatar.step_height.is_none_or(|step| step >= 0.0)
        });
        require(walks, || format!("the step or the slope of {:?} is out of range", archetype.name))?;
    }
    for spawn in &data.spawns {
        let has_size = spawn.solid.into_iter().flatten().all(|side| 0.0 < side && side <= limits::EXTENT);
        require(has_size, || format!("the solid {:?} has no size", spawn.name))?;
    }
    data.room.mesh.iter().try_for_each(mesh)?;
    data.room.navigation.iter().try_for_each(navigation)?;
    let ordered = |min: &[f32], max: &[f32]| {
        min.iter().zip(max).all(|(min, max)| -limits::EXTENT <= *min && min < max && *max <= limits::EXTENT)
    };
    let room = &data.room;
    let valid = ordered(&room.floor[0], &room.floor[1]) && room.boxes.iter().all(|[min, max]| ordered(min, max));
    require(valid, || format!("the floor or a box is empty, or reaches past {} m", limits::EXTENT))
}

fn mesh(mesh: &MeshDef) -> Checked {
    let MeshDef { vertices, triangles, closed_ends } = mesh;
    let valid = (1..=limits::TRIANGLES).contains(&triangles.len())
        && triangles.as_flattened().iter().all(|&corner| (corner as usize) < vertices.len())
        && vertices.as_flattened().iter().all(|part| part.abs() <= limits::MESH_EXTENT)
        && closed_ends.is_sorted();
    require(valid, || "the level's mesh is empty, too large or damaged".into())
}

fn navigation(navigation: &NavigationDef) -> Checked {
    let NavigationDef { radius: _, vertices, polygons } = navigation;
    let is_edge = |&(vertex, beyond): &(u16, Option<u16>)| {
        usize::from(vertex) < vertices.len() && beyond.is_none_or(|beyond| usize::from(beyond) < polygons.len())
    };
    let valid = polygons.len() <= u16::MAX.into()
        && vertices.as_flattened().iter().all(|part| part.abs() <= limits::EXTENT)
        && polygons.iter().all(|polygon| {
            (3..=limits::POLYGON_EDGES).contains(&polygon.edges.len())
                && polygon.edges.iter().all(is_edge)
                && polygon.heights.is_sorted()
                && polygon.heights.iter().all(|height| height.abs() <= limits::EXTENT)
        });
    require(valid, || "a navigation mesh is too large or damaged".into())
}
