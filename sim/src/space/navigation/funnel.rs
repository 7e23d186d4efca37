//! Pulls a string tight through a row of portals.

use glam::Vec3;

use super::{Portal, side};

/// The places at which the shortest way from `start` through the portals turns, and then `end`.
///
/// From the last turn, the portals so far leave a wedge open. Each further one narrows it, and where one side would
/// cross the other, the way turns there.
pub(super) fn pull(start: Vec3, portals: &[Portal], end: Vec3) -> Vec<Vec3> {
    let ends_at = |index: usize| portals.get(index).map_or([end; 2], |portal| [portal.right, portal.left]);
    let mut corners = Vec::new();
    let mut apex = start;
    // The right and the left side of the wedge, each with the portal that it is an end of.
    let mut wedge = [(start, 0); 2];
    let mut index = 0;
    'portals: while index <= portals.len() {
        for (this, other, inwards) in [(0, 1, 1.0), (1, 0, -1.0)] {
            let point = ends_at(index)[this];
            if side(apex, wedge[this].0, point) * inwards < 0.0 {
                continue;
            }
            let (corner, at) = wedge[other];
            if side(apex, corner, point) * inwards > 0.0 && at < index {
                corners.push(corner);
                apex = corner;
                wedge = [(corner, at); 2];
                index = at + 1;
                continue 'portals;
            }
            wedge[this] = (point, index);
        }
        index += 1;
    }
    corners.push(end);
    corners.dedup();
    corners
}
