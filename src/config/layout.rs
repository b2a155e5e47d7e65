//! Finding the layout that a person names: a built-in one, or a file.

use std::path::Path;

use super::{reading, source};
use crate::model::{Area, Layout, Refusal};

/// A path is taken from `folder`.
pub fn layout(name: &str, folder: &Path) -> Result<Layout, Refusal> {
    let (built_in, path) = (Layout::built_in(name), folder.join(name));
    if built_in.is_ok() || !(path.is_file() || name.contains(['/', '.'])) {
        return built_in;
    }
    let text = source::read(&path).map_err(|error| {
        let hint = "check the path of the layout file";
        error.downcast().unwrap_or_else(|error| Refusal::new(format!("{error:#}"), hint))
    })?;
    let tree: Area = reading::parse(&text).map_err(|it| it.explain(name, &text))?;
    tree.check().map_err(|refusal| refusal.within(name))?;
    Ok(Layout::Own { file: name.to_owned(), tree })
}
