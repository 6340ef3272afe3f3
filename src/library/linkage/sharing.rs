//! Linkage without a disease model, and identity by descent along a chromosome.

use std::sync::Arc;

use super::scan::{Along, Genome};
use crate::base::{Error, Result, limits, parallel};
use crate::data::{Label, Table, Vector};
use crate::display::Block;
use crate::genetics::linkage::multipoint::sharing::Score;
use crate::genetics::linkage::multipoint::sharing::kong_cox::{Evidence, Form, Pool};
use crate::genetics::pedigree::Chromosome;
use crate::genetics::study::{Family, Study};
use crate::library::study::family_names;
use crate::library::tables;
use crate::script::{Argument, Names, Record, Value};

choices!(Score: "all" => Score::All, "pairs" => Score::Pairs);
choices!(Form: "linear" => Form::Linear, "exponential" => Form::Exponential);

functions! {
    /// Non-parametric linkage: whether the affected share more genes by descent than chance would have them. `score` is
    /// "all" (the default) or "pairs", and `model` is Kong and Cox's "linear" (the default) or "exponential". With an array
    /// of either, the table has each in turn. Properties: `table` (chromosome, position, z, delta, lod, p_value), `peak`,
    /// `support`, `peaks`.
    /// > let family = annotate(nuclear(2), #{ affected: [false, false, true, true], m1: ["1/2", "3/4", "1/3", "1/3"] });
    /// > npl(study(family, #{ marker: "m1", chromosome: 1, position: 0 })).table
    fn npl(study: Arc<Study>; score: Option<Names>, model: Option<Names>, r#trait: Option<String>, along: Along) using runtime {
        let ((score_names, scores), (form_names, forms)) = (listed::<Score>(score, "all")?, listed::<Form>(model, "linear")?);
        let genome = Genome::new(study, &along)?;
        let each = genome.run(runtime, |scan| scan.sharing(r#trait.as_deref(), &scores, forms.contains(&Form::Exponential)))?;
        let idle = (0..genome.study.families.len()).filter(|&family| each.iter().all(|all| all[family][0].is_none())).count();
        if idle == genome.study.families.len() {
            bail!("no family has affected relatives whose sharing could vary"; "if status is coded 0/1, read the study with `status_coding: \"0/1\"`");
        } else if idle > 0 {
            runtime.note(format!("sharing among the affected cannot vary in {idle} of the families, which add nothing"));
        }
        genome.warn_of_disequilibrium(runtime);
        let (rows, mut all, mut curves) = (genome.rows(), Vec::<Evidence>::new(), Vec::new());
        for (score, score_name) in score_names.iter().enumerate() {
            let pools: Vec<Pool> = each.iter().map(|families| Pool::new(families.iter().filter_map(|family| family[score].as_ref()))).collect();
            for (&form, form_name) in forms.iter().zip(&form_names) {
                let evidence = parallel::map(&rows, 16 * rows.len() * genome.study.families.len(), |&(segment, place)| pools[segment].at(place, form))?;
                curves.push((format!("{score_name}, {form_name}"), evidence.iter().map(|evidence| evidence.lod).collect()));
                all.extend(evidence);
            }
        }
        let column = |f: fn(&Evidence) -> f64| all.iter().map(f).collect::<Vector>();
        let mut columns = Vec::from(genome.columns(curves.len()));
        columns.extend([("z", column(|e| e.z)), ("delta", column(|e| e.delta)), ("lod", column(|e| e.lod)), ("p_value", column(Evidence::p_value))]);
        if curves.len() > 1 {
            let curve = || (0..all.len()).map(|row| row / rows.len());
            columns.push(("score", Vector::texts(curve().map(|curve| &score_names[curve / forms.len()]))));
            columns.push(("model", Vector::texts(curve().map(|curve| &form_names[curve % forms.len()]))));
        }
        genome.record("Allele sharing", Table::new(columns)?, curves)?
    }

    /// The chances `p0`, `p1` and `p2` that a pair shares so many genes by descent, given the markers. `pairs` is a table
    /// of `id1`, `id2` and, if there are several, `family`. The default is every pair of typed relatives.
    /// > let family = annotate(nuclear(2), #{ m1: ["1/2", "3/4", "1/3", "1/4"] });
    /// > ibd(study(family, #{ marker: "m1", chromosome: 1, position: 0 }), #{ pairs: #{ id1: 3, id2: 4 }, positions: [0, 20] })
    fn ibd(study: Arc<Study>; pairs: Option<Value>, along: Along) using runtime {
        let pairs = match pairs {
            Some(pairs) => named_pairs(&study, &tables::build(&pairs)?)?,
            None => study.families.iter().map(typed_relatives).collect::<Result<_>>()?,
        };
        let genome = Genome::new(study, &along)?;
        let curves: Vec<(usize, usize)> = (0..pairs.len()).flat_map(|family| (0..pairs[family].len()).map(move |pair| (family, pair))).collect();
        let rows = genome.rows();
        limits::reserve::<[f64; 20]>(curves.len().saturating_mul(rows.len()))?;
        let each = genome.run(runtime, |scan| scan.ibd(&pairs))?;
        let id = |side: usize| {
            let name = |&(family, pair): &(usize, usize)| Label::from(genome.study.families[family].pedigree.people()[pairs[family][pair][side]].id.as_str());
            curves.iter().flat_map(|curve| std::iter::repeat_n(Some(name(curve)), rows.len())).collect::<Vector>()
        };
        let (each, rows) = (&each, &rows);
        let chance = |count: usize| curves.iter().flat_map(|&(family, pair)| rows.iter().map(move |&(segment, place)| each[segment][family][pair][place][count])).collect();
        let families = family_names(&genome.study, curves.iter().flat_map(|curve| std::iter::repeat_n(curve.0, rows.len())));
        let who = [("family", families), ("id1", id(0)), ("id2", id(1))];
        Table::new(who.into_iter().chain(genome.columns(curves.len())).chain([("p0", chance(0)), ("p1", chance(1)), ("p2", chance(2))]))?
    }

    /// The share of the uncertainty about inheritance, as entropy, that the markers remove. Properties: `table`.
    /// > let family = annotate(nuclear(2), #{ m1: ["1/2", "3/4", "1/3", "1/4"] });
    /// > plot(information_content(study(family, #{ marker: "m1", chromosome: 1, position: 0 }), #{ positions: 0..=30 }))
    fn information_content(study: Arc<Study>; along: Along) using runtime {
        let genome = Genome::new(study, &along)?;
        let shares = genome.run(runtime, |scan| scan.information())?.concat();
        let table = Table::new(genome.columns(1).into_iter().chain([("information", shares.clone().into())]))?;
        let mut chart = genome.chart("Information content", "share of entropy removed", &[("information".to_owned(), shares)], 0.0);
        chart.y.range = Some([0.0, 1.15]);
        Record::new("information content", "Information content").field("table", table.clone()).show(Block::Table(table)).picture("curve", move |_| Ok(chart.clone().into()))
    }
}

fn listed<T: Argument>(names: Option<Names>, default: &str) -> Result<(Vec<String>, Vec<T>)> {
    let names =
        names.map(|names| names.0).filter(|names| !names.is_empty()).unwrap_or_else(|| vec![default.to_owned()]);
    let choices = names.iter().map(|name| T::cast(&name.as_str().into())).collect::<Result<_>>()?;
    Ok((names, choices))
}

fn typed_relatives(family: &Family) -> Result<Vec<[usize; 2]>> {
    let (typed, mut pairs) = (family.typed(), Vec::new());
    for (a, b) in (0..typed.len()).flat_map(|a| (a + 1..typed.len()).map(move |b| (a, b))) {
        if typed[a] && typed[b] && family.pedigree.kinship(a, b, Chromosome::Autosome)? > 0.0 {
            pairs.push([a, b]);
        }
    }
    Ok(pairs)
}

fn named_pairs(study: &Study, table: &Table) -> Result<Vec<Vec<[usize; 2]>>> {
    let families = match &study.families[..] {
        [only] if table.find("family").is_none() => vec![only.name().to_owned(); table.height()],
        _ => table.column("family")?.labels(),
    };
    let known: foldhash::HashMap<&str, usize> = study.families.iter().map(Family::name).zip(0..).collect();
    let (ids, mut pairs) =
        ([table.column("id1")?.labels(), table.column("id2")?.labels()], vec![Vec::new(); known.len()]);
    for (row, name) in families.iter().enumerate() {
        let family = *known
            .get(&**name)
            .ok_or_else(|| Error::unknown("family", name, study.families.iter().map(Family::name)))?;
        let pedigree = &study.families[family].pedigree;
        pairs[family].push([pedigree.position(&ids[0][row])?, pedigree.position(&ids[1][row])?]);
    }
    Ok(pairs)
}
