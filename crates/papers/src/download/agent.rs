//! The HTTP client's configuration: TLS, proxy and timeouts.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

use super::error::DownloadError;

/// In order of precedence, as in curl. ureq's own lookup prefers `ALL_PROXY`. Every archive URL is HTTPS.
const PROXY_VARIABLES: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];

/// `timeout` limits each network operation, not the whole download.
pub(super) fn create_agent(timeout: Duration, proxy: Option<Proxy>) -> Agent {
    #[allow(deprecated, reason = "public files need no post-quantum key exchange, and ring compiles quickly")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    Agent::config_builder()
        .tls_config(tls.unversioned_rustls_crypto_provider(provider).build())
        .user_agent(concat!("reelsense/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .proxy(proxy)
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_per_write(Some(timeout))
        .timeout_per_read(Some(timeout))
        .build()
        .into()
}

/// Returns the proxy that the environment configures, with the exceptions in `NO_PROXY`.
pub(super) fn find_proxy(
    get_variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, DownloadError> {
    let get_entry = |name| Some((name, get_variable(name).filter(|value| !value.is_empty())?));
    let Some((variable, url)) = PROXY_VARIABLES.into_iter().find_map(get_entry) else { return Ok(None) };
    let is_http = |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    let parsed = Proxy::new(&url).ok().filter(is_http).ok_or(DownloadError::Proxy { variable })?;

    // Only the builder accepts exceptions.
    let mut builder = Proxy::builder(parsed.protocol()).host(parsed.host()).port(parsed.port());
    if let Some(username) = parsed.username() {
        builder = builder.username(username);
    }
    if let Some(password) = parsed.password() {
        builder = builder.password(password);
    }
    let (_, exceptions) = ["no_proxy", "NO_PROXY"].into_iter().find_map(get_entry).unwrap_or_default();
    for host in exceptions.split(',').map(str::trim).filter(|host| !host.is_empty()) {
        builder = builder.no_proxy(host);
    }
    builder.build().map(Some).map_err(|_| DownloadError::Proxy { variable })
}
