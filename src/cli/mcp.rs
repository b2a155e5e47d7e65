//! `paneteam mcp`: starts the MCP server.

use std::path::PathBuf;

use anyhow::Result;

use super::context::Context;
use crate::team::Selector;

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam mcp -t shop --as editor --join")]
pub struct Args {
    /// First make the name given with --as a member that has no pane
    #[arg(long, requires = "acting")]
    join: bool,
    #[arg(long, hide = true)]
    runner: Option<PathBuf>,
}

impl Args {
    pub fn is_plain(&self) -> bool {
        !self.join && self.runner.is_none()
    }
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    if let Some(name) = context.selector.acting.as_ref().filter(|_| args.join) {
        Selector { acting: None, ..context.selector.clone() }.open()?.members().join(name)?;
    }
    crate::mcp::serve(context.selector.clone(), args.runner.clone())
}
