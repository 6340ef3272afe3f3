//! Pictures, read back from their SVG.

use std::collections::{BTreeMap, BTreeSet};

use punnett::display::Figure;

use crate::support::{Dice, Notebook, check, family_code, random_family};

type Point = (i64, i64);

fn svg(code: &str) -> String {
    Notebook::new().session.evaluate("cell", code).unwrap().downcast::<Figure>().unwrap().svg().unwrap()
}

fn attribute<'a>(element: &'a str, name: &str) -> &'a str {
    element.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap()
}

fn labels(svg: &str) -> Vec<(Point, &str)> {
    let label = |element| {
        let [x, y] = ["x", "y"].map(|name| attribute(element, name).parse().unwrap());
        ((x, y), element.split(['>', '<']).nth(1).unwrap().trim())
    };
    svg.split("<text").skip(1).map(label).collect()
}

fn polylines(svg: &str) -> Vec<Vec<Point>> {
    let point = |pair: &str| pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap())).unwrap();
    svg.split("<polyline")
        .skip(1)
        .map(|element| attribute(element, "points").split_whitespace().map(point).collect())
        .collect()
}

/// Each child's parents, found by following the lines as a reader would. Lengths are in tenths of a pixel.
fn drawn_parents(svg: &str) -> BTreeMap<usize, BTreeSet<usize>> {
    let people: Vec<(Point, usize)> =
        labels(svg).into_iter().filter_map(|(at, text)| Some((at, text.parse().ok()?))).collect();
    let person_at = |(x, y): Point| {
        people.iter().find(|(label, _)| label.0 == x && (200..450).contains(&(label.1 - y))).map(|person| person.1)
    };
    let lines: Vec<[Point; 2]> = polylines(svg).into_iter().filter_map(|line| line.try_into().ok()).collect();
    let (level, upright): (Vec<[Point; 2]>, Vec<_>) = lines.into_iter().partition(|[a, b]| a.1 == b.1);
    let through = |(x, y): Point| level.iter().find(|[a, b]| a.1 == y && (a.0.min(b.0)..=a.0.max(b.0)).contains(&x));
    // A line that passes behind a bar resumes just beyond it.
    let top_of = |mut line: [Point; 2]| {
        while let Some(above) = upright.iter().find(|above| above[1] == (line[0].0, line[0].1 - 60)) {
            line = *above;
        }
        line[0]
    };
    let parents = |line: &[Point; 2]| {
        let bar = through(top_of(*line)).unwrap();
        let drops: Vec<_> = upright.iter().filter(|drop| through(drop[1]) == Some(bar)).collect();
        assert_eq!(drops.len(), 1, "a sibship hangs from one couple");
        through(top_of(*drops[0])).unwrap().iter().map(|&end| person_at(end).unwrap()).collect()
    };
    upright.iter().filter_map(|line| Some((person_at(line[1])?, parents(line)))).collect()
}

#[test]
fn the_drawn_links_are_those_of_the_data() {
    let mut dice = Dice(9);
    for round in 0..120 {
        let people = random_family(&mut dice, if round < 4 { 200 } else { 4 + round / 3 }, [0.0, 0.1, 0.5][round % 3]);
        let expected = (1..)
            .zip(&people)
            .filter_map(|(id, person)| Some((id, person.parents?.iter().map(|parent| parent + 1).collect())))
            .collect();
        let (code, drawing) = (family_code(&people, ""), svg(&format!("plot({})", family_code(&people, ""))));
        assert_eq!(drawn_parents(&drawing), expected, "{code}");
        let places: Vec<Point> =
            labels(&drawing).into_iter().filter(|label| !label.1.starts_with('*')).map(|label| label.0).collect();
        assert!(
            places.iter().all(|a| places.iter().filter(|b| a.1 == b.1 && (a.0 - b.0).abs() < 450).count() == 1),
            "{code}"
        );
    }
}

#[test]
fn points_fall_where_the_axes_say() {
    let drawing = svg("line_plot([0, 10], [1, 1000], #{ log_y: true }) + scatter_plot([4], [100])");
    let tick = |text: &str| labels(&drawing).into_iter().find(|label| label.1 == text).unwrap().0;
    let dot = drawing.split("<circle").last().unwrap();
    let [x, y] = ["cx", "cy"].map(|name| attribute(dot, name).parse::<i64>().unwrap());
    assert!((x - tick("4").0).abs() <= 1 && (y - tick("100").1).abs() <= 10, "{drawing}");
}

#[test]
fn groups_get_a_legend_and_text_stays_text() {
    let drawing = svg(r#"scatter_plot([1, 2], [1, 2], #{ group: ["a<b", "</text>&"] })"#);
    assert!(drawing.contains("a&lt;b") && drawing.contains("&lt;/text&gt;&amp;"));
}

#[test]
fn points_that_cannot_be_drawn_are_counted() {
    let notebook = Notebook::with("plot([1, 2, 3], [1, NA, 0], #{ log_y: true })");
    assert!(notebook.output().contains("leaves out 2 points"));
    check(
        r#"
        plot([1, 2], [1, 2, 3]) !! the lengths differ
        bar_plot(["a", "a"], [1, 2]) !! repeated
        save_plot(plot([1]), "a.pdf") !! .png or .svg
        "#,
    );
}
