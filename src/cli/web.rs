//! `paneteam web`: serves the page, and prints the address that signs a browser in.

use anstyle::Ansi256Color;
use anyhow::Result;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use serde_json::json;

use super::context::Context;
use crate::model::refuse;
use crate::web::Server;

#[derive(clap::Args)]
#[command(after_help = "\
It listens on loopback only. Whoever has the printed address can act as you, until it is ended.

Examples:  paneteam web
           paneteam web --url https://box.example.ts.net")]
pub struct Args {
    /// The port; 0 takes any free one
    #[arg(long, value_name = "N", default_value_t = 7717)]
    port: u16,
    /// The address by which a proxy or a tunnel reaches it; this also prints a QR code
    #[arg(long, value_name = "ADDRESS")]
    url: Option<String>,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    if context.selector.team.is_some() || context.selector.acting.is_some() {
        refuse!("`web` serves all of your teams, and acts as you"; "leave out -t and --as");
    }
    let server = Server::listen(args.port, args.url.as_deref().map(str::parse).transpose()?)?;
    let (local, outside) = server.sign_in_addresses();
    let code = outside.as_deref().map(qr_code).transpose()?;
    context.out.print(&json!({ "address": local, "outside_address": outside }), |_| {
        let mut text = format!("Open this address, and keep it to yourself:\n{local}\n");
        if let Some((outside, code)) = outside.as_ref().zip(code) {
            text += &format!("From another device:\n{outside}\n{code}");
        }
        text + "Ctrl+C ends the server. Your teams keep running."
    })?;
    server.run()
}

fn qr_code(address: &str) -> Result<String> {
    let code =
        QrCode::with_error_correction_level(address, EcLevel::L)?.render::<Dense1x2>().build();
    // A scanner needs dark on light, whatever the terminal's own colours are.
    let black_on_white = Ansi256Color(16).on(Ansi256Color(231));
    Ok(code.lines().map(|line| format!("{black_on_white}{line}{black_on_white:#}\n")).collect())
}
