//! MERLIN's model file. Each model is `trait frequency penetrances label`. A `*` for the penetrances opens rules such
//! as `AGE < 50 0.01,0.2,0.2`, of which the last starts with `OTHERWISE`.

use crate::base::{Error, Result};
use crate::formats::pedigree::records;
use crate::genetics::linkage::disease::{Condition, Disease, Rule};
use crate::numeric::arithmetic::Comparison;

pub const COMPARISONS: [(&str, Comparison); 7] = [
    ("=", Comparison::Equal),
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
];

fn rule(condition: Option<Condition>, word: &str) -> Result<Rule> {
    let numbers: Option<Vec<f64>> = word.split(',').map(|number| number.parse().ok()).collect();
    let penetrance = numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| error!("`{word}` is not three penetrances"; "write them as 0.01,0.9,0.9"))?;
    Ok(Rule { condition, penetrance, hemizygous: None })
}

/// Each model with its label.
pub fn parse(text: &str) -> Result<Vec<(String, Disease)>> {
    let (text, mut models, mut is_open) = (text.replace(", ", ","), Vec::<(String, Disease)>::new(), false);
    for (index, (line, words)) in records(&text).enumerate() {
        let at_line = |error: Error| error.within(format_args!("line {line}"));
        match (models.last_mut().filter(|_| is_open), &words[..]) {
            (Some((_, model)), [otherwise, penetrances]) if otherwise.eq_ignore_ascii_case("otherwise") => {
                model.rules.push(rule(None, penetrances).map_err(at_line)?);
                is_open = false;
            }
            (Some((_, model)), [column, symbol, value, penetrances])
                if let Some(&(_, comparison)) = COMPARISONS.iter().find(|entry| entry.0 == *symbol) =>
            {
                let condition = Condition { column: (*column).to_owned(), comparison, value: (*value).to_owned() };
                model.rules.push(rule(Some(condition), penetrances).map_err(at_line)?);
            }
            (None, [column, frequency, penetrances, label @ ..]) if let Ok(frequency) = frequency.parse() => {
                is_open = *penetrances == "*";
                let rules = if is_open { Vec::new() } else { vec![rule(None, penetrances).map_err(at_line)?] };
                models.push((label.join(" "), Disease { frequency, rules, column: Some((*column).to_owned()) }));
            }
            // A title, unless it has penetrances.
            _ if index == 0 && !words.iter().any(|word| *word == "*" || rule(None, word).is_ok()) => {}
            _ => {
                bail!("line {line} is neither a model nor a rule"; "write `trait 0.01 0,0,1 label`, or after a `*` rules like `AGE < 50 0,0,0.5`")
            }
        }
    }
    if is_open || models.is_empty() {
        bail!("there is no model, or the last one has no `OTHERWISE`");
    }
    models.iter().try_for_each(|model| model.1.check())?;
    Ok(models)
}
