//! The figure that stands for several noisy rounds.

/// There must be at least one value.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_does_not_move_the_median() {
        assert_eq!(median([900.0, 1.0, 2.0].into_iter()), 2.0);
        assert_eq!(median([900.0, 1.0, 4.0, 2.0].into_iter()), 3.0);
    }
}
