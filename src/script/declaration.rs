//! A script function is declared once. Its checks, help, completion, reference entry and example test follow.

use super::{Map, Runtime, Value};
use crate::base::{Error, Result, words};
use crate::numeric::arithmetic::{Arithmetic, Elementary};
use crate::numeric::distributions::{Aspect, Family};

/// Declares a module's `FUNCTIONS`.
///
/// ```text
/// /// What it does, for the script's author. Lines that start with `>` are its example.
/// /// > dnorm(1.96)
/// #[returns_copy]      (if its name suggests that it changes its argument)
/// #[primitive(..)]    (if it is one of [`Primitive`])
/// fn name(data: Type, optional: Type = default; option: Type = default) using runtime { body }
/// ```
///
/// Each type is an [`Argument`](super::Argument). Those after the semicolon are options, which a script passes last, in a map.
macro_rules! functions {
    ($(
        $(#[doc = $doc:expr])+
        $(#[returns_copy $($copy:tt)?])?
        $(#[primitive($primitive:expr)])?
        fn $name:ident($($parameter:ident: $type:ty $(= $default:expr)?),* $(; $($option:ident: $option_type:ty $(= $option_default:expr)?),+)?)
        $(using $runtime:ident)? $body:block
    )*) => {
        pub const FUNCTIONS: &[$crate::script::Declaration] = &[$($crate::script::Declaration {
            name: stringify!($name),
            doc: &[$($doc),+],
            returns_copy: false $(|| true $($copy)?)?,
            primitive: [$(Some($primitive),)? None][0],
            describe: || {
                static SIGNATURE: std::sync::LazyLock<$crate::script::Signature> = std::sync::LazyLock::new(|| {
                    #[allow(unused_mut)]
                    let mut signature = $crate::script::Signature::default();
                    $(parameter!(declare &mut signature.parameters, $parameter: $type $(= $default)?);)*
                    $($(parameter!(declare &mut signature.options, $option: $option_type $(= $option_default)?);)+)?
                    signature
                });
                &SIGNATURE
            },
            run: |_runtime, _call| {
                $(let $runtime = _runtime;)?
                $(let $parameter = parameter!(read _call, $parameter: $type $(= $default)?);)*
                $($(let $option = parameter!(read _call, $option: $option_type $(= $option_default)?);)+)?
                Ok($crate::script::Value::from($body))
            },
        }),*];
    };
}

/// Options that several functions share, as a struct that each can take as one option.
macro_rules! options {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($field:ident: $type:ty $(= $default:expr)?),+ $(,)? }) => {
        $(#[$meta])*
        $visibility struct $name {
            $(pub $field: $type),+
        }

        impl $crate::script::Argument for $name {
            fn describe() -> String {
                "options".to_owned()
            }

            fn cast(value: &$crate::script::Value) -> $crate::base::Result<Self> {
                Self::read(&mut $crate::script::Call::of_options(value)?, "", None)
            }

            fn declare(list: &mut Vec<$crate::script::Parameter>, _: &'static str, _: Option<$crate::script::Value>) {
                $(parameter!(declare &mut *list, $field: $type $(= $default)?);)+
            }

            fn read(call: &mut $crate::script::Call, _: &'static str, _: Option<fn() -> $crate::script::Value>) -> $crate::base::Result<Self> {
                Ok(Self { $($field: parameter!(read call, $field: $type $(= $default)?)),+ })
            }
        }
    };
}

macro_rules! parameter {
    (declare $list:expr, $name:ident: $type:ty $(= $default:expr)?) => {
        <$type as $crate::script::Argument>::declare($list, parameter!(name $name), parameter!(default $($default)?).map(|make| make()))
    };
    (read $call:expr, $name:ident: $type:ty $(= $default:expr)?) => {
        <$type as $crate::script::Argument>::read($call, parameter!(name $name), parameter!(default $($default)?))?
    };
    (name $name:ident) => { const { $crate::script::plain_name(stringify!($name)) } };
    (default) => { None::<fn() -> $crate::script::Value> };
    (default $default:expr) => { Some((|| $crate::script::Value::from($default)) as fn() -> $crate::script::Value) };
}

/// Lets a script choose a value of `$type` by name.
macro_rules! choices {
    ($type:ty: $($word:literal => $choice:expr),+ $(,)?) => {
        impl $crate::script::Argument for $type {
            fn describe() -> String {
                [$(format!("{:?}", $word)),+].join(" or ")
            }

            fn cast(value: &$crate::script::Value) -> $crate::base::Result<Self> {
                let $crate::script::Value::Text(word) = value else { return Err($crate::script::mismatch::<Self>(value)) };
                $(if word.eq_ignore_ascii_case($word) {
                    return Ok($choice);
                })+
                Err($crate::base::Error::unknown("choice", word, [$($word),+]))
            }
        }
    };
}

/// A Rust identifier without the `r#` that lets it be a keyword.
pub const fn plain_name(name: &'static str) -> &'static str {
    if let [b'r', b'#', ..] = name.as_bytes() { name.split_at(2).1 } else { name }
}

/// R's names, and ours.
const FOREIGN_OPTIONS: [(&str, &str); 8] = [
    ("xlab", "x_label"),
    ("ylab", "y_label"),
    ("xlim", "x_range"),
    ("ylim", "y_range"),
    ("main", "title"),
    ("breaks", "bins"),
    ("na_rm", "drop_missing"),
    ("decreasing", "descending"),
];

pub struct Topic {
    pub name: &'static str,
    pub functions: &'static [&'static [Declaration]],
}

impl Topic {
    pub fn declarations(&self) -> impl Iterator<Item = &'static Declaration> + use<> {
        self.functions.iter().copied().flatten()
    }
}

/// What a function does when it is given no options, for compiled code to do without a call where that is simple.
#[derive(Clone, Copy)]
pub enum Primitive {
    Elementary(Elementary),
    Pair(Arithmetic),
    Law(Family, Aspect),
    Draw(Family),
    Length,
    Contains,
}

pub struct Declaration {
    pub name: &'static str,
    pub doc: &'static [&'static str],
    /// Throwing its result away is an error, since the author must have expected a change in place.
    pub returns_copy: bool,
    pub primitive: Option<Primitive>,
    pub describe: fn() -> &'static Signature,
    pub run: fn(&Runtime, &mut Call) -> Result<Value>,
}

#[derive(Default)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub options: Vec<Parameter>,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: String,
    pub default: Option<String>,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Required,
    Optional,
    /// Takes all the arguments that are left.
    Rest,
}

/// The arguments of one call, as they are being read.
pub struct Call<'a> {
    pub(super) positional: &'a [Value],
    pub(super) options: Option<&'a Map>,
}

impl<'a> Call<'a> {
    pub fn of_options(value: &'a Value) -> Result<Self> {
        let Value::Map(options) = value else { bail!("expected a map of options, found {}", value.describe()) };
        Ok(Self { positional: &[], options: Some(options) })
    }

    /// The next argument or, when they have run out, the option of this name.
    #[inline]
    pub(super) fn next(&mut self, name: &str) -> Option<&'a Value> {
        self.positional.split_off_first().or_else(|| self.options?.find(name))
    }
}

impl Declaration {
    pub fn signature(&self) -> &'static Signature {
        (self.describe)()
    }

    pub fn summary(&self) -> String {
        let prose = self.doc.iter().map(|line| line.trim()).filter(|line| !line.starts_with('>'));
        prose.collect::<Vec<_>>().join("\n")
    }

    /// As one script: an expression that is not on the last line is put in `show`.
    pub fn example(&self) -> String {
        let lines: Vec<&str> = self.doc.iter().filter_map(|line| line.strip_prefix(" > ")).collect();
        let is_shown = |index: usize| {
            index + 1 < lines.len()
                && !lines[index].ends_with([';', '{', '}', ',', '(', '['])
                && !lines[index].starts_with(' ')
        };
        (0..lines.len())
            .map(|index| if is_shown(index) { format!("show({});", lines[index]) } else { lines[index].to_owned() })
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// `dnorm(x, mean = 0, sd = 1, #{ log })`
    pub fn usage(&self) -> String {
        let Signature { parameters, options } = self.signature();
        let written = |parameter: &Parameter| match (&parameter.default, parameter.need) {
            (Some(default), _) => format!("{} = {default}", parameter.name),
            (None, Need::Required) => parameter.name.to_owned(),
            (None, Need::Optional) => format!("{}?", parameter.name),
            (None, Need::Rest) => format!("{}...", parameter.name),
        };
        let mut parts: Vec<String> = parameters.iter().map(written).collect();
        match options.iter().map(|option| option.name).collect::<Vec<_>>()[..] {
            [] => {}
            ref names if names.len() > 6 => parts.push(format!("#{{ {}, ... }}", names[..5].join(", "))),
            ref names => parts.push(format!("#{{ {} }}", names.join(", "))),
        }
        format!("{}({})", self.name, parts.join(", "))
    }

    #[inline]
    pub fn call(&self, runtime: &Runtime, arguments: &[Value]) -> Result<Value> {
        self.bind(arguments).and_then(|mut call| (self.run)(runtime, &mut call)).map_err(|error| self.explain(error))
    }

    /// Its meaning for so many arguments, and the defaults that then complete them.
    pub fn primitive_for(&self, given: usize) -> Option<(Primitive, Vec<f64>)> {
        let left_out = match self.primitive? {
            Primitive::Law(..) | Primitive::Draw(_) => self.signature().parameters.get(given..)?,
            _ => &[],
        };
        let defaults = left_out.iter().map(|parameter| parameter.default.as_ref()?.parse().ok());
        self.primitive.zip(defaults.collect())
    }

    #[cold]
    pub(super) fn explain(&self, error: Error) -> Error {
        if error.spans().is_empty() { error.within(format_args!("`{}`", self.name)) } else { error }
    }

    /// Splits off the options, and checks their names and the number of arguments.
    fn bind<'a>(&self, arguments: &'a [Value]) -> Result<Call<'a>> {
        let Signature { parameters, options } = self.signature();
        let required = parameters.iter().take_while(|parameter| parameter.need == Need::Required).count();
        let open_ended = parameters.last().is_some_and(|parameter| parameter.need == Need::Rest);
        let fits = arguments.len() >= required && (open_ended || arguments.len() <= parameters.len());
        if fits && !matches!(arguments.last(), Some(Value::Map(_))) {
            return Ok(Call { positional: arguments, options: None });
        }
        let takes_options = !options.is_empty() || (parameters.len() > required && !open_ended);
        let call = match arguments.split_last() {
            Some((Value::Map(map), positional))
                if takes_options && positional.len() >= required && !self.is_data(positional.len(), map) =>
            {
                Call { positional, options: Some(map) }
            }
            _ => Call { positional: arguments, options: None },
        };
        // A required argument may be named among the options too: `pchisq(3.84, #{ df: 1 })`.
        let call = match arguments.split_last() {
            Some((Value::Map(map), positional))
                if call.options.is_none()
                    && !options.is_empty()
                    && (1..required).contains(&positional.len())
                    && parameters[positional.len()..required]
                        .iter()
                        .all(|parameter| map.find(parameter.name).is_some()) =>
            {
                Call { positional, options: Some(map) }
            }
            _ if open_ended && call.positional.is_empty() => Call { positional: arguments, options: None },
            _ => call,
        };
        let given = call.positional.len();
        if (given < required && call.options.is_none()) || (given > parameters.len() && !open_ended) {
            let wanted = match parameters.len() {
                _ if open_ended => format!("at least {}", words::count(required, "argument")),
                most if most > required => format!("{required} to {most} arguments"),
                _ => words::count(required, "argument"),
            };
            bail!("expected {wanted}, found {given}"; "call it as `{}`", self.usage());
        }
        let known = || {
            parameters
                .iter()
                .skip(given)
                .chain(options)
                .filter(|known| known.need != Need::Rest)
                .map(|known| known.name)
        };
        for name in call.options.iter().flat_map(|map| map.keys()) {
            if parameters.iter().take(given).any(|parameter| parameter.name == name) {
                bail!("`{name}` is given twice");
            } else if !known().any(|known| known == name) {
                let ours = FOREIGN_OPTIONS.iter().find(|pair| pair.0 == name && known().any(|known| known == pair.1));
                let error = Error::unknown("option", name, known());
                return Err(ours
                    .into_iter()
                    .fold(error, |error, pair| error.with_hint(format!("here it is `{}`", pair.1))));
            }
        }
        Ok(call)
    }

    /// Whether a map in this position is the optional argument itself, and not the options.
    fn is_data(&self, position: usize, map: &Map) -> bool {
        let Signature { parameters, options } = self.signature();
        let names_any = |known: &[Parameter]| map.keys().any(|key| known.iter().any(|known| known.name == key));
        match parameters.get(position).map(|parameter| parameter.kind.as_str()) {
            Some(kind) if kind.starts_with("a map") => !names_any(options),
            Some("any value") => {
                // Whole series may stand where options could: `line_plot(x, #{ a: .., b: .. })`.
                let could_be_options = names_any(options) || names_any(&parameters[position..]);
                let is_series = !map.is_empty()
                    && map.values().all(|value| value.len().is_some_and(|n| n > 2) && value.is_sequence());
                (options.is_empty() && position == 0) || (!could_be_options && (options.is_empty() || is_series))
            }
            _ => false,
        }
    }
}
