//! A variant's two alleles against those of a reference.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Same,
    /// The counted allele is the reference's other one.
    Swapped,
    /// It is read from the other strand.
    Flipped,
    FlippedAndSwapped,
    /// A/T or C/G, where a flip looks like a swap.
    Ambiguous,
    Mismatch,
    /// The reference lacks the variant.
    Absent,
}

fn other_strand(allele: &str) -> String {
    allele.chars().rev().map(|base| "ACGT".find(base).map_or('?', |at| char::from(b"TGCA"[at]))).collect()
}

impl Agreement {
    /// Each pair has the counted allele first. An allele that was never seen is `None`, and matches any.
    pub fn of(own: [Option<&str>; 2], reference: [&str; 2]) -> Self {
        let (own, reference) = (own.map(|allele| allele.map(str::to_uppercase)), reference.map(str::to_uppercase));
        let fits = |alleles: [&str; 2]| {
            own.iter().zip(alleles).all(|(own, other)| own.as_ref().is_none_or(|own| own == other))
        };
        let ([a, b], [c, d]) = (&reference, reference.each_ref().map(|allele| other_strand(allele)));
        let readings = [
            (Self::Same, [a, b]),
            (Self::Swapped, [b, a]),
            (Self::Flipped, [&c, &d]),
            (Self::FlippedAndSwapped, [&d, &c]),
        ];
        match readings.into_iter().find(|(_, [first, second])| fits([first, second])) {
            Some(_) if c == *b => Self::Ambiguous,
            found => found.map_or(Self::Mismatch, |reading| reading.0),
        }
    }

    pub fn word(self) -> &'static str {
        ["same", "swapped", "flipped", "flipped and swapped", "ambiguous", "mismatch", "absent"][self as usize]
    }
}
