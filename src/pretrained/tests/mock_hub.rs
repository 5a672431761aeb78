//! A hub on the loopback interface, which serves one model and can be told to fail.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::JoinHandle;

use parking_lot::Mutex;

use crate::pretrained::config::WEIGHTS_FILE;

pub const MODEL_ID: &str = "someone/tiny";
pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// How the hub answers.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Behaviour {
    #[default]
    Plain,
    /// The mock redirects small files within itself, and the weights to another host, as the real hub does.
    Redirects,
    /// The connection closes halfway through the weights.
    CutsWeights,
    /// The weights stop halfway, and the connection stays open.
    StallsWeights,
    /// The weights are a complete answer, but not of the announced size.
    ShortensWeights,
    GivesPathAsHash,
    Unauthorized,
}

/// A request that the hub received.
pub struct Request {
    pub method: String,
    pub path: String,
    /// The request's headers, by their names in lower case.
    pub headers: HashMap<String, String>,
}

#[derive(Default)]
pub struct HubState {
    pub files: HashMap<String, Vec<u8>>,
    pub commit: String,
    pub behaviour: Behaviour,
    pub requests: Vec<Request>,
}

pub struct MockHub {
    pub address: SocketAddr,
    pub state: Arc<Mutex<HubState>>,
    server: Option<JoinHandle<()>>,
}

impl MockHub {
    pub fn start(files: HashMap<String, Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let state = Arc::new(Mutex::new(HubState { files, commit: COMMIT.into(), ..Default::default() }));
        let server_state = state.clone();
        let server = std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for mut stream in listener.incoming().map(Result::unwrap) {
                let Some(request) = read_request(&stream) else { return };
                let mut state = server_state.lock();
                // A client that has cancelled no longer listens.
                let _ = stream.write_all(&state.answer(&request, address.port()));
                state.requests.push(request);
                if state.behaviour == Behaviour::StallsWeights {
                    stalled.push(stream);
                }
            }
        });
        Self { address, state, server: Some(server) }
    }

    /// Closes the port. A connection that carries no request ends the server.
    pub fn stop(&mut self) {
        if let Some(server) = self.server.take() {
            drop(TcpStream::connect(self.address));
            server.join().unwrap();
        }
    }
}

impl Drop for MockHub {
    fn drop(&mut self) {
        self.stop();
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first_line = lines.next()?;
    let mut words = first_line.split(' ').map(str::to_owned);
    let header =
        |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()));
    Some(Request { method: words.next()?, path: words.next()?, headers: lines.filter_map(header).collect() })
}

impl HubState {
    /// Serves `/OWNER/NAME/ROUTE/REVISION/FILE`. The route is `resolve`, or `moved` after a redirect.
    fn answer(&self, request: &Request, port: u16) -> Vec<u8> {
        let head = |status: u16, length: usize, headers: &str| {
            format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n")
                .into_bytes()
        };
        if self.behaviour == Behaviour::Unauthorized {
            return head(401, 0, "");
        }
        let parts: Vec<&str> =
            request.path.strip_prefix(&format!("/{MODEL_ID}/")).unwrap_or("").splitn(3, '/').collect();
        let [route, revision, file] = parts[..] else { return head(404, 0, "") };
        let Some(contents) = self.files.get(file).filter(|_| revision == "main" || revision == self.commit)
        else {
            return head(404, 0, "");
        };
        let hash = match self.behaviour {
            Behaviour::GivesPathAsHash => "../../../outside".into(),
            _ => format!("{:040x}", xxhash_rust::xxh3::xxh3_128(contents)),
        };
        let commit = format!("x-repo-commit: {}\r\n", self.commit);
        let is_weights = file == WEIGHTS_FILE;
        if self.behaviour == Behaviour::Redirects && route == "resolve" {
            let moved = request.path.replace("/resolve/", "/moved/");
            if !is_weights {
                return head(307, 0, &format!("location: {moved}\r\n"));
            }
            let linked = format!("x-linked-etag: \"{hash}\"\r\nx-linked-size: {}\r\n", contents.len());
            return head(302, 0, &format!("location: http://localhost:{port}{moved}\r\n{commit}{linked}"));
        }
        let whole = contents.len();
        let (announced, sent) = match self.behaviour {
            _ if request.method == "HEAD" => (whole, 0),
            Behaviour::CutsWeights | Behaviour::StallsWeights if is_weights => (whole, whole / 2),
            Behaviour::ShortensWeights if is_weights => (whole / 2, whole / 2),
            _ => (whole, whole),
        };
        [&head(200, announced, &format!("{commit}etag: W/\"{hash}\"\r\n")), &contents[..sent]].concat()
    }
}
