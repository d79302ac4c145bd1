use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use reelsense_server::{Limits, Server, Settings};

use crate::console::{self, Console};
use crate::options::{ConfidenceOption, HeadOption, ModelOptions};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    head: HeadOption,
    /// The address to listen on; 0.0.0.0 opens the server to the network
    #[arg(long, default_value_t = Settings::default().host)]
    host: String,
    /// The port; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = Settings::default().port)]
    port: u16,
    /// Require the header "Authorization: Bearer KEY"
    #[arg(long, value_name = "KEY", env = "REELSENSE_API_KEY", hide_env_values = true)]
    api_key: Option<String>,
    /// Also answer to this host name on loopback, for a reverse proxy; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    #[command(flatten)]
    confidence: ConfidenceOption,
    #[command(flatten)]
    limits: LimitOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitOptions {
    /// Megabytes in one JSON request
    #[arg(long, value_name = "N", value_parser = parse_count_up_to(512), default_value_t = Limits::default().body_bytes >> 20)]
    max_body_mb: usize,
    /// Megabytes in one text
    #[arg(long, value_name = "N", value_parser = parse_count_up_to(512), default_value_t = Limits::default().text_bytes >> 20)]
    max_text_mb: usize,
    /// Texts in one request
    #[arg(long, value_name = "N", value_parser = parse_count_up_to(10_000_000), default_value_t = Limits::default().batch_texts)]
    max_batch: usize,
    /// Requests open at one time
    #[arg(long, value_name = "N", value_parser = parse_count_up_to(1_000_000), default_value_t = Limits::default().open_requests)]
    max_requests: usize,
    /// How long to wait for a slow or idle client
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    #[arg(default_value_t = Limits::default().client_timeout.as_secs())]
    client_timeout: u64,
}

fn parse_count_up_to(max: u64) -> RangedU64ValueParser<usize> {
    (1..=max).into()
}

impl Args {
    pub fn run(self, console: Console) -> anyhow::Result<()> {
        let model = self.head.select(&self.model.open()?)?;
        let limits = Limits {
            body_bytes: self.limits.max_body_mb << 20,
            text_bytes: self.limits.max_text_mb << 20,
            batch_texts: self.limits.max_batch,
            open_requests: self.limits.max_requests,
            client_timeout: Duration::from_secs(self.limits.client_timeout),
            ..Limits::default()
        };
        let Self { host, port, api_key, allow_host: allowed_hosts, .. } = self;
        let has_key = api_key.is_some();
        let settings =
            Settings { host, port, api_key, allowed_hosts, threads: rayon::current_num_threads(), limits };
        let server = Server::bind(model.with_min_confidence(self.confidence.min_confidence), settings)?;
        server.stop_on_signals()?;
        if !has_key && !server.address().ip().is_loopback() {
            console
                .note("anyone who can reach this machine can use the server; REELSENSE_API_KEY sets a key");
        }
        console::print(format_args!("Listening on http://{}", server.address()))?;
        server.run();
        Ok(())
    }
}
