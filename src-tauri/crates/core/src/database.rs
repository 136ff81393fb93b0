//! Opens SQLite files and brings them up to date.

use std::{path::Path, time::Duration};

use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, config::DbConfig};
use rusqlite_migration::{M, Migrations};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Kind, Problem, Result,
    home::{self, Home},
};

pub struct Schema {
    /// Only ever appended to: a released step has run in people's homes.
    migrations: &'static [&'static str],
    synchronous: &'static str,
}

pub const MAIN: Schema = Schema {
    migrations: &[include_str!("../migrations/main/01.sql"), include_str!("../migrations/main/02.sql")],
    synchronous: "FULL",
};

/// `NORMAL` survives a crash of Kitbag without making every call wait for the disk.
pub const ACTIVITY: Schema = Schema {
    migrations: &[include_str!("../migrations/activity/01.sql"), include_str!("../migrations/activity/02.sql")],
    synchronous: "NORMAL",
};

/// Refuses a home if either database is damaged or from a newer Kitbag, before the other is brought up to date.
pub fn check(home: &Home) -> Result<()> {
    check_file(&home.database(), &MAIN)?;
    check_file(&home.activity_database(), &ACTIVITY)
}

fn check_file(path: &Path, schema: &Schema) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    let version = read_version(path).map_err(|cause| match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            Problem::new(Kind::Internal, "damaged", format!("{} is damaged.", path.display()))
                .hint("Kitbag has left it as it is. Put back a copy from a backup, or move it away to start afresh.")
        }
        _ => Problem::file("open", path, cause),
    })?;
    if version as usize > schema.migrations.len() {
        let error = format!("{} was written by a newer Kitbag.", path.display());
        return Err(Problem::new(Kind::Invalid, "newer_version", error).hint("Update Kitbag. Nothing was changed."));
    }
    Ok(())
}

fn read_version(path: &Path) -> rusqlite::Result<u32> {
    let connection = Connection::open(path)?;
    // Otherwise closing would write into the file what a crash has left in its log.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // As a query, which also reads the list of tables, so that damage shows before anything is written.
    connection.query_row("SELECT user_version FROM pragma_user_version", [], |row| row.get(0))
}

pub struct Database(Mutex<Connection>);

impl Database {
    pub fn open(path: &Path, schema: Schema) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| Problem::file("open", path, cause);
        // Made here so that it is private. SQLite gives its side files the same permissions.
        if !path.exists() {
            home::write(path, b"")?;
        }
        let mut connection = Connection::open(path).map_err(|cause| unusable(&cause))?;
        connection.busy_timeout(Duration::from_secs(5))?;
        connection.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = {}; PRAGMA foreign_keys = ON; PRAGMA secure_delete = FAST",
            schema.synchronous
        ))?;
        let migrations = Migrations::from_iter(schema.migrations.iter().map(|step| M::up(step)));
        migrations.to_latest(&mut connection).map_err(|cause| unusable(&cause))?;
        Ok(Self(Mutex::new(connection)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock()
    }

    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.lock().prepare_cached(sql)?.execute(params)?)
    }

    pub fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        Ok(self.lock().prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<C>>()?)
    }

    pub fn transaction<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let mut connection = self.lock();
        let transaction = connection.transaction()?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    pub fn setting<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let text: Option<String> =
            self.lock().query_row("SELECT value FROM settings WHERE key = ?", [key], |row| row.get(0)).optional()?;
        let value = text.map(|text| serde_json::from_str(&text)).transpose();
        value.map_err(|cause| Problem::file("read", Path::new("its settings"), cause))
    }

    pub fn set_setting(&self, key: &str, value: &impl Serialize) -> Result<()> {
        let value = kitbag_mcp::Json::of(value);
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [key, value.as_str()]).map(drop)
    }
}

pub fn json_column<T: DeserializeOwned>(row: &Row, index: usize) -> rusqlite::Result<T> {
    let text = row.get_ref(index)?.as_str_or_null()?.unwrap_or("null");
    Ok(serde_json::from_str(text).map_err(rusqlite::types::FromSqlError::other)?)
}

/// Stores an enum under the names that the API gives its variants.
macro_rules! stored_by_name {
    ($name:ty) => {
        impl rusqlite::ToSql for $name {
            fn to_sql(&self) -> rusqlite::Result<rusqlite::types::ToSqlOutput<'_>> {
                Ok(kitbag_mcp::Json::of(self).as_str().trim_matches('"').to_owned().into())
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef) -> rusqlite::types::FromSqlResult<Self> {
                serde_json::from_value(value.as_str()?.into()).map_err(rusqlite::types::FromSqlError::other)
            }
        }
    };
}
pub(crate) use stored_by_name;
