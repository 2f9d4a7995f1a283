//! Arguments that come from, or have to go into, an `@file`.

use super::flags::joined;
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use tempfile::NamedTempFile;

/// Ends the expansion of files that name each other.
const MOST_DEPTH: u32 = 16;

/// Replaces each `@file` by its words. One that cannot be read is left for the compiler to report.
pub fn expand(words: &[OsString]) -> Vec<OsString> {
    words.iter().flat_map(|word| expand_word(word.clone(), MOST_DEPTH)).collect()
}

fn expand_word(word: OsString, depth: u32) -> Vec<OsString> {
    let path = word.as_bytes().strip_prefix(b"@").filter(|_| depth > 0);
    let Some(text) = path.and_then(|path| std::fs::read(OsStr::from_bytes(path)).ok()) else {
        return vec![word];
    };
    let words = split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
    words.into_iter().flat_map(|inner| expand_word(inner, depth - 1)).collect()
}

/// Splits as gcc and clang do. Unlike a shell, they know no comments, take `\r` for a space, and
/// honour a backslash inside either kind of quotes.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote.is_none() && byte.is_ascii_whitespace() => {
                words.push(std::mem::take(&mut word))
            }
            _ => word.push(byte),
        }
    }
    words
        .into_iter()
        .chain([word])
        .filter(|word| !word.is_empty())
        .map(OsString::from_vec)
        .collect()
}

/// Writes words into a file, and returns it with the argument that names it.
pub fn write(words: &[OsString]) -> Result<(NamedTempFile, OsString)> {
    let mut file = NamedTempFile::with_prefix("parcc-")?;
    file.write_all(&shlex::bytes::try_join(words.iter().map(|word| word.as_bytes()))?)?;
    let argument = joined("@", file.path());
    Ok((file, argument))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_backslashes_follow_the_compilers() {
        assert_eq!(split(b"'a b'\r\n#c \"d\\\"\"e 'f\\'g'"), ["a b", "#c", "d\"e", "f'g"]);
    }

    #[test]
    fn written_words_are_read_back() {
        let words =
            ["a b", "it's", "back\\slash", "-DX=\"$y\"", "line\nbreak", "!^"].map(OsString::from);
        let (_file, argument) = write(&words).unwrap();
        assert_eq!(expand(&[argument]), words);
    }
}
