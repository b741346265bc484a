//! A folder served over HTTP on loopback, which counts the requests for each path, and keeps what is sent
//! to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Serves until it is dropped. Files are read for each request, so a test may change them.
pub struct FileServer {
    address: SocketAddr,
    site: Arc<Site>,
}

struct Site {
    folder: PathBuf,
    requested_paths: Mutex<Vec<String>>,
    /// The method and the path of each request with a body, and that body.
    received: Mutex<Vec<(String, String)>>,
    is_closed: AtomicBool,
    /// The header that a request must have.
    authorization: Option<String>,
}

impl FileServer {
    pub fn serve(folder: PathBuf) -> Self {
        Self::start(folder, None)
    }

    /// Answers only the user `user` with the password `password`.
    pub fn serve_with_password(folder: PathBuf) -> Self {
        Self::start(folder, Some("Authorization: Basic dXNlcjpwYXNzd29yZA==".into()))
    }

    fn start(folder: PathBuf, authorization: Option<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let site = Arc::new(Site {
            folder,
            requested_paths: Mutex::default(),
            received: Mutex::default(),
            is_closed: AtomicBool::new(false),
            authorization,
        });

        let served = Arc::clone(&site);
        std::thread::spawn(move || accept_until_closed(&listener, &served));
        Self { address, site }
    }

    /// The folder's address, with no slash at its end.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// How often a path such as `/index.yaml` was asked for, whether or not it exists.
    pub fn requests(&self, path: &str) -> usize {
        let requested_paths = self.site.requested_paths.lock().unwrap();
        requested_paths.iter().filter(|requested| *requested == path).count()
    }

    /// What was sent since the last call, each with such as `POST /path`.
    pub fn take_received(&self) -> Vec<(String, String)> {
        std::mem::take(&mut self.site.received.lock().unwrap())
    }
}

impl Drop for FileServer {
    fn drop(&mut self) {
        self.site.is_closed.store(true, Ordering::SeqCst);
        // A last connection wakes the thread that waits for one.
        _ = TcpStream::connect(self.address);
    }
}

fn accept_until_closed(listener: &TcpListener, site: &Arc<Site>) {
    for connection in listener.incoming().flatten() {
        if site.is_closed.load(Ordering::SeqCst) {
            return;
        }
        let site = Arc::clone(site);
        std::thread::spawn(move || site.answer(&connection));
    }
}

impl Site {
    fn answer(&self, mut connection: &TcpStream) -> io::Result<()> {
        let Request { method, path, headers, body } = Request::read(connection)?;
        let is_allowed = self.authorization.as_ref().is_none_or(|header| headers.contains(header));
        self.requested_paths.lock().unwrap().push(path.clone());

        let (status, body) = match self.read(&path) {
            _ if !is_allowed => ("401 Unauthorized", Vec::new()),
            _ if !body.is_empty() => {
                self.received.lock().unwrap().push((format!("{method} {path}"), body));
                ("200 OK", Vec::new())
            }
            Some(body) => ("200 OK", body),
            None => ("404 Not Found", Vec::new()),
        };
        let headers = format!("Content-Length: {}\r\nConnection: close\r\n", body.len());
        write!(connection, "HTTP/1.1 {status}\r\n{headers}\r\n")?;
        connection.write_all(&body)
    }

    /// The file at a request's path, if the folder has one.
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let path = Path::new(path.trim_start_matches('/'));
        if path.components().any(|part| part == Component::ParentDir) {
            return None;
        }
        std::fs::read(self.folder.join(path)).ok()
    }
}

struct Request {
    method: String,
    path: String,
    headers: Vec<String>,
    body: String,
}

impl Request {
    fn read(connection: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(connection);
        let mut lines = reader.by_ref().lines();
        let request_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let headers: Vec<_> =
            lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect();

        let length =
            headers.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
        let body = io::read_to_string(reader.take(length.unwrap_or(0)))?;

        let [method, path, ..] = request_line.split(' ').collect::<Vec<_>>()[..] else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        Ok(Self { method: method.into(), path: path.into(), headers, body })
    }
}
