//! Avatars, searches, motion, spawns and the room. Lengths are in metres, with Y up.

use portent_sim::internal::TeamFilter;

use super::*;

table! {
    /// An upright capsule that stands on its position.
    pub struct Avatar {
        /// In metres. The default is 0.4.
        radius: Option<At<f32>>,
        /// In metres. The default is 1.8.
        height: Option<At<f32>>,
        /// Metres a second: an attribute's name, or an expression. The default is 0.
        speed: Option<Expr>,
        /// It follows its movement input only while this holds.
        moves_while: Option<Condition>,
    }

    /// A search for targets. With no shape it looks at every entity.
    pub struct Find {
        /// The radius of a sphere.
        sphere: Option<Expr>,
        /// The whole opening of a cone along the aim, in degrees. It needs `range`.
        cone: Option<Expr>,
        /// The length of the cone.
        range: Option<Expr>,
        /// The length of a ray along the aim. The level stops it.
        ray: Option<Expr>,
        /// Turns the ray about the vertical, in degrees.
        turn: Option<Expr>,
        /// The role to search from. The default is the spawn at hand, or else "self".
        around: Option<Text>,
        /// Whom to keep. The default is "any".
        team: Option<TeamFilter>,
        /// How many to keep. The default is all, but one for a ray.
        nearest: Option<Expr>,
        /// Whether it may find "self". By default it may, unless the search starts there.
        self_: Option<bool>,
        /// A condition on each candidate, which is `target` in it.
        if_: Option<Condition>,
    }

    /// A direction that leads away from someone.
    pub struct AwayFrom {
        /// The role to move away from.
        away_from: Text,
    }

    /// A projectile, if it has a speed, or else an area.
    pub struct Spawn {
        /// Metres a second.
        speed: Option<Expr>,
        /// In metres. An area needs one; a projectile's default is 0.
        radius: Option<Expr>,
        /// How far a projectile flies.
        range: Option<Expr>,
        /// How long it lasts.
        duration: Option<Expr>,
        /// Whom it touches. The default is "any".
        team: Option<TeamFilter>,
        /// A condition on each entity that it might touch, which is `target` in it.
        if_: Option<Condition>,
        /// It ends with the ability or effect that made it, and an area follows its maker.
        attach: Option<bool>,
        /// Runs when a projectile meets an entity, which is then the target, or the level.
        on_hit: Option<Actions>,
        /// Runs when an entity, which is then the target, comes into an area.
        on_enter: Option<Actions>,
        /// Runs when an entity, which is then the target, leaves an area.
        on_leave: Option<Actions>,
        /// Effects that an entity has while it is in an area.
        while_inside: Option<At<Vec<Text>>>,
    }

    /// What the stock server puts in each room.
    pub struct Room {
        /// The archetype of each player.
        player: Option<Text>,
        /// The names of the teams.
        teams: Option<Vec<Text>>,
        /// Where players start.
        spawn_points: Option<SpawnPoints>,
        /// Entities that are there from the start.
        entities: Option<Vec<Placement>>,
        /// The bounds of the floor, which lies at Y = 0. The default is 100 m each way.
        floor: Option<At<Floor>>,
        /// Solid boxes, which stop avatars, rays and projectiles.
        boxes: Option<Vec<At<Solid>>>,
        /// Metres a second squared, downwards. The default is 20.
        gravity: Option<At<f32>>,
        /// How far back a `find` looks, to see targets where the player saw them. The default is "400ms".
        max_rewind: Option<Expr>,
    }

    /// An entity, and where it starts.
    pub struct Placement {
        /// Its archetype.
        archetype: Text,
        /// One of the room's teams.
        team: Option<Text>,
        /// Its X, Y and Z.
        place: Option<At<Vector>>,
    }

    /// The bounds of the floor.
    pub struct Floor {
        /// The least X and Z.
        min: [f32; 2],
        /// The greatest X and Z.
        max: [f32; 2],
    }

    /// A box along the axes.
    pub struct Solid {
        /// The least X, Y and Z.
        min: Vector,
        /// The greatest X, Y and Z.
        max: Vector,
    }
}

group! {
    pub struct Move {
        /// Forces a motion on the avatar.
        move_: At<Motion>,
        /// The direction or the goal. The default is "aim". A jump has none.
        toward: Option<At<Toward>>,
        /// Metres a second, for a dash, a jump or a walk.
        speed: Option<Expr>,
        /// How long a dash lasts, or a walk at most.
        duration: Option<Expr>,
        /// A walk ends this near its goal.
        within: Option<Expr>,
        /// A teleport goes this far in the direction, up to a wall.
        distance: Option<Expr>,
    }

    pub struct Launch {
        /// Makes this projectile or area.
        spawn: Text,
        /// The role at whose place it starts. The default is the spawn at hand, or else "self".
        place: Option<Text>,
        /// Added to that place, along the world's X, Y and Z.
        offset: Option<[Expr; 3]>,
        /// Its direction. The default is "aim".
        toward: Option<At<Toward>>,
        /// Turns that direction about the vertical, in degrees.
        turn: Option<Expr>,
        passed: Passed,
    }
}

either! {
    /// "aim", "input", "home", a role, `{ away_from = role }`, or a point.
    pub enum Toward {
        Word(Text),
        Away(AwayFrom),
        Point(At<Vector>),
    }

    /// A list of points, or a table with such a list for each team.
    pub enum SpawnPoints {
        Shared(Vec<At<Vector>>),
        ByTeam(Entries<Vec<At<Vector>>>),
    }
}

choice! {
    pub enum Motion { "dash" => Dash, "jump" => Jump, "walk" => Walk, "face" => Face, "teleport" => Teleport, }
}

choice! {
    impl TeamFilter { "any" => Any, "ally" => Ally, "enemy" => Enemy, }
}
