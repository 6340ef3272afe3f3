//! Level curves of a surface, by marching squares.

use foldhash::HashMap;

use super::Surface;
use crate::display::scene::Point;

/// A side of a grid cell, as the two grid points that it joins.
type Side = (usize, usize);

/// The curves at one level, in the surface's own coordinates. Cells with a missing corner are left out.
pub fn trace(surface: &Surface, level: f64) -> Vec<Vec<Point>> {
    let Surface { x, y, z } = surface;
    let width = x.len();
    let mut links = HashMap::<Side, Vec<Side>>::default();
    for corner in (0..z.len().saturating_sub(width)).filter(|corner| corner % width + 1 < width) {
        let [a, b, c, d] = [corner, corner + 1, corner + width + 1, corner + width];
        if [a, b, c, d].iter().any(|&point| !z[point].is_finite()) {
            continue;
        }
        let mut crossed: Vec<Side> =
            [(a, b), (b, c), (d, c), (a, d)].into_iter().filter(|&(p, q)| (z[p] > level) != (z[q] > level)).collect();
        // At a saddle, the height of the middle says which corners are cut off.
        if crossed.len() == 4 && ((z[a] + z[b] + z[c] + z[d]) / 4.0 > level) != (z[a] > level) {
            crossed.rotate_left(1);
        }
        for pair in crossed.chunks(2) {
            links.entry(pair[0]).or_default().push(pair[1]);
            links.entry(pair[1]).or_default().push(pair[0]);
        }
    }
    let crossing = |(p, q): Side| {
        let share = (level - z[p]) / (z[q] - z[p]);
        (x[p % width] + share * (x[q % width] - x[p % width]), y[p / width] + share * (y[q / width] - y[p / width]))
    };
    // Open curves are followed from an end, before the closed ones.
    let mut starts: Vec<(usize, Side)> = links.iter().map(|(side, next)| (next.len(), *side)).collect();
    starts.sort_unstable();
    let mut curves = Vec::new();
    for (_, mut side) in starts {
        let mut curve = vec![crossing(side)];
        while let Some(next) = links.get_mut(&side).and_then(Vec::pop) {
            links.entry(next).or_default().retain(|&back| back != side);
            curve.push(crossing(next));
            side = next;
        }
        if curve.len() > 1 {
            curves.push(curve);
        }
    }
    curves
}
