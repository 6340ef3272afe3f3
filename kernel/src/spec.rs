//! Registers a kernel with Jupyter by writing its kernelspec, which needs no `jupyter` command.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde_json::json;

pub struct Spec<'a> {
    pub name: &'a str,
    pub display_name: &'a str,
    /// The command, to which the connection file's path is added.
    pub command: &'a [&'a str],
    pub logo_svg: &'a str,
}

/// Jupyter's data folder for this user.
pub fn user_folder() -> Option<PathBuf> {
    let chosen = env::var_os("JUPYTER_DATA_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.or_else(|| {
        if cfg!(target_os = "macos") {
            Some(dirs::home_dir()?.join("Library/Jupyter"))
        } else {
            Some(dirs::data_dir()?.join("jupyter"))
        }
    })
}

/// Jupyter's data folder in a Python environment or under another prefix.
pub fn prefix_folder(prefix: &Path) -> PathBuf {
    prefix.join("share").join("jupyter")
}

impl Spec<'_> {
    /// Writes the kernelspec under a Jupyter data folder, and gives the folder that holds it.
    pub fn install(&self, data_folder: &Path) -> io::Result<PathBuf> {
        let folder = data_folder.join("kernels").join(self.name);
        let argv: Vec<&str> = self.command.iter().copied().chain(["{connection_file}"]).collect();
        let spec = json!({ "argv": argv, "display_name": self.display_name, "language": self.name, "interrupt_mode": "message" });
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("kernel.json"), format!("{spec:#}\n"))?;
        fs::write(folder.join("logo-svg.svg"), self.logo_svg)?;
        Ok(folder)
    }
}
