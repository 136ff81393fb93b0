//! Which servers and tools each bot may use.

use rusqlite::{Connection, params};

use crate::{
    Kitbag, Problem, Result,
    ids::{BotId, ServerId},
};

pub(crate) fn tick(connection: &Connection, bot: &BotId, server: &ServerId) -> Result<()> {
    connection.prepare_cached("INSERT OR IGNORE INTO ticks VALUES (?, ?)")?.execute(params![bot, server])?;
    Ok(())
}

impl Kitbag {
    /// Ticks exactly these servers.
    pub fn assign_servers(&self, bot: &BotId, chosen: &[ServerId]) -> Result<()> {
        let servers = self.servers();
        if let Some(unknown) = chosen.iter().find(|id| servers.get(id).is_err()) {
            return Err(Problem::invalid(format!("There is no server with the id “{unknown}”.")));
        }
        self.choose_servers(bot, |_, server| chosen.contains(server))
    }

    pub fn untick_server(&self, bot: &BotId, unticked: &ServerId) -> Result<()> {
        if self.servers().get(unticked)?.project.is_some() {
            return Err(Problem::invalid("Every bot in a project has that project's servers.")
                .hint("Untick its tools, or disable it."));
        }
        self.choose_servers(bot, |was_ticked, server| was_ticked && server != unticked)
    }

    /// Leaves alone the ticks of an entry that is missing from the file for now.
    fn choose_servers(&self, id: &BotId, is_ticked: impl Fn(bool, &ServerId) -> bool) -> Result<()> {
        let servers = self.servers();
        self.edit_bots(|connection, bots| {
            let bot = bots.get(id)?;
            for (was_ticked, server) in
                servers.seen_from(None).into_iter().map(|server| (bot.has_ticked(server), &server.id))
            {
                if is_ticked(was_ticked, server) {
                    tick(connection, id, server)?;
                } else {
                    let sql = "DELETE FROM ticks WHERE bot_id = ? AND server_id = ?";
                    connection.prepare_cached(sql)?.execute(params![id, server])?;
                    if !server.is_official() {
                        connection.prepare_cached("UPDATE bots SET all_servers = 0 WHERE id = ?")?.execute([id])?;
                    }
                }
            }
            Ok(())
        })
    }

    /// Ticks one server and, if `unticked_tools` is given, all of its tools but those.
    pub fn tick_server(&self, bot: &BotId, server: &ServerId, unticked_tools: Option<&[String]>) -> Result<()> {
        self.tick_servers(bot, &[(server.clone(), unticked_tools.map(<[String]>::to_vec))])
    }

    /// The same for many servers, in one step.
    pub(crate) fn tick_servers(&self, bot: &BotId, chosen: &[(ServerId, Option<Vec<String>>)]) -> Result<()> {
        let servers = self.servers();
        self.edit_bots(|connection, bots| {
            for (server, unticked_tools) in chosen {
                tick(connection, &bots.get(bot)?.id, &servers.get(server)?.id)?;
                let Some(unticked_tools) = unticked_tools else { continue };
                let sql = "DELETE FROM unticked_tools WHERE bot_id = ? AND server_id = ?";
                connection.prepare_cached(sql)?.execute(params![bot, server])?;
                for tool in unticked_tools {
                    let sql = "INSERT OR IGNORE INTO unticked_tools VALUES (?, ?, ?)";
                    connection.prepare_cached(sql)?.execute(params![bot, server, tool])?;
                }
            }
            Ok(())
        })
    }
}
