//! One variant's calls as bit planes, and the counting that is done on them.

use crate::base::simd::vectorized;

/// In place of a number of copies.
pub const MISSING: u8 = 3;
/// The copies of the counted allele for each two-bit code, and the code for each number of copies.
pub const COPIES: [u8; 4] = [2, MISSING, 1, 0];
pub const CODES: [u8; 4] = [3, 2, 0, 1];
const EVEN: u64 = 0x5555_5555_5555_5555;

/// A plane's length, which fills whole vector registers.
pub fn words_for(bits: usize) -> usize {
    bits.div_ceil(256) * 4
}

pub fn mask_of(size: usize, members: impl IntoIterator<Item = usize>) -> Vec<u64> {
    let mut mask = vec![0; words_for(size)];
    members.into_iter().for_each(|member| mask[member / 64] |= 1 << (member % 64));
    mask
}

/// The positions of the bits that are set.
#[inline(always)]
pub fn members(words: impl Iterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.enumerate().flat_map(|(index, word)| {
        let rest = std::iter::successors(Some(word).filter(|&word| word != 0), |&word| {
            Some(word & (word - 1)).filter(|&word| word != 0)
        });
        rest.map(move |word| 64 * index + word.trailing_zeros() as usize)
    })
}

/// Writes a code into a packed row that has zeros there.
#[inline(always)]
pub fn put(row: &mut [u8], person: usize, code: u8) {
    row[person / 4] |= code << (person % 4 * 2);
}

/// Packs each person's copies onto the end of `bytes`.
pub fn pack(bytes: &mut Vec<u8>, copies: &[u8]) {
    bytes.extend(
        copies.chunks(4).map(|four| four.iter().rev().fold(0, |byte, &copies| byte << 2 | CODES[usize::from(copies)])),
    );
}

/// The padding after the last person is missing calls.
#[derive(Clone, Default)]
pub struct Row {
    people: usize,
    packed: Vec<u64>,
    pub called: Vec<u64>,
    pub homozygous: Vec<u64>,
    /// Homozygous for the counted allele.
    pub double: Vec<u64>,
}

/// The even bits, moved together.
#[inline(always)]
fn squeeze(word: u64) -> u64 {
    let word = word & EVEN;
    let word = (word | word >> 1) & 0x3333_3333_3333_3333;
    let word = (word | word >> 2) & 0x0f0f_0f0f_0f0f_0f0f;
    let word = (word | word >> 4) & 0x00ff_00ff_00ff_00ff;
    let word = (word | word >> 8) & 0x0000_ffff_0000_ffff;
    (word | word >> 16) & 0xffff_ffff
}

impl Row {
    /// `write` gives the packed codes.
    #[inline]
    pub fn fill(&mut self, people: usize, write: impl FnOnce(&mut [u64])) {
        let words = words_for(people);
        self.people = people;
        self.packed.resize(2 * words, 0);
        [&mut self.called, &mut self.homozygous, &mut self.double].into_iter().for_each(|plane| plane.resize(words, 0));
        write(&mut self.packed);
        for (index, word) in self.packed.iter_mut().enumerate().skip(people / 32) {
            let kept = (1u64 << (2 * people.saturating_sub(32 * index))) - 1;
            *word = (u64::from_le(*word) & kept | EVEN & !kept).to_le();
        }
        let planes = self.called.iter_mut().zip(&mut self.homozygous).zip(&mut self.double);
        vectorized(
            #[inline(always)]
            || {
                for (((called, homozygous), double), &[first, second]) in planes.zip(self.packed.as_chunks().0) {
                    let [first, second] = [u64::from_le(first), u64::from_le(second)];
                    let (low, high) =
                        (squeeze(first) | squeeze(second) << 32, squeeze(first >> 1) | squeeze(second >> 1) << 32);
                    (*called, *homozygous, *double) = (!low | high, !(low ^ high), !(low | high));
                }
            },
        );
    }

    /// Makes missing those whom `whom` marks in each word.
    pub fn blank(&mut self, whom: impl Fn(usize, &Self) -> u64) {
        for word in 0..self.called.len() {
            let marked = whom(word, self);
            [&mut self.called, &mut self.homozygous, &mut self.double]
                .into_iter()
                .for_each(|plane| plane[word] &= !marked);
            for person in members([marked].into_iter()).map(|bit| 64 * word + bit) {
                let byte: &mut u8 = &mut bytemuck::cast_slice_mut(&mut self.packed)[person / 4];
                *byte = *byte & !(3 << (person % 4 * 2)) | CODES[usize::from(MISSING)] << (person % 4 * 2);
            }
        }
    }

    /// Four codes to a byte, with the padding.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.packed)
    }

    #[inline(always)]
    pub fn copies(&self, person: usize) -> u8 {
        COPIES[usize::from(self.bytes()[person / 4] >> (person % 4 * 2) & 3)]
    }

    #[inline(always)]
    pub fn missing(&self) -> impl Iterator<Item = usize> {
        members(self.called.iter().map(|word| !word)).take_while(|&person| person < self.people)
    }

    /// Those with 0, 1 and 2 copies, in one word.
    #[inline(always)]
    pub fn classes(&self, word: usize) -> [u64; 3] {
        [self.homozygous[word] & !self.double[word], self.called[word] & !self.homozygous[word], self.double[word]]
    }

    /// How many who are in both masks have 0, 1 and 2 copies.
    pub fn count(&self, [first, second]: [&[u64]; 2]) -> [u32; 3] {
        vectorized(
            #[inline(always)]
            || {
                let (called, homozygous) =
                    (overlap([&self.called, first, second]), overlap([&self.homozygous, first, second]));
                let double = overlap([&self.double, first, second]);
                [homozygous - double, called - homozygous, double]
            },
        )
    }
}

/// The number of bits that all three have.
#[inline(always)]
pub fn overlap([a, b, c]: [&[u64]; 3]) -> u32 {
    let mut total = 0;
    for ((a, b), c) in a.iter().zip(b).zip(c) {
        total += u64::from((a & b & c).count_ones());
    }
    total as u32
}

/// From two pairs of `homozygous` and `double` planes: the places where both are homozygous, and of those the places
/// where they differ. With calls coded -1, 0 and 1, the sum of products is the first less twice the second.
#[inline(always)]
pub fn shared_homozygotes(a: [&[u64]; 2], b: [&[u64]; 2]) -> [u32; 2] {
    let (mut both, mut opposite) = (0, 0);
    for ((homozygous_a, double_a), (homozygous_b, double_b)) in a[0].iter().zip(a[1]).zip(b[0].iter().zip(b[1])) {
        let shared = homozygous_a & homozygous_b;
        both += u64::from(shared.count_ones());
        opposite += u64::from((shared & (double_a ^ double_b)).count_ones());
    }
    [both as u32, opposite as u32]
}

/// Counts how often each of the 64 bits is set, over at most 255 words at a time.
#[derive(Clone, Copy, Default)]
pub struct Tally([u64; 8]);

impl Tally {
    pub const CAPACITY: usize = 255;

    #[inline(always)]
    pub fn add(&mut self, word: u64) {
        for shift in 0..8 {
            self.0[shift] += word >> shift & 0x0101_0101_0101_0101;
        }
    }

    #[inline(always)]
    pub fn add_to(self, totals: &mut [u32]) {
        for (byte, totals) in totals.as_chunks_mut::<8>().0.iter_mut().enumerate().take(8) {
            for (total, counts) in totals.iter_mut().zip(self.0) {
                *total += (counts >> (8 * byte)) as u32 & 0xff;
            }
        }
    }
}

/// Bit `j` of word `i` becomes bit `i` of word `j`.
#[inline(always)]
pub fn transpose(words: &mut [u64; 64]) {
    let mut mask = u64::MAX;
    for width in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << width;
        for pair in words.chunks_exact_mut(2 * width) {
            let (lower, upper) = pair.split_at_mut(width);
            for (a, b) in lower.iter_mut().zip(upper) {
                let swapped = (*a >> width ^ *b) & mask;
                (*a, *b) = (*a ^ swapped << width, *b ^ swapped);
            }
        }
    }
}
