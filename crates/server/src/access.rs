//! Access control. Any page in the user's browser can reach a loopback port, so binding to it is not enough.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, header};
use constant_time_eq::constant_time_eq;

use crate::error::{ApiError, Result};
use crate::settings::Settings;

pub(crate) struct AccessControl {
    api_key: Option<String>,
    /// `None` on an address open to other machines, which may know this one by any name.
    allowed_hosts: Option<Vec<String>>,
}

impl AccessControl {
    pub fn new(settings: &Settings, address: IpAddr) -> Self {
        let allowed_hosts =
            settings.allowed_hosts.iter().chain([&settings.host]).map(|name| parse_host_name(name));
        let allowed_hosts = allowed_hosts.flatten().chain(["localhost".to_owned()]).collect();
        Self {
            api_key: settings.api_key.clone(),
            allowed_hosts: address.is_loopback().then_some(allowed_hosts),
        }
    }

    /// Rejects unknown `Host` names, which prevents DNS rebinding.
    pub fn check_host(&self, headers: &HeaderMap) -> Result<()> {
        let (Some(allowed_hosts), Some(host)) = (&self.allowed_hosts, headers.get(header::HOST)) else {
            return Ok(());
        };
        let is_address = |name: &str| name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        match host.to_str().ok().and_then(parse_host_name) {
            Some(name) if allowed_hosts.contains(&name) || is_address(&name) => Ok(()),
            _ => Err(ApiError::Forbidden(
                "this server does not answer to that host name; start it with --allow-host NAME",
            )),
        }
    }

    pub fn check_key(&self, headers: &HeaderMap) -> Result<()> {
        let Some(key) = &self.api_key else { return Ok(()) };
        let credentials =
            headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let matches = credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && constant_time_eq(token.trim().as_bytes(), key.as_bytes())
        });
        if matches { Ok(()) } else { Err(ApiError::Unauthorized) }
    }
}

/// Rejects cross-origin requests with unsafe methods. Clients other than browsers send neither header.
pub(crate) fn check_origin(method: &Method, headers: &HeaderMap) -> Result<()> {
    let get_header = |name| headers.get(name).map(HeaderValue::as_bytes);
    let is_same_origin = match (get_header("sec-fetch-site"), get_header("origin")) {
        // `Sec-Fetch-Site` takes precedence, because it stays valid behind a proxy that rewrites `Host`.
        (Some(site), _) => site == b"same-origin" || site == b"none",
        (None, Some(origin)) => {
            let host = origin.strip_prefix(b"http://").or(origin.strip_prefix(b"https://"));
            host.is_some() && host == get_header("host")
        }
        (None, None) => true,
    };
    if is_same_origin || method.is_safe() {
        return Ok(());
    }
    Err(ApiError::Forbidden("this server takes no requests from the pages of other sites"))
}

/// The host without its port, in lower case.
fn parse_host_name(host: &str) -> Option<String> {
    Some(host.parse::<Authority>().ok()?.host().to_ascii_lowercase())
}
