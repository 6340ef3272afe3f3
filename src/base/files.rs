//! Opening, reading and writing files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use tempfile::TempPath;

use super::{Error, Result, limits, words};

/// The file's extension in lower case, looking past `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_owned())
}

static CONFINED: AtomicBool = AtomicBool::new(false);

/// From now on this process reads nothing outside its working folder, and what it writes is thrown away.
pub fn confine() {
    CONFINED.store(true, Relaxed);
}

/// Whether the path is relative, and never steps up.
pub fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn is_barred(path: &Path) -> bool {
    CONFINED.load(Relaxed) && !(stays_inside(path) && path.is_file())
}

pub fn exists(path: &Path) -> bool {
    !is_barred(path) && path.is_file()
}

pub fn open(path: &Path) -> Result<File> {
    if is_barred(path) {
        bail!("cannot open {}: only the assignment's own data can be read here", path.display());
    }
    File::open(path).map_err(|cause| {
        let error = error!("cannot open {}: {}", path.display(), describe(&cause));
        if cause.kind() == io::ErrorKind::NotFound { error.with_hint(hint_for_missing(path)) } else { error }
    })
}

pub fn is_gzipped(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz") || extension.eq_ignore_ascii_case("bgz"))
}

/// UTF-8, or whatever a byte-order mark declares.
fn as_utf8<'a>(reader: impl Read + 'a) -> Box<dyn Read + 'a> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader))
}

/// A text file, which may be gzipped, as a stream.
pub fn reader(path: &Path) -> Result<Box<dyn Read>> {
    let file = open(path)?;
    Ok(if is_gzipped(path) { as_utf8(MultiGzDecoder::new(file)) } else { as_utf8(file) })
}

/// The whole of a text file, which may be gzipped.
pub fn read_text(path: &Path) -> Result<String> {
    whole(reader(path)?).map_err(|error| error.within(format_args!("cannot read {}", path.display())))
}

/// For text in which a stray byte must cost no more than its own letter.
pub fn read_loosely(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    reader(path)?.read_to_end(&mut bytes).map_err(|cause| Error::new(describe(&cause)))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn decode(reader: impl Read) -> Result<String> {
    whole(as_utf8(reader))
}

fn whole(mut reader: impl Read) -> Result<String> {
    const PIECE: u64 = 1 << 24;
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
    let mut draft = Draft::new(path)?;
    draft.put(bytes).and_then(|()| draft.finish())
}

/// Copies a file, and makes the folder that it goes into.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    create_folder(folder_of(to))?;
    let (mut source, mut draft) = (open(from)?, Draft::new(to)?);
    io::copy(&mut source, draft.writer()).map_err(|cause| error!("cannot copy {}: {cause}", from.display()))?;
    draft.finish()
}

/// What a folder holds, in order of name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut paths = listed.map_err(|cause| error!("cannot list {}: {}", folder.display(), describe(&cause)))?;
    paths.sort();
    Ok(paths)
}

pub fn executable() -> Result<PathBuf> {
    std::env::current_exe().map_err(|cause| error!("cannot find this executable: {cause}"))
}

/// A folder that goes when it is dropped.
pub fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|cause| error!("cannot make a temporary folder: {cause}"))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|cause| error!("cannot create {}: {}", path.display(), describe(&cause)))
}

/// A file that is being written under another name, and takes its own only when it is finished.
pub struct Draft {
    path: PathBuf,
    writer: BufWriter<Box<dyn Write + Send>>,
    /// `None` for a device or a pipe, which is written directly.
    temporary: Option<(TempPath, PathBuf)>,
}

fn write_failure(path: &Path, cause: &io::Error) -> Error {
    error!("cannot write {}: {}", path.display(), describe(cause))
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        let start = || -> io::Result<(Box<dyn Write + Send>, _)> {
            if CONFINED.load(Relaxed) {
                return Ok((Box::new(io::sink()), None));
            }
            let existing = fs::metadata(path).ok();
            if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
                return Ok((Box::new(File::create(path)?), None));
            }
            let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            let (file, temporary) =
                tempfile::Builder::new().make_in(folder_of(&target), |draft| File::create_new(draft))?.into_parts();
            existing.map(|metadata| file.set_permissions(metadata.permissions())).transpose()?;
            Ok((Box::new(file), Some((temporary, target))))
        };
        let (file, temporary) = start().map_err(|cause| write_failure(path, &cause))?;
        Ok(Self { path: path.to_owned(), writer: BufWriter::with_capacity(1 << 16, file), temporary })
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|cause| write_failure(&self.path, &cause))
    }

    pub fn writer(&mut self) -> &mut impl Write {
        &mut self.writer
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| write_failure(&self.path, &cause))
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        drop(self.writer);
        self.temporary
            .map_or(Ok(()), |(temporary, target)| temporary.persist(target))
            .map_err(|failure| write_failure(&self.path, &failure.error))
    }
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
    endings.into_iter().map(|ending| stem.with_extension(ending)).find(|candidate| exists(candidate))
}
