//! Gives the ordered rows their coordinates, and the sibships their lanes.

use super::{Chain, Layout};
use crate::base::{Result, limits};

/// Between neighbours who are neither mates nor sibs.
const STRANGERS_GAP: f64 = 1.35;
/// Vertical lines closer than this would read as one.
const CLEARANCE: f64 = 0.12;

pub fn place(layout: &mut Layout, rows: &[Vec<Chain>]) -> Result<()> {
    let (origins, unions) = (layout.origins(), layout.unions());
    let siblings =
        |a: &Chain, b: &Chain| a.iter().any(|&a| origins[a].is_some() && b.iter().any(|&b| origins[a] == origins[b]));
    let lined_up = |chains: &Vec<Chain>| {
        let mut line = Vec::new();
        for (i, chain) in chains.iter().enumerate() {
            let gap = if i > 0 && !siblings(&chains[i - 1], chain) { STRANGERS_GAP } else { 1.0 };
            line.extend(chain.iter().enumerate().map(|(j, &symbol)| (symbol, if j == 0 { gap } else { 1.0 })));
        }
        line
    };
    let lines: Vec<Vec<(usize, f64)>> = rows.iter().map(lined_up).collect();
    let sweeps = (60 * layout.symbols.len()).clamp(600, 3000);
    for sweep in 0..sweeps {
        limits::check()?;
        // The pull between mates and sibs fades, which leaves parents exactly over their children where possible.
        let cohesion = 0.5 * (1.0 - 1.2 * sweep as f64 / sweeps as f64).max(0.0).powi(3);
        for line in &lines {
            let targets: Vec<f64> = line
                .iter()
                .map(|&(symbol, _)| target(layout, symbol, origins[symbol], &unions[symbol], cohesion))
                .collect();
            let xs = nearest_in_order(&targets, line.iter().map(|entry| entry.1));
            line.iter().zip(xs).for_each(|(&(symbol, _), x)| layout.symbols[symbol].x = x);
        }
    }
    let left = layout.symbols.iter().map(|symbol| symbol.x).fold(f64::INFINITY, f64::min);
    layout.symbols.iter_mut().for_each(|symbol| symbol.x -= left);
    (0..rows.len()).for_each(|row| route(layout, row));
    Ok(())
}

fn span(layout: &Layout, symbols: &[usize]) -> (f64, f64) {
    let xs = symbols.iter().map(|&symbol| layout.symbols[symbol].x);
    xs.fold((f64::INFINITY, f64::NEG_INFINITY), |(left, right), x| (left.min(x), right.max(x)))
}

/// Where a symbol would go if its neighbours were not in the way.
fn target(layout: &Layout, symbol: usize, origin: Option<usize>, unions: &[usize], cohesion: f64) -> f64 {
    let x = layout.symbols[symbol].x;
    let middle = |symbols: &[usize]| {
        let (left, right) = span(layout, symbols);
        (left + right) / 2.0
    };
    let as_child = origin.map(|mating| (&layout.matings[mating].children[..], &layout.matings[mating].partners[..]));
    let as_parent =
        unions.iter().map(|&mating| (&layout.matings[mating].partners[..], &layout.matings[mating].children[..]));
    let pull = |(own, other): (&[usize], &[usize])| middle(other) - middle(own) + cohesion * (middle(own) - x);
    x + 0.45 * as_child.into_iter().chain(as_parent).map(pull).sum::<f64>()
}

/// The closest points to `targets` that keep their order and their gaps, by pooling adjacent violators.
fn nearest_in_order(targets: &[f64], gaps: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut reach = 0.0;
    let offsets: Vec<f64> = gaps
        .map(|gap| {
            reach += gap;
            reach
        })
        .collect();
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for (target, offset) in targets.iter().zip(&offsets) {
        let mut pool = (target - offset, 1);
        while let Some(last) = pools.pop_if(|last| last.0 / last.1 as f64 > pool.0 / pool.1 as f64) {
            pool = (pool.0 + last.0, pool.1 + last.1);
        }
        pools.push(pool);
    }
    let levels = pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    levels.zip(offsets).map(|(level, offset)| level + offset).collect()
}

/// Chooses the drop lines and lanes below one row, so that lines of different sibships cross but never run together.
fn route(layout: &mut Layout, row: usize) {
    let matings: Vec<usize> =
        (0..layout.matings.len()).filter(|&mating| layout.row_of(&layout.matings[mating]) == row).collect();
    let risers: Vec<(usize, f64)> = matings
        .iter()
        .flat_map(|&mating| layout.matings[mating].children.iter().map(move |&child| (mating, child)))
        .map(|(mating, child)| (mating, layout.symbols[child].x))
        .collect();
    for &mating in &matings {
        let (left, right) = span(layout, &layout.matings[mating].partners);
        let middle = (left + right) / 2.0;
        let own =
            risers.iter().filter(|&&(owner, x)| owner == mating && (x - middle).abs() < 0.15).map(|riser| riser.1);
        let clear = |&x: &f64| risers.iter().all(|&(owner, riser)| owner == mating || (riser - x).abs() >= CLEARANCE);
        layout.matings[mating].drop_x =
            own.chain([0.0, 0.125, -0.125].map(|shift| middle + shift)).find(clear).unwrap_or(middle);
    }
    // Of two bars that slope the same way, the one further along must be the higher, or their ends would cross.
    let slope = |&mating: &usize| {
        let (drop_x, (left, right)) = (layout.matings[mating].drop_x, span(layout, &layout.matings[mating].children));
        if left + right > 2.0 * drop_x { (1, -drop_x) } else { (0, drop_x) }
    };
    let mut order = matings;
    order.sort_by(|a, b| slope(a).partial_cmp(&slope(b)).unwrap_or(std::cmp::Ordering::Equal));
    let mut placed: Vec<(f64, f64, usize)> = Vec::new();
    for mating in order {
        let (left, right) = layout.bar(&layout.matings[mating]);
        let overlapping = placed.iter().filter(|bar| bar.0 < right + 0.3 && left < bar.1 + 0.3);
        let lane = overlapping.map(|bar| bar.2 + 1).max().unwrap_or(0);
        placed.push((left, right, lane));
        layout.matings[mating].lane = lane;
        layout.lanes[row] = layout.lanes[row].max(lane + 1);
    }
}
