//! The room: its teams, its level, and who starts where.

use portent_sim::{
    TeamId,
    internal::{Placement, RoomDef, limits::EXTENT},
};

use super::{Compiler, expression::Range};
use crate::{
    source::{At, Span},
    syntax::{self, Room, SpawnPoints, Vector, items},
};

impl Compiler<'_> {
    pub(super) fn declare_teams(&mut self, room: Option<&Room>) {
        for team in room.iter().flat_map(|room| items(&room.teams)) {
            self.declare::<TeamId>(team);
        }
    }

    pub(super) fn room(&mut self, room: Option<&Room>) {
        let Some(room) = room else { return };
        let default = RoomDef::default();
        let floor = room.floor.as_ref().map(|floor| self.corners(floor.min, floor.max, floor.span));
        self.data.room.floor = floor.unwrap_or(default.floor);
        let gravity = room.gravity.as_ref().filter(|pull| self.require(pull.value, Range::NotNegative, pull.span));
        let max_rewind = room.max_rewind.as_ref().and_then(|time| self.millis(time, Range::Within(0.0, 2.0)));
        self.data.room = RoomDef {
            player: room.player.as_ref().map(|name| self.find(name)),
            spawn_points: room.spawn_points.as_ref().map_or_else(Vec::new, |points| self.spawn_points(points)),
            entities: items(&room.entities).iter().map(|entity| self.placement(entity)).collect(),
            floor: self.data.room.floor,
            boxes: items(&room.boxes).iter().map(|solid| self.corners(solid.min, solid.max, solid.span)).collect(),
            gravity: gravity.map_or(default.gravity, |pull| pull.value),
            max_rewind_millis: max_rewind.unwrap_or(default.max_rewind_millis),
        };
    }

    pub(super) fn placement(&mut self, entity: &syntax::Placement) -> Placement {
        Placement {
            archetype: self.find(&entity.archetype),
            team: entity.team.as_ref().map(|team| self.find(team)),
            place: entity.place.as_ref().map_or([0.0; 3], |place| self.standing_place(place)),
        }
    }

    pub(super) fn place(&mut self, place: &At<Vector>) -> Vector {
        self.require_within_extent(&place.value, place.span);
        place.value
    }

    fn standing_place(&mut self, place: &At<Vector>) -> Vector {
        let [min, max] = self.data.room.floor;
        let [x, y, z] = self.place(place);
        if y < 0.0 || !(min[0]..=max[0]).contains(&x) || !(min[1]..=max[1]).contains(&z) {
            self.problems.warning(place.span, "this place is off the floor").help("a place is `[x, y, z]`, with Y up");
        }
        place.value
    }

    fn spawn_points(&mut self, points: &SpawnPoints) -> Vec<(Option<TeamId>, Vector)> {
        let lists: Vec<_> = match points {
            SpawnPoints::Shared(points) => vec![(None, points)],
            SpawnPoints::ByTeam(teams) => teams.iter().map(|(team, points)| (Some(self.find(team)), points)).collect(),
        };
        let points = lists.into_iter().flat_map(|(team, points)| points.iter().map(move |point| (team, point)));
        points.map(|(team, point)| (team, self.standing_place(point))).collect()
    }

    fn corners<const N: usize>(&mut self, min: [f32; N], max: [f32; N], span: Span) -> [[f32; N]; 2] {
        if min.iter().zip(&max).any(|(min, max)| min >= max) {
            self.problems.error(span, "`min` must be under `max` along each axis");
        }
        self.require_within_extent([min, max].as_flattened(), span);
        [min, max]
    }

    fn require_within_extent(&mut self, lengths: &[f32], span: Span) {
        if lengths.iter().any(|length| length.abs() > EXTENT) {
            self.problems.error(span, format!("this is over the limit of {EXTENT} m from the origin"));
        }
    }
}
