//! Opening, reading and writing files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{Error, Result, limits, words};

/// The file's extension in lower case, looking past `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_owned())
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| {
        let error = error!("cannot open {}: {}", path.display(), describe(&cause));
        if cause.kind() == io::ErrorKind::NotFound { error.with_hint(hint_for_missing(path)) } else { error }
    })
}

/// The whole of a text file, which may be gzipped.
pub fn read_text(path: &Path) -> Result<String> {
    let file = open(path)?;
    let gzipped = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let text = if gzipped { decode(MultiGzDecoder::new(file)) } else { decode(file) };
    text.map_err(|error| error.within(format_args!("cannot read {}", path.display())))
}

/// UTF-8, or whatever a byte-order mark declares.
pub fn decode(reader: impl Read) -> Result<String> {
    const PIECE: u64 = 1 << 24;
    let mut reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
    let mut bytes = Vec::new();
    while (&mut reader).take(PIECE).read_to_end(&mut bytes).map_err(|cause| Error::new(describe(&cause)))? > 0 {
        limits::check()?;
    }
    String::from_utf8(bytes).map_err(|fault| {
        let line = 1 + fault.as_bytes()[..fault.utf8_error().valid_up_to()].iter().filter(|&&b| b == b'\n').count();
        error!("line {line} is not UTF-8 text"; "save the file as UTF-8 (in Excel, \"CSV UTF-8\")")
    })
}

/// Replaces the file in one step, so that a failure never leaves half of it.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map_err(|cause| error!("cannot write {}: {}", path.display(), describe(&cause)))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| error!("cannot create {}: {}", path.display(), describe(&cause)))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut draft = tempfile::Builder::new().make_in(folder_of(&path), |draft| File::create_new(draft))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.persist(&path)?;
    Ok(())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn describe(cause: &io::Error) -> String {
    match cause.kind() {
        io::ErrorKind::NotFound => "no such file or folder".to_owned(),
        _ => cause.to_string(),
    }
}

fn hint_for_missing(path: &Path) -> String {
    let entries = fs::read_dir(folder_of(path)).into_iter().flatten().flatten();
    let names: Vec<String> = entries.take(10_000).map(|entry| entry.file_name().to_string_lossy().into()).collect();
    match words::nearest(&path.file_name().unwrap_or_default().to_string_lossy(), &names) {
        Some(nearest) => format!("did you mean {}?", path.with_file_name(nearest).display()),
        None => format!("relative paths start from {}", std::env::current_dir().unwrap_or_default().display()),
    }
}

/// The file beside `path` with the same stem and this extension, plain or gzipped, if there is one.
pub fn companion(path: &Path, extension: &str) -> Option<PathBuf> {
    let stem =
        if path.extension().is_some_and(|last| last == "gz") { path.with_extension("") } else { path.to_owned() };
    let endings = [extension.to_owned(), format!("{extension}.gz"), extension.to_uppercase()];
    endings.into_iter().map(|ending| stem.with_extension(ending)).find(|candidate| candidate.is_file())
}
