//! A loopback port for a server that can't choose its own.

use std::net::{SocketAddr, TcpListener, TcpStream};

/// A port that the system hands to nobody else for as long as this lives.
///
/// An open connection holds the port, and nothing listens on it. A server that sets
/// `SO_REUSEADDR`, as Go's do, can still bind it by number.
pub struct ReservedPort {
    pub address: SocketAddr,
    _connection: [TcpStream; 2],
}

impl ReservedPort {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();

        let client = TcpStream::connect(address).unwrap();
        let (accepted, _) = listener.accept().unwrap();
        Self { address, _connection: [client, accepted] }
    }
}
