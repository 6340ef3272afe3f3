//! Two-point linkage.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::counts::{check_thetas, lod_chart};
use super::disease::check_against;
use crate::base::{Result, limits, parallel, words};
use crate::data::number::brief;
use crate::data::{Table, Vector};
use crate::display::Block;
use crate::display::chart::{Chart, Mark};
use crate::genetics::linkage::disease::Disease;
use crate::genetics::linkage::two_point::TwoPoint;
use crate::genetics::linkage::{LodPeak, lod_p_value};
use crate::genetics::study::Study;
use crate::library::study::markers::chosen;
use crate::library::study::{family_names, marker_names};
use crate::library::vectors::evenly;
use crate::script::{Map, Numbers, Record, Value};

functions! {
    /// LOD scores between the disease and each marker, on pedigrees of any size. `female_theta` has a value for the mothers
    /// beside each `theta`, which is then the fathers'. Properties: `table` (marker, theta, lod), `by_family`, `maxima`
    /// (each marker's theta, lod, p_value and 1-LOD interval) and `peak`, the best of those.
    /// > let family = annotate(nuclear(4), #{ affected: [true, false, true, true, false, false], m1: ["1/2", "1/1", "1/2", "1/2", "1/1", "1/1"] });
    /// > let data = study(family, #{ marker: "m1", chromosome: 1, position: 0 });
    /// > two_point(data, disease_model(#{ frequency: 0.001, penetrance: [0, 1, 1] }))
    fn two_point(
        study: Arc<Study>, disease: Disease;
        theta: Numbers = vec![0.0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4], female_theta: Option<Numbers>, markers: Option<Value>
    ) using runtime {
        check_against(runtime, &disease, &study)?;
        let markers = chosen("marker", &study.markers.iter().map(|marker| &*marker.name).collect::<Vec<_>>(), markers)?;
        let female = female_theta.clone().unwrap_or(theta.clone());
        crate::library::summaries::check_paired(theta.len(), female.len()).and(check_thetas(&theta)).and(check_thetas(&female))?;
        let (analysis, thetas): (_, Vec<[f64; 2]>) = (Arc::new(TwoPoint::new(study, disease)), theta.iter().zip(female.iter()).map(|(&male, &female)| [male, female]).collect());
        if markers.is_empty() || thetas.is_empty() {
            bail!("there are no markers, or no values of theta");
        }
        limits::reserve::<[Value; 3]>(markers.len().saturating_mul(thetas.len()).saturating_mul(analysis.study.families.len()))?;
        let (mut ticker, mut lods) = (runtime.ticker("markers", markers.len()), vec![Vec::new(); analysis.study.families.len()]);
        for (index, batch) in markers.chunks(250).enumerate() {
            ticker.reach(250 * index);
            lods.iter_mut().zip(analysis.lods(batch, &thetas)?).for_each(|(all, more)| all.extend(more.concat()));
        }
        record(analysis, markers, thetas, lods, female_theta.is_some())?
    }

    /// The likelihood of `theta` between the disease and one marker, or with `by_sex` of `male` and `female`. Its EM
    /// step divides the expected recombinants by the expected meioses of doubly heterozygous parents.
    /// > let family = annotate(nuclear(5), #{ affected: [true, false, true, true, false, false, true], m1: ["1/2", "1/1", "1/2", "1/2", "1/1", "1/1", "1/1"] });
    /// > let data = study(family, #{ marker: "m1", chromosome: 1, position: 0 });
    /// > fit(two_point_model(data, disease_model(#{ frequency: 1e-6, penetrance: [0, 1, 1] }), "m1"), #{ method: "em" })
    fn two_point_model(study: Arc<Study>, disease: Disease, marker: String; by_sex: bool = false) using runtime {
        check_against(runtime, &disease, &study)?;
        Arc::new(TwoPoint::new(study.clone(), disease)).model(study.marker(&marker)?, by_sex)?
    }
}

fn maxima_table(study: &Study, markers: &[usize], peaks: &[LodPeak]) -> Result<Table> {
    let column = |f: fn(&LodPeak) -> f64| peaks.iter().map(f).collect();
    Table::new([
        ("marker", marker_names(study, markers.iter().copied())),
        ("theta", column(|peak| peak.theta)),
        ("lod", column(|peak| peak.lod)),
        ("p_value", column(|peak| lod_p_value(peak.lod))),
        ("lower", column(|peak| peak.support[0])),
        ("upper", column(|peak| peak.support[1])),
    ])
}

/// `lods` has, for each family, a value for each theta at each marker.
fn record(
    analysis: Arc<TwoPoint>,
    markers: Vec<usize>,
    thetas: Vec<[f64; 2]>,
    lods: Vec<Vec<f64>>,
    by_sex: bool,
) -> Result<Record> {
    let (study, cells, width) = (analysis.study.clone(), markers.len() * thetas.len(), thetas.len());
    let totals: Vec<f64> = (0..cells).map(|cell| lods.iter().map(|family| family[cell]).sum()).collect();
    let layout = {
        let (study, markers, thetas) = (study.clone(), markers.clone(), thetas.clone());
        move |family: Option<Vector>, lods: Vec<f64>| {
            let theta = |side: usize| (0..lods.len()).map(|row| thetas[row % width][side]).collect::<Vector>();
            let columns = [
                ("marker", marker_names(&study, (0..lods.len()).map(|row| markers[row % cells / width]))),
                ("theta", theta(0)),
            ];
            Table::new(
                family
                    .map(|names| ("family", names))
                    .into_iter()
                    .chain(columns)
                    .chain(by_sex.then(|| ("female_theta", theta(1))))
                    .chain([("lod", lods.clone().into())]),
            )
        }
    };
    let table = layout(None, totals.clone())?;
    let heading =
        |&[male, female]: &[f64; 2]| if by_sex { format!("{}/{}", brief(male), brief(female)) } else { brief(male) };
    let mut wide = Table::new([("marker", marker_names(&study, markers.iter().copied()))])?;
    thetas.iter().enumerate().try_for_each(|(i, theta)| {
        wide.set_column(
            &heading(theta),
            totals.iter().skip(i).step_by(width).map(|&lod| crate::data::number::round_decimals(lod, 3)).collect(),
        )
    })?;
    let tops: Vec<f64> =
        totals.chunks(width).map(|lods| lods.iter().copied().fold(f64::NEG_INFINITY, f64::max)).collect();
    let best = markers[Vector::from(tops.clone()).order(true)[0]];

    let (known, own, all) = (OnceCell::<Table>::new(), analysis.clone(), markers.clone());
    let maxima = Rc::new(move || match known.get() {
        Some(table) => Ok(table.clone()),
        None => maxima_table(&own.study, &all, &parallel::map(&all, usize::MAX, |&marker| own.peak(marker))?)
            .map(|table| known.get_or_init(|| table).clone()),
    });
    let (for_peak, names) = (maxima.clone(), family_names(&study, (0..lods.len() * cells).map(|row| row / cells)));
    let curve = move |_: &_| {
        let thetas = evenly(0.0, 0.5, 101);
        Ok(lod_chart(
            &format!("Linkage to {}", analysis.study.markers[best].name),
            thetas.clone(),
            analysis.total_lods(best, &thetas)?,
            &analysis.peak(best)?,
        )
        .into())
    };
    let places: Vec<f64> = markers.iter().map(|&marker| study.markers[marker].position[0]).collect();
    let is_one_map = places.iter().all(|place| place.is_finite())
        && markers.iter().all(|&marker| study.markers[marker].chromosome == study.markers[best].chromosome);
    let x = if is_one_map { places } else { (0..markers.len()).map(|index| index as f64).collect() };
    let overview = Chart::new(
        "Two-point LOD scores",
        if is_one_map { "position (cM)" } else { "marker" },
        "largest LOD in the table",
    )
    .with(Mark::Points { x: x.into(), y: tops.iter().map(|lod| lod.max(0.0)).collect::<Vec<_>>().into() })
    .with(Mark::Horizontal(3.0));
    let record = Record::new(
        "two-point analysis",
        format!("Two-point LOD scores by theta, in {}", words::count(study.families.len(), "family")),
    )
    .field("table", table)
    .later("by_family", move || Ok(layout(Some(names.clone()), lods.concat())?.into()))
    .later("maxima", move || maxima().map(Value::from))
    .later("peak", move || {
        for_peak().and_then(|table| Ok(Map::row(&table, table.column("lod")?.order(true)[0]).into()))
    })
    .show(Block::Table(wide));
    let overview = move |_: &_| Ok(overview.clone().into());
    Ok(if markers.len() > 1 {
        record.picture("markers", overview).picture("curve", curve)
    } else {
        record.picture("curve", curve)
    })
}
