//! Downloads from a mock server on loopback.

use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use super::agent::{create_agent, find_proxy};
use super::transfer::{Archive, Download, compute_sha256};

const FILE_NAME: &str = "expected.txt";

/// The received and total byte counts.
type Progress = (u64, u64);

#[derive(Clone, Copy, PartialEq)]
enum Behavior {
    Serve,
    Redirect,
    Truncate,
    Stall,
    Corrupt,
    Forbid,
}
use Behavior::*;

/// Answers one request for each of `behaviors`, and returns the URL.
fn start_server(content: &[u8], behaviors: &'static [Behavior]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/file", listener.local_addr().unwrap());
    let content = content.to_vec();
    thread::spawn(move || {
        for &behavior in behaviors {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let status = match behavior {
                Redirect => "302 Found\r\nLocation: /moved",
                Forbid => "403 Forbidden",
                _ => "200 OK",
            };
            let mut body = content.clone();
            let head =
                format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            match behavior {
                Truncate | Stall => body.truncate(10),
                Corrupt => body[0] ^= 1,
                _ => {}
            }
            // The client may disconnect at any time.
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
            if behavior == Stall {
                let _ = stream.read(&mut [0]);
            }
        }
    });
    url
}

/// Returns the installed file and the last progress report, or the error message.
fn fetch(
    content: &[u8],
    sources: &[&'static [Behavior]],
    directory: &Path,
) -> Result<(Vec<u8>, Option<Progress>), String> {
    let sha256 = &compute_sha256(content).unwrap();
    let urls: Vec<_> = sources.iter().map(|behaviors| start_server(content, behaviors)).collect();
    let archives: Vec<_> =
        urls.iter().map(|url| Archive { url, byte_count: content.len() as u64, sha256 }).collect();
    let download =
        Download { file_name: FILE_NAME, is_zip_member: content.starts_with(b"PK"), archives: &archives };
    let timeout = Duration::from_secs(if sources == [[Stall]] { 1 } else { 60 });
    let mut last_progress = None;
    let result = download.fetch(&create_agent(timeout, None), directory, &mut |received, total| {
        last_progress = Some((received, total));
    });
    assert_eq!(fs::read_dir(directory).unwrap().count(), usize::from(result.is_ok()));
    result.map(|path| (fs::read(path).unwrap(), last_progress)).map_err(|error| error.to_string())
}

#[test]
fn checksum_is_sha256() {
    let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(compute_sha256(&b"abc"[..]).unwrap(), expected);
}

#[test]
fn replaces_damaged_file_through_redirect_and_downloads_once() {
    let directory = tempfile::tempdir().unwrap();
    let content = vec![7; 200_000];
    fs::write(directory.path().join(FILE_NAME), "damaged").unwrap();
    let first = fetch(&content, &[&[Redirect, Serve]], directory.path());
    assert!(first == Ok((content.clone(), Some((200_000, 200_000)))));
    assert!(fetch(&content, &[&[Forbid]], directory.path()) == Ok((content, None)));
}

#[test]
fn failed_download_reports_cause_and_leaves_no_file() {
    let directory = tempfile::tempdir().unwrap();
    for (behaviors, expected) in [
        (&[Truncate], "cannot download"),
        (&[Stall], "timed out"),
        (&[Corrupt], "SHA-256"),
        (&[Forbid], "403"),
    ] {
        let message = fetch(&[7; 1000], &[behaviors], directory.path()).unwrap_err();
        assert!(message.contains(expected) && message.contains("/file"), "{message}");
    }
}

#[test]
fn extracts_member_from_second_source_if_first_fails() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [("other.txt", "no"), (FILE_NAME, "good 1 2\n")] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    let content = zip.finish().unwrap().into_inner();
    let directory = tempfile::tempdir().unwrap();
    let message = fetch(&content, &[&[Forbid], &[Corrupt]], directory.path()).unwrap_err();
    assert!(message.contains("status: 403") && message.contains("SHA-256"), "{message}");
    assert_eq!(fetch(&content, &[&[Corrupt], &[Serve]], directory.path()).unwrap().0, b"good 1 2\n");
}

#[test]
fn https_proxy_precedes_all_proxy() {
    let find = |variables: &[(&str, &str)]| {
        find_proxy(|name| variables.iter().find(|entry| entry.0 == name).map(|entry| entry.1.to_owned()))
    };
    let all_proxy = ("ALL_PROXY", "http://127.0.0.1:1");
    let https_proxy = ("HTTPS_PROXY", "http://user:secret@127.0.0.1:2");
    let proxy = find(&[all_proxy, https_proxy, ("NO_PROXY", "a.test, b.test")]).unwrap().unwrap();
    assert_eq!((proxy.port(), proxy.username(), proxy.password()), (2, Some("user"), Some("secret")));
    assert!(proxy.is_no_proxy(&"https://b.test/".parse().unwrap()));
    assert!(!proxy.is_no_proxy(&"https://c.test/".parse().unwrap()));
    assert_eq!(find(&[all_proxy, ("HTTPS_PROXY", "")]).unwrap().unwrap().port(), 1);
    assert!(find(&[]).unwrap().is_none());
    let message = find(&[("ALL_PROXY", "socks5://127.0.0.1:3")]).unwrap_err().to_string();
    assert!(message.starts_with("ALL_PROXY is not"), "{message}");
}
