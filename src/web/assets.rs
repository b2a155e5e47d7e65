pub struct Asset {
    pub path: &'static str,
    pub content_type: &'static str,
    pub text: &'static str,
}
pub const ASSETS: &[Asset] = &[];
