//! Curves: a value for each level.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    pub name: String,
    /// One at least, with strictly rising places.
    pub keys: Vec<[f32; 2]>,
    pub between: Between,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Between {
    #[default]
    Linear,
    Step,
    /// A Hermite spline whose slope at a key is that between its neighbours, and flat at the ends.
    Cubic,
}

impl Curve {
    /// The value at `x`. It is flat beyond the ends.
    pub fn at(&self, x: f32) -> f32 {
        let after = self.keys.partition_point(|key| key[0] <= x);
        let Some(before) = after.checked_sub(1) else { return self.keys.first().map_or(0.0, |key| key[1]) };
        let [x0, y0] = self.keys[before];
        let Some(&[x1, y1]) = self.keys.get(after) else { return y0 };
        let width = x1 - x0;
        let t = (x - x0) / (x1 - x0);
        match self.between {
            Between::Step => y0,
            Between::Linear => y0 + (y1 - y0) * t,
            Between::Cubic => {
                let rest = 1.0 - t;
                let slopes = [self.slope(before), self.slope(after)];
                y0 + (y1 - y0) * t * t * (3.0 - 2.0 * t) + width * t * rest * (slopes[0] * rest - slopes[1] * t)
            }
        }
    }

    fn slope(&self, key: usize) -> f32 {
        match (key.checked_sub(1).map(|before| self.keys[before]), self.keys.get(key + 1)) {
            (Some([x0, y0]), Some([x1, y1])) => (y1 - y0) / (x1 - x0),
            _ => 0.0,
        }
    }
}
