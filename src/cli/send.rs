use anyhow::Result;

use super::{Context, output, text_argument};

#[derive(clap::Args)]
#[command(after_help = "Example:  paneteam send api \"Use the v2 schema\"")]
pub struct Args {
    /// A member, `all` or `user`
    to: String,
    /// The message; `-` reads standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    for sent in context.team()?.send(&args.to, &text_argument(args.text)?)? {
        context.out.print(&sent, |sent| sent.id.to_string())?;
        if sent.waits {
            output::note(&format!("{} is down, so the message waits for it", sent.to));
        }
    }
    Ok(())
}
