//! Characters in a PostgreSQL database.

use std::{collections::HashSet, error::Error, fmt, iter, sync::Arc, thread, time::Duration};

use tokio::{runtime::Runtime, task::JoinHandle};
use tokio_postgres::{
    Client, Config,
    config::SslMode,
    types::{ToSql, Type},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{CharacterClaim, CharacterStore, ClaimOutcome, IS_EMPTY, SaveOutcome, StoreError, migrations_after};

/// How long a call may take, with connecting. After that the connection is given up.
const CALL_TIME: Duration = Duration::from_secs(5);
/// So that the database lets go of the rows that a dead or stalled server has locked.
const SESSION: &str = "SET statement_timeout = '5s'; SET idle_in_transaction_session_timeout = '5s'";

/// Each takes the tables from one version to the next. A released one is never edited.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE portent_characters (
        player text PRIMARY KEY,
        data bytea,
        save_number bigint NOT NULL,
        claim_server bigint NOT NULL,
        claim_token bigint NOT NULL,
        claimed_until timestamptz NOT NULL
    )"];

/// A whole fleet may start at once. The lock's number is the letters of "portent".
const BEGIN_MIGRATION: &str = "
    SELECT pg_advisory_xact_lock(31647734761352820);
    CREATE TABLE IF NOT EXISTS portent_schema (version integer NOT NULL)";
const CLAIM: &str = "
    INSERT INTO portent_characters AS old VALUES ($1, NULL, 0, $2, $3, now() + make_interval(secs => $4))
    ON CONFLICT (player) DO UPDATE
    SET save_number = 0, claim_server = $2, claim_token = $3, claimed_until = excluded.claimed_until
    WHERE old.claimed_until <= now() OR old.claim_server = $2
    RETURNING data";
const SAVE: &str = "
    UPDATE portent_characters AS old SET data = new.data, save_number = $4
    FROM unnest($1, $2, $3) AS new (player, token, data)
    WHERE old.player = new.player AND old.claim_token = new.token AND old.save_number <= $4";
const RENEW: &str = "
    UPDATE portent_characters AS old SET claimed_until = now() + make_interval(secs => $3)
    FROM unnest($1, $2) AS new (player, token)
    WHERE old.player = new.player AND old.claim_token = new.token
    RETURNING old.claim_token";

/// Characters in a PostgreSQL database, which a fleet can share. It connects again after any failure.
///
/// Its calls block, so they panic inside a tokio runtime. A server makes them on a thread of their own.
pub struct PostgresStore {
    config: Config,
    tls: MakeRustlsConnect,
    /// None only while it is dropped.
    runtime: Option<Runtime>,
    connection: Option<Connection>,
}

struct Connection {
    client: Client,
    driver: JoinHandle<()>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

/// The driver's own text is only "db error". No part of the chain quotes the address.
fn described(error: &(dyn Error + 'static)) -> StoreError {
    let chain: Vec<_> = iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect();
    StoreError::new(format!("PostgreSQL: {}", chain.join(": ")))
}

fn tls(is_used: bool) -> Result<MakeRustlsConnect, StoreError> {
    let mut roots = rustls::RootCertStore::empty();
    if is_used {
        let found = rustls_native_certs::load_native_certs();
        if let (true, Some(error)) = (found.certs.is_empty(), found.errors.first()) {
            return Err(StoreError::new(format!("PostgreSQL: no root certificate can be read: {error}")));
        }
        roots.add_parsable_certificates(found.certs);
    }
    let config = rustls::ClientConfig::builder_with_provider(Arc::new(crate::certificate::provider()))
        .with_safe_default_protocol_versions()
        .map_err(StoreError::new)?;
    Ok(MakeRustlsConnect::new(config.with_root_certificates(roots).with_no_client_auth()))
}

fn columns<'a>(claims: impl Iterator<Item = &'a CharacterClaim>) -> (Vec<&'a str>, Vec<i64>) {
    claims.map(|claim| (claim.player(), claim.token() as i64)).unzip()
}

impl PostgresStore {
    /// Connects to an address such as `postgres://user:password@host/database`, and brings its tables up to date.
    ///
    /// With `?sslmode=require` it uses TLS, and checks the certificate against the system's roots or `SSL_CERT_FILE`.
    /// No error quotes the address.
    pub fn connect(address: &str) -> Result<Self, StoreError> {
        // The parser's message may quote a part of a password that was not percent-encoded.
        let mut config: Config = address.parse().map_err(|_| {
            StoreError::new(
                "PostgreSQL: the address is not like postgres://user:password@host/database?sslmode=require, with \
                 special characters percent-encoded; `require` is the one sslmode with TLS and checks the certificate, \
                 and SSL_CERT_FILE stands for sslrootcert",
            )
        })?;
        let uses_tls = config.get_ssl_mode() == SslMode::Require;
        if !uses_tls {
            config.ssl_mode(SslMode::Disable);
        }
        if config.get_application_name().is_none() {
            config.application_name("portent");
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(StoreError::new)?;
        let mut store = Self { config, tls: tls(uses_tls)?, runtime: Some(runtime), connection: None };
        // The caller may be inside a runtime of its own.
        let migrated = thread::scope(|scope| scope.spawn(|| store.migrate()).join());
        migrated.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(store)
    }

    fn migrate(&mut self) -> Result<(), StoreError> {
        self.call(async |client| {
            let transaction = client.transaction().await?;
            transaction.batch_execute(BEGIN_MIGRATION).await?;
            let version = transaction.query_one("SELECT coalesce(max(version), 0) FROM portent_schema", &[]).await?;
            let due = match migrations_after(version.try_get(0)?, &MIGRATIONS) {
                Ok([]) => return Ok(Ok(())),
                Ok(due) => due,
                Err(newer) => return Ok(Err(described(&newer))),
            };
            transaction.batch_execute(&due.join(";")).await?;
            transaction.execute("INSERT INTO portent_schema VALUES ($1)", &[&(MIGRATIONS.len() as i32)]).await?;
            transaction.commit().await.map(Ok)
        })?
    }

    fn call<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T, StoreError> {
        let Self { config, tls, runtime, connection: kept } = self;
        let attempt = async {
            let mut connection = match kept.take() {
                Some(connection) => connection,
                None => {
                    let (client, driver) = config.connect(tls.clone()).await?;
                    let connection = Connection { client, driver: tokio::spawn(async { _ = driver.await }) };
                    connection.client.batch_execute(SESSION).await?;
                    connection
                }
            };
            let answer = work(&mut connection.client).await?;
            *kept = Some(connection);
            Ok::<_, tokio_postgres::Error>(answer)
        };
        let runtime = runtime.as_ref().expect("it is there until the store is dropped");
        match runtime.block_on(async { tokio::time::timeout(CALL_TIME, attempt).await }) {
            Ok(answer) => answer.map_err(|error| described(&error)),
            Err(_) => Err(StoreError::new(format!("PostgreSQL: no answer within {CALL_TIME:?}"))),
        }
    }
}

impl CharacterStore for PostgresStore {
    fn claim(&mut self, claim: &CharacterClaim, lasting: Duration) -> Result<ClaimOutcome, StoreError> {
        self.call(async |client| {
            let values: [(&(dyn ToSql + Sync), _); 4] = [
                (&claim.player(), Type::TEXT),
                (&(claim.server() as i64), Type::INT8),
                (&(claim.token() as i64), Type::INT8),
                (&lasting.as_secs_f64(), Type::FLOAT8),
            ];
            let rows = client.query_typed(CLAIM, &values).await?;
            Ok(match rows.first().map(|row| row.try_get(0)).transpose()? {
                Some(Some(bytes)) => ClaimOutcome::Stored(bytes),
                Some(None) => ClaimOutcome::New,
                None => ClaimOutcome::InUse,
            })
        })
    }

    fn save(&mut self, number: u64, characters: &[(CharacterClaim, Vec<u8>)]) -> Result<SaveOutcome, StoreError> {
        let (players, tokens) = columns(characters.iter().map(|(claim, _)| claim));
        let data: Vec<&[u8]> = characters.iter().map(|(_, bytes)| bytes.as_slice()).collect();
        self.call(async |client| {
            let transaction = client.transaction().await?;
            let types = [Type::TEXT_ARRAY, Type::INT8_ARRAY, Type::BYTEA_ARRAY, Type::INT8];
            let statement = transaction.prepare_typed(SAVE, &types).await?;
            let stored = transaction.execute(&statement, &[&players, &tokens, &data, &(number as i64)]).await?;
            if stored == characters.len() as u64 {
                transaction.commit().await.map(|()| SaveOutcome::Whole)
            } else {
                transaction.rollback().await.map(|()| SaveOutcome::Outdated)
            }
        })
    }

    fn renew(&mut self, claims: &[CharacterClaim], lasting: Duration) -> Result<Vec<CharacterClaim>, StoreError> {
        let (players, tokens) = columns(claims.iter());
        let renewed: HashSet<i64> = self.call(async |client| {
            let values: [(&(dyn ToSql + Sync), _); 3] =
                [(&players, Type::TEXT_ARRAY), (&tokens, Type::INT8_ARRAY), (&lasting.as_secs_f64(), Type::FLOAT8)];
            client.query_typed(RENEW, &values).await?.iter().map(|row| row.try_get(0)).collect()
        })?;
        Ok(claims.iter().filter(|claim| !renewed.contains(&(claim.token() as i64))).cloned().collect())
    }

    fn is_empty(&mut self) -> Result<bool, StoreError> {
        self.call(async |client| client.query_one(IS_EMPTY, &[]).await?.try_get(0))
    }
}

/// To wait for its runtime would panic inside another.
impl Drop for PostgresStore {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Leaves out the address, which may hold a password.
impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PostgresStore").finish_non_exhaustive()
    }
}
