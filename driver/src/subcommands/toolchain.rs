//! `parcc toolchain`.

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

/// The file names this installation's programs, and belongs to no project. CMake reads it again
/// whenever it configures, so it goes into the user's cache folder and not a temporary one.
pub fn run() -> Result<()> {
    let parcc = std::env::current_exe().context("cannot find parcc's own path")?;
    let (c, cxx) = (parcc.display(), parcc.with_file_name("parc++"));
    let text = format!(
        "set(CMAKE_C_COMPILER [==[{c}]==])\nset(CMAKE_CXX_COMPILER [==[{}]==])\n",
        cxx.display()
    );
    let folder = dirs::cache_dir()
        .context("there is no cache folder; set HOME or XDG_CACHE_HOME")?
        .join("parcc");
    let path = folder.join(format!("toolchain-{:016x}.cmake", xxh3_64(text.as_bytes())));
    // Writing it again would make every build that uses it configure again.
    if std::fs::read_to_string(&path).ok().as_ref() != Some(&text) {
        std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, text)).with_context(
            || format!("cannot write {}; set XDG_CACHE_HOME to a writable folder", path.display()),
        )?;
    }
    println!("{}", path.display());
    Ok(())
}
