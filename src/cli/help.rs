//! The list of commands in `paneteam --help`, grouped by what a person is doing.

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 8] = [
    ("Every day", &["up", "status", "send", "task", "wait", "diff", "merge", "pr", "down"]),
    (
        "Watch",
        &[
            "attach",
            "detach",
            "dashboard",
            "web",
            "focus",
            "peek",
            "transcript",
            "layout",
            "holds",
            "log",
            "report",
        ],
    ),
    ("Answer", &["inbox", "receipt", "prompts", "approve", "deny"]),
    (
        "Change the team",
        &["spawn", "join", "lead", "pause", "resume", "interrupt", "stop", "restart"],
    ),
    ("Get files back", &["snapshots", "restore"]),
    ("Manage teams", &["ls", "adopt", "rm"]),
    ("Set up", &["demo", "init", "doctor"]),
    ("For other programs", &["mcp", "completions", "man", "schema"]),
];
const INDENT: &str = "               ";

pub fn grouped(command: Command) -> Command {
    let (heading, literal) =
        (command.get_styles().get_header(), command.get_styles().get_literal());
    let width = super::table::width().clamp(40, 100);
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        template += &format!("\n{heading}{title}:{heading:#}\n");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            let options =
                textwrap::Options::new(width).initial_indent(INDENT).subsequent_indent(INDENT);
            let about =
                textwrap::fill(&about.map(StyledStr::to_string).unwrap_or_default(), options);
            template += &format!("  {literal}{name:12}{literal:#} {}\n", about.trim_start());
        }
    }
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}
