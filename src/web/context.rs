//! What all requests share.

use std::sync::Arc;

use super::access::Access;
use super::answers::Answers;
use super::live::Live;

pub struct Shared {
    pub access: Access,
    pub live: Arc<Live>,
    pub answers: Answers,
}

pub type Context = axum::extract::State<Arc<Shared>>;
