//! Decides who may use the server, without I/O.
//!
//! The token is new at each start, and is only in memory and on the user's terminal. It is traded for
//! two secrets, and a request needs both. The cookie is out of reach of scripts, but a browser also
//! sends it to every other port of the host, such as a member's dev server. The key is kept by the page,
//! in storage that no other port can read.

use std::str::FromStr;

use axum::http::uri::{Authority, Uri};
use constant_time_eq::constant_time_eq;

use crate::model::{Refusal, refuse};

const LOOPBACK_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// The address by which a proxy or a tunnel reaches the server, in the form of an `Origin` header.
#[derive(Debug, Clone, PartialEq)]
pub struct OutsideAddress(String);

impl FromStr for OutsideAddress {
    type Err = Refusal;

    fn from_str(address: &str) -> Result<Self, Refusal> {
        let uri = Uri::from_str(&address.trim().to_ascii_lowercase()).unwrap_or_default();
        let is_bare = uri.path() == "/" && uri.query().is_none() && !address.contains(['@', '#']);
        let (Some(scheme), Some(host), true) = (uri.scheme_str(), uri.host(), is_bare) else {
            refuse!("--url takes a scheme, a host and a port, and no more"; "write it like https://box.example.ts.net");
        };
        let usual_port = match scheme {
            "https" => 443,
            "http" if LOOPBACK_HOSTS.contains(&host) => 80,
            _ => {
                refuse!("--url needs https, or the token would cross the network in the clear"; "use an HTTPS proxy such as `tailscale serve`, or http://localhost:PORT for `ssh -L`")
            }
        };
        let port = uri.port_u16().filter(|&port| port != usual_port);
        Ok(Self(format!("{scheme}://{host}{}", port.map_or_default(|port| format!(":{port}")))))
    }
}

pub struct Access {
    port: u16,
    outside: Option<OutsideAddress>,
    token: String,
    /// The cookie's name and value.
    cookie: String,
    key: String,
}

impl Access {
    pub fn new(port: u16, outside: Option<OutsideAddress>) -> Self {
        let [token, cookie, key] = [(); 3].map(|()| uuid::Uuid::new_v4().simple().to_string());
        // Tunnels to several machines share the host `localhost`, and may lead to the same port. So
        // each server's cookie has a name of its own.
        let machine = nix::unistd::gethostname().unwrap_or_default();
        let machine = xxhash_rust::xxh3::xxh3_64(machine.as_encoded_bytes()) as u16;
        let cookie = format!("paneteam-{machine:x}-{port}={cookie}");
        Self { port, outside, token, cookie, key }
    }

    pub fn local_address(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn outside_address(&self) -> Option<String> {
        self.outside.as_ref().map(|address| address.0.clone())
    }

    /// A browser sends no part of a fragment, so the token is in no proxy's log.
    pub fn with_token(&self, address: String) -> String {
        format!("{address}/#token={}", self.token)
    }

    /// Any port of loopback is allowed, since a tunnel may have another. Only a foreign name could be
    /// pointed at this machine by somebody else.
    pub fn allows_host(&self, host: &str) -> bool {
        let Ok(host) = Authority::from_str(&host.to_ascii_lowercase()) else { return false };
        let outside = self.outside.as_ref().and_then(|it| Uri::from_str(&it.0).ok());
        LOOPBACK_HOSTS.contains(&host.host())
            || outside.is_some_and(|it| it.host() == Some(host.host()))
    }

    /// A proxy may have replaced the `Host` header by the server's own.
    pub fn allows_origin(&self, origin: &str, host: &str) -> bool {
        let is_loopback =
            Authority::from_str(host).is_ok_and(|it| LOOPBACK_HOSTS.contains(&it.host()));
        (is_loopback && origin.strip_prefix("http://") == Some(host))
            || self.outside.as_ref().is_some_and(|it| it.0 == origin)
    }

    /// Returns the `Set-Cookie` header and the key, if the token is right.
    pub fn sign_in(&self, token: &str, origin: &str) -> Option<(String, &str)> {
        let secure = if origin.starts_with("https:") { "; Secure" } else { "" };
        // A phone drops a cookie with no age whenever it closes the browser.
        let flags = "HttpOnly; SameSite=Strict; Path=/api; Max-Age=2592000";
        let cookie = format!("{}; {flags}{secure}", self.cookie);
        is_same(token, &self.token).then_some((cookie, &self.key))
    }

    pub fn is_signed_in(&self, cookies: &str, key: &str) -> bool {
        let has_cookie = cookies.split(';').any(|pair| is_same(pair.trim(), &self.cookie));
        has_cookie && is_same(key, &self.key)
    }
}

fn is_same(given: &str, secret: &str) -> bool {
    constant_time_eq(given.as_bytes(), secret.as_bytes())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::properties::seeded;

    fn access() -> Access {
        Access::new(7717, Some("https://Box.example:443/".parse().unwrap()))
    }

    #[test]
    fn an_outside_address_is_an_encrypted_origin() {
        assert_eq!(access().outside_address().unwrap(), "https://box.example");
        assert!("http://localhost:8000".parse::<OutsideAddress>().is_ok());
        for bad in [
            "",
            "box",
            "http://box",
            "https://box/a",
            "https://a@box",
            "https://box/#a",
            "ftp://box",
        ] {
            assert!(bad.parse::<OutsideAddress>().is_err(), "{bad}");
        }
    }

    #[test]
    fn only_our_own_hosts_and_origins_are_allowed() {
        let access = access();
        for host in ["localhost:9000", "127.0.0.1:7717", "[::1]:1", "BOX.example"] {
            assert!(access.allows_host(host), "{host}");
        }
        for host in ["", "evil.example", "localhost.evil.example:7717", "box.example.evil"] {
            assert!(!access.allows_host(host), "{host}");
        }
        assert!(access.allows_origin("http://localhost:9000", "localhost:9000"));
        assert!(access.allows_origin("https://box.example", "127.0.0.1:7717"));
        assert!(!access.allows_origin("http://localhost:3000", "localhost:7717"));
        assert!(!access.allows_origin("http://box.example", "box.example"));
        assert!(!access.allows_origin("null", "localhost:7717"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_session_needs_the_token_and_then_both_secrets(guess in "[0-9a-f=; ]{0,32}") {
            let access = access();
            prop_assert!(access.sign_in(&guess, "").is_none());
            let (header, key) = access.sign_in(&access.token, "").unwrap();
            let cookies = format!("{guess}; {}", header.split(';').next().unwrap());
            prop_assert!(access.is_signed_in(&cookies, key));
            prop_assert!(!access.is_signed_in(&cookies, &guess) && !access.is_signed_in(&guess, key));
        }
    }
}
