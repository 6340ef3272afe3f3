//! The likeliest path of inheritance vectors (Viterbi), and the likeliest alleles along it.

use super::Scan;
use super::bits::{MOST_BITS, Meiosis};
use super::chain::{Chain, Workspace};
use super::search::UNSET;
use crate::base::Result;
use crate::genetics::study::UNREAD;

/// One copy of a chromosome at one marker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gene {
    /// The marker's code, or `UNREAD` where the data leave it open.
    pub allele: u8,
    /// The founder that it came from, and which of that founder's two it is.
    pub origin: (usize, usize),
    /// Whether the meiosis that gave it crossed over since the last marker.
    pub crossover: bool,
}

/// By marker, person and side. `None` for a man's missing X, and for those who have no typed descendant.
pub type Haplotypes = Vec<Vec<[Option<Gene>; 2]>>;

/// Each meiosis's value at each marker, with founders' genes keeping their names along the chromosome.
fn likeliest_path(chain: &Chain) -> Result<Vec<Vec<[u8; 2]>>> {
    let (bits, mut path, mut next) = (chain.bits, Vec::new(), None::<(usize, u64)>);
    let mut renamed = vec![false; bits.shape.len()];
    chain.unwind::<true>(chain.forward::<true>(true, true)?, |stage, _| {
        let (onward, mut best) = (next.map(|(index, vector)| (chain.rates(stage.index, index), vector)), (0.0, 0));
        stage.field().for_each(|vector, weight| {
            let weight = weight * onward.map_or(1.0, |(rates, next)| rates.odds_to_change::<true>(bits, vector ^ next));
            best = if weight > best.0 * (1.0 + 1e-9) { (weight, vector) } else { best };
        });
        for (founder, (rates, next)) in bits.founders.iter().filter_map(|founder| Some((founder, onward?))) {
            let [plain, flipped] = rates.founder_odds(bits, founder.side, founder.mask, best.1 ^ next);
            renamed[founder.node] ^= flipped > plain;
        }
        let mut values = bits.values(best.1);
        for (values, parents) in values.iter_mut().zip(&bits.shape.parents) {
            parents.iter().flatten().zip(values).for_each(|(&parent, value)| *value ^= u8::from(renamed[parent]));
        }
        path.push(values);
        next = Some((stage.index, best.1));
        Ok(())
    })?;
    path.reverse();
    Ok(path)
}

fn decode(chain: &Chain) -> Result<Haplotypes> {
    let (bits, path, mut space, mut genes) = (chain.bits, likeliest_path(chain)?, Workspace::default(), Vec::new());
    let mut is_covered = vec![false; bits.shape.len()];
    bits.nodes.iter().zip(chain.family.typed()).for_each(|(&node, typed)| is_covered[node] |= typed);
    let is_covered = bits.shape.with_ancestors(is_covered);
    let mut at = |(index, values): (usize, &Vec<[u8; 2]>)| {
        chain.read(index, &mut space.typing)?;
        space.search.meioses = values.iter().map(|values| values.map(Meiosis::Fixed)).collect();
        let mut best = (0.0, Vec::new());
        space.search.walk(bits, &space.typing.calls, &space.typing.frequencies, |_, chance, alleles| {
            if chance > best.0 * (1.0 + 1e-9) {
                best = (chance, alleles.to_vec());
            } else if chance > best.0 * (1.0 - 1e-9) {
                best.1
                    .iter_mut()
                    .zip(alleles)
                    .filter(|(kept, other)| kept != other)
                    .for_each(|(kept, _)| *kept = UNSET);
            }
            Ok(())
        })?;
        bits.descend(|node, side| values[node][side], &mut genes);
        let gene = |node: usize, side: usize| {
            let (gene, crossover) =
                (genes[node][side] as usize, index > 0 && path[index - 1][node][side] != values[node][side]);
            let allele = best
                .1
                .get(gene)
                .and_then(|&allele| space.typing.seen.get(usize::from(allele)))
                .copied()
                .unwrap_or(UNREAD);
            let founder = bits.nodes.iter().position(|&node| node == gene / 2).unwrap_or(0);
            (is_covered[node] && (side == 1 || !bits.shape.hemizygous[node])).then_some(Gene {
                allele,
                origin: (founder, gene % 2),
                crossover,
            })
        };
        Ok(bits.nodes.iter().map(|&node| [gene(node, 0), gene(node, 1)]).collect())
    };
    path.iter().enumerate().map(&mut at).collect()
}

impl Scan<'_> {
    /// By chromosome and family.
    pub fn haplotypes(&self) -> Result<Vec<Vec<Haplotypes>>> {
        self.each(MOST_BITS, |_| Ok(Vec::new()), |_, chain| decode(chain))
    }
}
