//! `paneteam web`: one page on which a person watches all their teams and answers what waits.
//!
//! The server decides nothing about teams. It reads through [`AllTeams`] and the team's own
//! operations, and changes a team only through an [`Action`](crate::actions::Action). The page in
//! `page/` is plain JavaScript, which gets JSON and builds its elements from that.

mod access;
mod act;
mod answers;
mod assets;
mod context;
mod diffs;
mod error;
mod events;
mod guard;
mod live;
mod members;
mod screen;
mod state;
mod task_row;
mod tasks;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::Result;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Router, middleware};

pub use access::OutsideAddress;

use crate::model::refuse;
use crate::os::{OrLog, Wakeup, log};
use crate::team::{self, AllTeams};
use access::Access;
use context::Shared;

pub struct Server {
    listener: TcpListener,
    shared: Shared,
    /// Alerts link to the page while this is open.
    _address_file: std::fs::File,
}

impl Server {
    /// Listens on loopback. Port 0 stands for any free one.
    pub fn listen(port: u16, outside: Option<OutsideAddress>) -> Result<Self> {
        team::require_outside_teams("web")?;
        log::turn_off();
        let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => {
                refuse!("port {port} is in use, perhaps by another `paneteam web`"; "end that program, or choose another port with --port")
            }
            Err(error) => {
                refuse!("cannot listen on port {port}: {error}"; "choose a port above 1023 with --port")
            }
            Ok(listener) => listener,
        };
        let (port, wakeup) = (listener.local_addr()?.port(), Wakeup::default());
        let (access, teams) = (Access::new(port, outside), AllTeams::new(wakeup.clone())?);
        let address = access.outside_address().unwrap_or_else(|| access.local_address());
        let _address_file = teams.link_alerts_to(port, &address)?;
        let live = live::Live::start(teams, wakeup);
        let shared = Shared { access, live, answers: answers::Answers::default() };
        Ok(Self { listener, shared, _address_file })
    }

    /// Returns the address on this machine and the outside one, both with the token.
    pub fn sign_in_addresses(&self) -> (String, Option<String>) {
        let access = &self.shared.access;
        let with_token = |address| access.with_token(address);
        (with_token(access.local_address()), access.outside_address().map(with_token))
    }

    /// Serves until the process is ended.
    pub fn run(self) -> Result<()> {
        self.listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?.tap_io(|stream| {
                stream.set_nodelay(true).or_log("send events without delay");
            });
            Ok(axum::serve(listener, routes(Arc::new(self.shared))).await?)
        })
    }
}

fn routes(shared: Arc<Shared>) -> Router {
    let of_team = Router::new()
        .route("/tasks", get(tasks::list))
        .route("/tasks/{id}", get(tasks::one))
        .route("/graph", get(tasks::graph))
        .route("/diff", get(diffs::files))
        .route("/patch", get(diffs::patch))
        .route("/merge-check", post(diffs::merge_check))
        .route("/mail", get(members::mail))
        .route("/members/{member}/prompts/{id}", get(members::prompt))
        .route("/members/{member}/transcript", get(members::transcript))
        .route("/members/{member}/screen", get(screen::stream))
        .route("/actions", post(act::perform));
    let private = Router::new()
        .route("/api/events", get(events::stream))
        .nest("/api/teams/{team}", of_team)
        .route_layer(middleware::from_fn_with_state(shared.clone(), guard::require_session));
    let with_assets = assets::ASSETS.iter().fold(private, |router, asset| {
        router.route(asset.path, get(([(CONTENT_TYPE, asset.content_type)], asset.text)))
    });
    with_assets
        .route("/api/session", post(guard::sign_in))
        .layer(DefaultBodyLimit::max(error::MAX_REQUEST_BYTES))
        .layer(middleware::map_response(error::as_json))
        .layer(middleware::from_fn_with_state(shared.clone(), guard::check_source))
        .with_state(shared)
}
