//! A stand-in for the Agones sidecar's REST interface, and for the cluster behind it.
//!
//! As in the real one, 64-bit numbers are text, errors have gRPC's codes, a counter refuses to leave its range, and an
//! annotation reaches the record some time after its call.

use std::{
    future,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
    thread,
};

use axum::{
    Json, Router,
    extract::State,
    http::{Method, StatusCode, Uri},
};
use serde_json::{Map, Value, json};
use socket2::{Domain, Socket, Type};
use tokio::{net::TcpListener, runtime, sync::oneshot};

pub const NAME: &str = "portent-x7k2p";
pub const LOWER: &str = "PATCH /v1beta1/counters/rooms";
pub const LOOK: &str = "GET /v1beta1/counters/rooms";

pub struct Sidecar {
    socket: Socket,
    cluster: Arc<Mutex<Cluster>>,
    stop: Option<oneshot::Sender<()>>,
}

#[derive(Default)]
pub struct Cluster {
    pub state: &'static str,
    pub count: i64,
    /// Without one, the fleet declares no counter.
    pub capacity: Option<i64>,
    /// The annotations as they were when the server became ready.
    pub offered: Map<String, Value>,
    /// Each of these calls fails once.
    pub failures: Vec<&'static str>,
    /// This call takes effect once without an answer.
    pub unanswered: Option<&'static str>,
    calls: Vec<String>,
    annotations: Map<String, Value>,
    unwritten: Map<String, Value>,
}

type Answer = (StatusCode, Json<Value>);

impl Sidecar {
    /// It holds its port, but refuses connections until it starts.
    pub fn late() -> Self {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
        let cluster = Cluster { state: "Scheduled", capacity: Some(4), ..Cluster::default() };
        Self { socket, cluster: Arc::new(Mutex::new(cluster)), stop: None }
    }

    pub fn running() -> Self {
        let mut sidecar = Self::late();
        sidecar.start();
        sidecar
    }

    /// On a thread of its own, because a server blocks while it says farewell.
    pub fn start(&mut self) {
        self.socket.listen(16).unwrap();
        self.socket.set_nonblocking(true).unwrap();
        let listener = self.socket.try_clone().unwrap().into();
        let routes = Router::new().fallback(serve).with_state(Arc::clone(&self.cluster));
        let (stop, stopped) = oneshot::channel();
        self.stop = Some(stop);
        thread::spawn(|| {
            runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(TcpListener::from_std(listener).unwrap(), routes).into_future());
                _ = stopped.await;
            });
        });
    }

    pub fn port(&self) -> u16 {
        self.socket.local_addr().unwrap().as_socket().unwrap().port()
    }

    pub fn cluster(&self) -> MutexGuard<'_, Cluster> {
        self.cluster.lock().unwrap()
    }

    pub fn calls(&self, call: &str) -> usize {
        self.cluster().calls.iter().filter(|made| *made == call).count()
    }

    /// What Agones does with `deploy/agones/allocation.yaml`, for a server at `address`, and its answer.
    pub fn allocate(&self, address: SocketAddr) -> Value {
        let mut cluster = self.cluster();
        if !["Ready", "Allocated"].contains(&cluster.state) || Some(cluster.count) >= cluster.capacity {
            return json!({ "status": { "state": "UnAllocated", "gameServerName": "", "source": "" } });
        }
        cluster.state = "Allocated";
        cluster.count += 1;
        json!({ "status": {
            "state": "Allocated",
            "gameServerName": NAME,
            "address": address.ip(),
            "ports": [{ "name": "game", "port": address.port() }],
            "metadata": { "annotations": cluster.annotations },
        }})
    }
}

async fn serve(State(cluster): State<Arc<Mutex<Cluster>>>, method: Method, uri: Uri, body: String) -> Answer {
    let call = format!("{method} {uri}");
    let (answer, silent) = {
        let mut cluster = cluster.lock().unwrap();
        (cluster.answer(&call, &body), cluster.unanswered.take_if(|silent| *silent == call).is_some())
    };
    if silent {
        future::pending::<()>().await;
    }
    answer
}

impl Cluster {
    fn answer(&mut self, call: &str, body: &str) -> Answer {
        self.calls.push(call.to_owned());
        if let Some(index) = self.failures.iter().position(|failing| *failing == call) {
            self.failures.remove(index);
            return error(StatusCode::SERVICE_UNAVAILABLE, 14, "connection error");
        }
        let body = serde_json::from_str(body).unwrap_or(Value::Null);
        if !call.starts_with("GET") && !body.is_object() {
            return error(StatusCode::BAD_REQUEST, 3, "the body is no message");
        }
        match call {
            "GET /gameserver" => {
                let meta = json!({ "name": NAME, "generation": "1", "annotations": self.annotations });
                self.annotations.append(&mut self.unwritten);
                return (StatusCode::OK, Json(json!({ "object_meta": meta, "status": { "state": self.state } })));
            }
            LOOK => return self.counter(),
            LOWER => return self.update_counter(&body),
            "PUT /metadata/annotation" => {
                let key = format!("agones.dev/sdk-{}", body["key"].as_str().unwrap());
                self.unwritten.insert(key, body["value"].clone());
            }
            "POST /ready" => (self.state, self.offered) = ("Ready", self.annotations.clone()),
            "POST /allocate" => self.state = "Allocated",
            "POST /shutdown" => self.state = "Shutdown",
            "POST /health" => {}
            _ => return error(StatusCode::NOT_FOUND, 5, "Not Found"),
        }
        (StatusCode::OK, Json(json!({})))
    }

    fn counter(&self) -> Answer {
        let Some(capacity) = self.capacity else {
            return error(StatusCode::INTERNAL_SERVER_ERROR, 2, "counter not found: rooms");
        };
        let counter = json!({ "name": "rooms", "count": self.count.to_string(), "capacity": capacity.to_string() });
        (StatusCode::OK, Json(counter))
    }

    fn update_counter(&mut self, request: &Value) -> Answer {
        let Some(capacity) = self.capacity else { return self.counter() };
        let field = |name: &str| request[name].as_str().map(|text| text.parse::<i64>().unwrap());
        let capacity = field("capacity").unwrap_or(capacity);
        let count = field("count").unwrap_or(self.count) + field("countDiff").unwrap_or(0);
        if field("count").or(field("countDiff")).is_some() && !(0..=capacity).contains(&count) {
            return error(StatusCode::INTERNAL_SERVER_ERROR, 2, "out of range");
        }
        self.count = count.min(capacity);
        self.capacity = Some(capacity);
        self.counter()
    }
}

fn error(status: StatusCode, code: u32, message: &str) -> Answer {
    (status, Json(json!({ "code": code, "message": message, "details": [] })))
}
