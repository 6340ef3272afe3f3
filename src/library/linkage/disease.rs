//! Disease models for parametric linkage.

use std::path::PathBuf;

use crate::base::{Error, Result, files, words};
use crate::data::number::brief;
use crate::data::{Table, Vector};
use crate::display::Block;
use crate::formats::merlin::model::{self, COMPARISONS};
use crate::genetics::linkage::disease::{Condition, Disease, Rule};
use crate::genetics::study::Study;
use crate::numeric::arithmetic::Comparison;
use crate::script::{Argument, Numbers, Object, Probability, Runtime, Value, mismatch};

functions! {
    /// A trait locus: the disease allele's frequency, and the penetrances of 0, 1 and 2 copies. With `liability`, which
    /// names a column, `penetrance` is a map with three for each class, or an array of them for classes 1, 2 and so on.
    /// A man on the X has the first or the last, unless `male_penetrance` gives his two. `trait` names another column of
    /// status. Properties: `frequency`, `penetrance`.
    /// > disease_model(#{ frequency: 0.01, penetrance: [0.02, 0.8, 0.8] })
    fn disease_model(; frequency: Probability, penetrance: Value, liability: Option<String>, male_penetrance: Option<[f64; 2]>, r#trait: Option<String>) {
        let classes: Vec<(Option<String>, Value)> = match &penetrance {
            Value::Map(map) => map.iter().map(|(class, three)| (Some(class.to_owned()), three.clone())).collect(),
            Value::Array(rows) if rows.first().is_some_and(Value::is_sequence) => (1..).map(|class: usize| Some(class.to_string())).zip(rows.to_vec()).collect(),
            _ => vec![(None, penetrance.clone())],
        };
        let rule = |(class, three): (Option<String>, Value)| {
            let penetrance = Numbers::cast(&three)?[..].try_into().map_err(|_| error!("give three penetrances, for 0, 1 and 2 copies"))?;
            if class.is_some() != liability.is_some() {
                bail!("`liability` and a set of penetrances for each class go together");
            }
            let condition = liability.clone().zip(class).map(|(column, value)| Condition { column, comparison: Comparison::Equal, value });
            Ok(Rule { condition, penetrance, hemizygous: male_penetrance })
        };
        let disease = Disease { frequency: frequency.0, rules: classes.into_iter().map(rule).collect::<Result<_>>()?, column: r#trait };
        disease.check().map(|()| Value::object(disease))?
    }

    /// Reads a MERLIN model file. If it has several models, `label` says which.
    /// > write_text("disease 0.003 * rare\nAGE < 50 0.001,0.2,0.2\nOTHERWISE 0.05,0.9,0.9", "study.model");
    /// > read_disease_model("study.model")
    fn read_disease_model(path: PathBuf, label: Option<String>) {
        let models = model::parse(&files::read_text(&path)?).map_err(|error| error.within(path.display()))?;
        let labels: Vec<&str> = models.iter().map(|model| &*model.0).collect();
        let chosen = match label {
            Some(label) => labels.iter().position(|known| *known == label).ok_or_else(|| Error::unknown("model", &label, &labels))?,
            None if models.len() == 1 => 0,
            None => bail!("{} has {} models", path.display(), models.len(); "give the label of one: {}", words::quoted_list(&labels)),
        };
        Value::object(models[chosen].1.clone())
    }
}

impl Argument for Disease {
    fn describe() -> String {
        "a disease model".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        Ok((*value
            .downcast::<Self>()
            .ok_or_else(|| mismatch::<Self>(value).with_hint("make one with `disease_model`"))?)
        .clone())
    }
}

/// Fails if no one is affected, and says how many phenotypes a missing covariate hides.
pub fn check_against(runtime: &Runtime, disease: &Disease, study: &Study) -> Result<()> {
    let (mut hidden, mut has_affected) = (0, false);
    for family in &study.families {
        hidden += disease.evidence(&family.pedigree, |_| false)?.1;
        has_affected |= crate::genetics::linkage::disease::statuses(&family.pedigree, disease.column.as_deref())?
            .contains(&Some(true));
    }
    if hidden > 0 {
        runtime.note(format!(
            "the phenotypes of {} count as unknown, since the disease model needs a covariate that is missing",
            words::count(hidden, "person")
        ));
    }
    if has_affected {
        Ok(())
    } else {
        Err(
            error!("no one in the study is affected"; "if its status is coded 0/1, read it with `status_coding: \"0/1\"`"),
        )
    }
}

fn table(disease: &Disease) -> Result<Table> {
    let symbol = |comparison| COMPARISONS.iter().find(|entry| entry.1 == comparison).map_or("", |entry| entry.0);
    let class = |rule: &Rule| match &rule.condition {
        Some(Condition { column, comparison, value }) => format!("{column} {} {value}", symbol(*comparison)),
        None => if disease.rules.len() > 1 { "otherwise" } else { "everyone" }.to_owned(),
    };
    let column = |copies: usize| disease.rules.iter().map(|rule| rule.penetrance[copies]).collect();
    Table::new([
        ("class", Vector::texts(disease.rules.iter().map(class))),
        ("f0", column(0)),
        ("f1", column(1)),
        ("f2", column(2)),
    ])
}

impl Object for Disease {
    fn kind(&self) -> &'static str {
        "disease model"
    }

    fn names(&self) -> Vec<String> {
        vec!["frequency".to_owned(), "penetrance".to_owned()]
    }

    fn property(&self, name: &str) -> Option<Result<Value>> {
        match (name, &self.rules[..]) {
            ("frequency", _) => Some(Ok(self.frequency.into())),
            ("penetrance", [only]) => Some(Ok(only.penetrance.to_vec().into())),
            ("penetrance", _) => Some(table(self).map(Value::from)),
            _ => None,
        }
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(vec![
            Block::Heading(format!("Disease allele of frequency {}", brief(self.frequency))),
            Block::Table(table(self)?),
        ])
    }
}
