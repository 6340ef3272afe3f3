//! Compiled code cannot be told from code that Rhai's interpreter runs.

use crate::support::{Dice, Folder, Notebook, files_under, project};

const SETTING: &str = r#"set_seed(5); let a = 3; let b = 0.25; let c = -2; let xs = [1, 2.5, 4]; let v = seq(1, 3);
    let grid = [[1, 2], [3, 4.5]]; let square = matrix([[1, 2], [3, 4]]); let m = #{ p: 1, q: 0.5 }; const fixed = 7;
    let nest = #{ row: seq(1, 2), "0": 1, "1": 0.5 }; let names = ["0", "1"]; let lone = rep(2, 1);"#;
const STATE: &str = "print(to_json([a, b, c, xs, v, grid, square, m, nest, lone, runif(1)]))";

/// Writes programs that mostly run, and that always end.
struct Writer {
    dice: Dice,
    locals: Vec<String>,
    loops: usize,
}

impl Writer {
    fn variable(&mut self) -> String {
        let names: Vec<&str> = self.locals.iter().map(String::as_str).chain(["a", "b", "c"]).collect();
        self.dice.pick(&names).to_owned()
    }

    fn part(&mut self) -> String {
        let variable = self.variable();
        let index = match self.dice.below(12) {
            0 => variable,
            1 => format!("{variable} - 2"),
            _ => self.dice.pick(&["0", "1", "1.0"]).to_owned(),
        };
        let form = self.dice.pick(&[
            "xs[#]",
            "v[#]",
            "grid[#][0]",
            "grid[1][#]",
            "square[#][1]",
            "m.p",
            "m[\"q\"]",
            "nest.row[#]",
            "nest[#]",
            "v[grid[0][#] - 1]",
            "nest[names[#]]",
            "lone[# - 1]",
        ]);
        form.replace('#', &index)
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.dice.below(if depth == 0 { 1 } else { 6 }) {
            1 => format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.dice.pick(&["&&", "||"]),
                self.condition(depth - 1)
            ),
            2 => format!("!({})", self.condition(depth - 1)),
            3 => self
                .dice
                .pick(&[
                    "names[0] == \"0\"",
                    "names[#] != names[1]",
                    "(# in nest)",
                    "len(xs) > #",
                    "{ let is = # > 1; is }",
                ])
                .replace('#', &self.variable()),
            _ => format!(
                "({}) {} ({})",
                self.number(depth),
                self.dice.pick(&["<", "<=", "==", "!=", ">", ">="]),
                self.number(0)
            ),
        }
    }

    fn number(&mut self, depth: usize) -> String {
        let odd = [
            "NA",
            "NaN",
            "9223372036854775807",
            "1e300",
            "true",
            "\"x\"",
            "()",
            "xs",
            "nameless",
            "nameless(1)",
            "-0.0",
        ];
        let below = depth.saturating_sub(1);
        match self.dice.below(if depth == 0 { 6 } else { 19 }) {
            _ if self.dice.below(120) == 0 => self.dice.pick(&odd).to_owned(),
            0 | 1 => self
                .dice
                .pick(&["0", "1", "2", "7", "0.5", "3.0", "fixed", "runif(1)[0]", "rnorm(1)", "lone"])
                .to_owned(),
            2..=4 => self.variable(),
            5 => self.part(),
            6..=10 => format!(
                "({} {} {})",
                self.number(below),
                self.dice.pick(&["+", "-", "*", "/", "%", "div", "^"]),
                self.number(below)
            ),
            11 => {
                format!("{}({})", self.dice.pick(&["-", "abs", "exp", "dnorm", "helper", "floor"]), self.number(below))
            }
            12 => {
                format!("(if {} {{ {} }} else {{ {} }})", self.condition(below), self.number(below), self.number(below))
            }
            13 => format!("(m[\"{}\"] ?? {})", self.dice.pick(&["p", "r"]), self.number(below)),
            14 => format!("sum([1, 2].map(|each| each * {}))", self.variable()),
            16 => {
                let form = self.dice.pick(&[
                    "max(#, @)",
                    "min(@, #)",
                    "dnorm(#, @)",
                    "pexp(#, @)",
                    "rnorm(1, #, @)",
                    "rbinom(@, 2, #)",
                    "log(#, @)",
                ]);
                form.replace('#', &self.number(below)).replace('@', &self.number(0))
            }
            17 => format!("(#{{ k: {}, z: [{}] }}).k", self.number(below), self.number(0)),
            15 => format!("(loop {{ break {}; }})", self.number(below)),
            _ => format!("({{ {} {} }})", self.statement(below, false), self.number(below)),
        }
    }

    fn block(&mut self, depth: usize, own: &[&str], is_loop: bool) -> String {
        let (in_scope, loops) = (self.locals.len(), self.loops);
        self.locals.extend(own.iter().map(ToString::to_string));
        self.loops += usize::from(is_loop);
        let mut statements: Vec<String> = (0..1 + self.dice.below(3)).map(|_| self.statement(depth, true)).collect();
        // A variable that is never read again may be refused.
        statements.extend(self.locals.get(in_scope..).unwrap_or_default().iter().map(|name| format!("{name};")));
        self.locals.truncate(in_scope);
        self.loops = loops;
        format!("{{ {} }}", statements.join("\n"))
    }

    fn statement(&mut self, depth: usize, may_declare: bool) -> String {
        let (below, assign) = (depth.saturating_sub(1), self.dice.pick(&["=", "+=", "*=", "-="]));
        match self.dice.below(if depth == 0 { 8 } else { 17 }) {
            0 | 1 if may_declare => {
                let (value, name) = (self.number(2), format!("x{}", self.dice.below(9)));
                self.locals.push(name.clone());
                format!("let {name} = {value};")
            }
            0..=3 => format!("{} {assign} {};", self.variable(), self.number(depth.min(2))),
            4 => format!("{} {assign} {};", self.part(), self.number(1)),
            5 => format!("print(`${{{}}}`, type_of({}));", self.number(1), self.condition(0)),
            6 => format!("xs.push({});", self.number(1)),
            7 => {
                let exits = ["return a;", "throw b;", "break;", "continue;"];
                format!(
                    "if {} {{ {} }};",
                    self.condition(0),
                    self.dice.pick(&exits[..if self.loops > 0 { 4 } else { 2 }])
                )
            }
            8 => format!(
                "if {} {} else {};",
                self.condition(1),
                self.block(below, &[], false),
                self.block(below, &[], false)
            ),
            9 => format!("for i in 0..3 {};", self.block(below, &["i"], true)),
            10 => format!("for (item, at) in v {};", self.block(below, &["item", "at"], true)),
            15 => format!("for item in {} {};", self.dice.pick(&["v", "grid[1]"]), self.block(below, &["item"], true)),
            11 => format!("{{ let turns = 0; while turns < 3 {{ turns += 1; {} }} }};", self.block(below, &[], true)),
            12 => format!(
                "{{ let turns = 0; do {{ turns += 1; {}; }} until turns == 2; }};",
                self.block(below, &[], false)
            ),
            13 => format!(
                "try {} catch (fault) {{ print(fault); {} }};",
                self.block(below, &[], false),
                self.block(below, &[], false)
            ),
            14 => format!(
                "switch {} {{ {} => {}, _ => {} }};",
                self.number(0),
                self.dice.pick(&["1", "0 | 2", "1..4", "0.5", "1 if a > 2"]),
                self.block(below, &[], false),
                self.block(below, &[], false)
            ),
            _ => {
                let loops = std::mem::take(&mut self.loops);
                let body = self.block(below, &["given"], false);
                self.loops = loops;
                format!("{{ let own = |given| {body}; own({}); own(1); }};", self.number(1))
            }
        }
    }
}

#[test]
fn random_programs_give_the_same_values_errors_and_state() {
    let notebooks = [true, false].map(|is_compiling| {
        let notebook = Notebook::with("fn helper(x) { if x < 0 { return 0; } for k in 0..2 { x += k; } x }");
        notebook.session.runtime().is_compiling.set(is_compiling);
        notebook
    });
    let (mut ended, mut failed) = (0, 0);
    for seed in 0..3000 {
        let code = Writer { dice: Dice(seed), locals: Vec::new(), loops: 0 }.block(3, &[], false);
        let [compiled, interpreted] = notebooks.each_ref().map(|notebook| {
            notebook.run(SETTING);
            (notebook.attempt(&code), notebook.attempt(STATE), notebook.output())
        });
        assert_eq!(compiled, interpreted, "{code}");
        ended += usize::from(compiled.0.is_ok());
        failed += usize::from(compiled.0.is_err_and(|error| !error.starts_with("syntax")));
    }
    assert!(ended > 1000 && failed > 300, "{ended} programs ended, and {failed} failed as they ran");
}

/// The file that the program writes each way.
fn both_ways(folder: &Folder, arguments: &[&str], file: &str) -> [String; 2] {
    ["PUNNETT_UNUSED", "PUNNETT_INTERPRET"].map(|setting| {
        let output = folder.command(arguments).env(setting, "1").output().unwrap();
        assert!(output.status.success(), "{arguments:?}");
        folder.read(file)
    })
}

#[test]
fn lessons_and_assignments_give_the_same_report() {
    let folder = Folder::new();
    folder.succeeds(&["examples", "."]);
    for path in [folder.path(""), project("scripts/homework")].iter().flat_map(|place| files_under(place, "rhai")) {
        let [compiled, interpreted] =
            both_ways(&folder, &["run", path.to_str().unwrap(), "--html", "report.html"], "report.html");
        assert!(compiled == interpreted, "{}", path.display());
    }
}

#[test]
fn the_step_budget_ends_at_the_same_turn() {
    let folder = Folder::new();
    folder.write("hw.rhai", "assignment(#{ steps: 100 });\n// %%\nlet done = true;\nquestion(\"done\");");
    std::fs::create_dir(folder.path("in")).unwrap();
    for turns in 44..54 {
        folder.write(
            &format!("in/s{turns}.rhai"),
            format!("fn f(x) {{ x }}\nfor i in 0..{turns} {{ f(i); }}\nanswer(\"done\", true);"),
        );
    }
    let [compiled, interpreted] =
        both_ways(&folder, &["homework", "grade", "hw.rhai", "in", "--out", "out"], "out/grades.csv");
    assert!(
        compiled == interpreted && compiled.contains("s44,1,") && compiled.contains("s53,0,"),
        "{compiled}{interpreted}"
    );
}

#[test]
fn missing_wins_over_not_a_number() {
    Notebook::new().check("let a = NA; let b = sqrt(-1); [a + b, b + a, a * b, b * a] ==> [null, null, null, null]");
}

#[test]
fn a_user_can_ask_what_is_not_compiled() {
    Notebook::new().check(
        r#"slow_parts(|x| { for i in 0..x { try { x += i; } catch { } } x }) ==> ["`try` at cell:1"]
        len(slow_parts(|x| { while x > 0 { x -= 1; } x })) ==> 0
        let n = 0; do { n += 1; if n > 0 { continue; } } while n < 3; !! `continue` cannot be used
        let n = 0; do { for i in 0..2 { n += 1; continue; } } while n < 3; n ==> 4"#,
    );
}
