//! Walks a paste line by line and hands each part to the reader for its kind.
//!
//! Fences are not relied on: a README copied from a web page has none.

use std::collections::HashMap;

use crate::{
    Launch, address,
    config::{Node, entries, json, toml, yaml},
    install_step::InstallStep,
    link, markdown,
    mention::{Mention, Source},
    program,
    refusal::Reason,
    shell::{self, client, command},
    text::{after_line, first_line},
    words,
};

/// In lines.
const LONGEST_SNIPPET: usize = 30;

pub(crate) struct Findings {
    /// Never empty.
    pub mentions: Vec<Mention>,
    /// Whether the paste is a page about a server, as opposed to the bare settings or commands.
    pub is_document: bool,
}

pub(crate) fn scan(text: &str) -> Result<Findings, Reason> {
    let blocks = markdown::blocks(text);
    if blocks.is_empty() {
        return Err(Reason::Empty);
    }
    let mut scanner = Scanner::default();
    for block in &blocks {
        scanner.block(&block.text, block.fenced)?;
    }
    let is_document = scanner.has_prose || blocks.len() > 1;
    if scanner.mentions.is_empty() && !scanner.has_prose && scanner.guesses.len() == 1 {
        scanner.mentions.append(&mut scanner.guesses);
    }
    if scanner.mentions.is_empty() {
        let unused = (!scanner.variables.is_empty()).then_some(Reason::OnlyVariables);
        // What one line of a long page is says nothing about the page.
        let page = (scanner.has_prose && text.lines().count() > LONGEST_SNIPPET).then_some(Reason::Page);
        return Err(page.or(scanner.objection).or(unused).unwrap_or(Reason::Prose));
    }
    for Mention { launch, .. } in &mut scanner.mentions {
        if let Some(step) = launch.command.as_ref().and_then(|program| scanner.install_steps.get(program)) {
            step.fold_into(launch);
        }
    }
    Ok(Findings { mentions: scanner.mentions, is_document })
}

#[derive(Default)]
struct Scanner {
    mentions: Vec<Mention>,
    /// Unknown programs and addresses. One counts only when the paste offers nothing else.
    guesses: Vec<Mention>,
    /// What the first thing that was not a server was.
    objection: Option<Reason>,
    /// Set on earlier lines, for the next server.
    variables: Vec<(String, String)>,
    /// After `cd`, a script's path means nothing to Kitbag.
    changed_folder: bool,
    /// By the program that each installs.
    install_steps: HashMap<String, InstallStep>,
    has_prose: bool,
}

impl Scanner {
    fn block(&mut self, mut text: &str, fenced: bool) -> Result<(), Reason> {
        self.variables.clear();
        self.changed_folder = false;
        // Where the last stretch that only looked like YAML ended, counted from the end. It is not tried twice.
        let mut not_yaml_until = usize::MAX;
        while !text.is_empty() {
            let start = text.trim_start_matches([' ', '\t']);
            if json::starts(start) && !start.starts_with("{\\\"") {
                text = self.settings(json::read(start)?);
                continue;
            }
            // Not before: one long line can hold many pieces of JSON, and each would be searched to its end.
            let line = first_line(start).trim_end();
            if toml::starts(line) {
                text = self.settings(toml::read(start)?);
                continue;
            } else if start.len() <= not_yaml_until && yaml::starts(line) {
                let (tree, rest) = yaml::read(text)?;
                if self.add(entries::servers(&tree, None, false)) {
                    text = rest;
                    continue;
                }
                not_yaml_until = rest.len();
            }
            text = self.line(start, fenced)?;
        }
        Ok(())
    }

    fn settings<'a>(&mut self, (tree, rest): (Node, &'a str)) -> &'a str {
        if !self.add(entries::servers(&tree, None, false)) {
            self.object(Reason::OtherSettings);
        }
        rest.trim_start_matches([',', ';', '}', ']', ' '])
    }

    /// Records one snippet's servers, and says whether there were any.
    fn add(&mut self, found: Vec<Mention>) -> bool {
        let snippet = self.mentions.len();
        self.mentions.extend(found.into_iter().map(|mention| Mention { snippet, ..mention }));
        self.mentions.len() > snippet
    }

    fn add_or_object(&mut self, found: Result<Vec<Mention>, Reason>) {
        match found {
            Ok(found) => _ = self.add(found),
            Err(reason) => self.object(reason),
        }
    }

    fn object(&mut self, reason: Reason) {
        self.objection.get_or_insert(reason);
    }

    /// Reads a line that is not settings, and gives the text after it.
    fn line<'a>(&mut self, text: &'a str, fenced: bool) -> Result<&'a str, Reason> {
        let line = first_line(text).trim_end();
        let is_comment = regex!(r"^(#|//|::|(?i:rem) )").is_match(line);
        if is_comment && !fenced && line.starts_with("##") {
            self.sentence(line)?;
        } else if !(is_comment || line.is_empty() || self.address(line, Source::Line)) {
            let prompt = regex!(
                r"^(\([\w.-]+\) )?(PS [^>\n]*> *|PS> *|[A-Z]:\\[^>\n <]*> *|[\w.-]+@[\w.-]+[: ][^$%#\n]*[$%#] |[$%>❯➜*-] +|[0-9]+\. +)"
            );
            let text = &text[prompt.find(line).map_or(0, |prompt| prompt.end())..];
            let (read, rest) = shell::read(text);
            if self.commands(read, Source::Line)? {
                return Ok(rest);
            }
            for line in text[..text.len() - rest.len()].lines() {
                self.sentence(line)?;
            }
            return Ok(rest);
        }
        Ok(after_line(text))
    }

    /// Reads `text` if it is one address and nothing more.
    fn address(&mut self, text: &str, source: Source) -> bool {
        let label = regex!(r"^(?i:((mcp|server) )*(url|endpoint|address)): +").find(text);
        let text = address::trim(&text[label.map_or(0, |label| label.end())..]);
        let is_one = !regex!(r"^[^ <]*(<[^<>]*>[^ <]*)* ").is_match(text);
        if is_one
            && regex!(r"^[a-z-]+:[/m]").is_match(text)
            && let Some(found) = link::servers(text)
        {
            self.add_or_object(found);
            return true;
        }
        if is_one && source == Source::Line && regex!(r"^wss?://").is_match(text) {
            self.object(Reason::WebSocket);
            return true;
        }
        // Within a sentence, `mcp.session.id` is a name and not a host.
        let could_be_one = is_one && (source == Source::Line || text.contains('/'));
        let Some(url) = address::complete(text).filter(|_| could_be_one) else { return false };
        let (is_page, is_endpoint) = (address::is_page(&url), address::is_endpoint(&url));
        let mention = Mention::new(None, Launch::remote(url), source);
        if is_endpoint {
            self.add(vec![mention]);
        } else if source == Source::Line && is_page {
            self.object(Reason::WebPage);
        } else if source == Source::Line {
            self.guesses.push(mention);
        }
        true
    }

    /// Reads the commands of one line, and says whether they were commands at all.
    fn commands(&mut self, line: shell::Line, source: Source) -> Result<bool, Reason> {
        let mut steps = Vec::new();
        for words in line.commands {
            match command::variables(&words) {
                Some(variables) if source == Source::Line => self.variables.extend(variables),
                Some(_) => {}
                None => steps.push(words),
            }
        }
        let Some(mut words) = steps.first().cloned() else { return Ok(true) };
        if words.len() == 1 && words[0].trim_start().starts_with('{') {
            self.settings((json::read_argument(&words[0])?, ""));
            return Ok(true);
        }
        if line.fault.is_none() && !command::is_prose(&words[..words.len().min(3)]) {
            let added: Vec<_> = steps.iter().filter_map(|words| client::added(words)).collect();
            if !added.is_empty() {
                added.into_iter().for_each(|found| self.add_or_object(found));
                return Ok(true);
            }
        }

        let mut launch = Launch::local(words.remove(0), words);
        if source == Source::Line {
            launch.env.extend(std::mem::take(&mut self.variables));
        }
        let mention = Mention::new(None, launch, source);
        let words: Vec<String> = mention.launch.command.iter().chain(&mention.launch.args).cloned().collect();
        if let [word] = words.as_slice() {
            if regex!(r"^@[\w.-]+/[\w.@-]+$").is_match(word) {
                self.object(Reason::PackageName);
                return Ok(true);
            } else if words::looks_generated(word) && !word.contains(['/', '\\']) {
                self.object(Reason::Key);
                return Ok(true);
            }
        }
        if mention.launch.url.is_none() && command::is_prose(&words) {
            return Ok(false);
        }
        let is_evident = mention.launch.url.is_some() || program::is_evident(&words);
        let objection = command::objection(&words);
        if !(is_evident || objection.is_some() || command::is_plausible(&words)) {
            return Ok(false);
        }

        if let Some(step) = InstallStep::read(&words).filter(|step| !program::is_runner(&step.program())) {
            self.install_steps.entry(step.program()).or_insert(step);
        }
        let runs_download = line.fault == Some(Reason::Pipeline) && steps.iter().any(|step| is_download(step));
        let needs_folder = self.changed_folder
            && !words.is_empty()
            && program::subject(&words[0], &words[1..]).origin == program::Origin::Script;
        let chain = (steps.len() > 1 || needs_folder).then_some(Reason::Chain);
        let install = objection.filter(|reason| *reason == Reason::Install);
        self.changed_folder |= words.first().is_some_and(|program| program == "cd");
        match runs_download.then_some(Reason::InstallScript).or(install).or(line.fault).or(chain).or(objection) {
            Some(reason) => self.object(reason),
            None if is_evident => _ = self.add(vec![mention]),
            None if source == Source::Line => self.guesses.push(mention),
            None => {}
        }
        Ok(true)
    }

    /// Finds the links, code and addresses within a line of prose.
    fn sentence(&mut self, line: &str) -> Result<(), Reason> {
        let trimmed = line.trim();
        let is_only_code = trimmed.starts_with('`') && !trimmed.trim_matches('`').contains('`');
        self.has_prose |= !is_only_code;
        if !is_only_code {
            self.variables.clear();
        }
        let source = if is_only_code { Source::Line } else { Source::Sentence };
        let lead_in =
            regex!(r"(?:: +|\b[Rr]un +)((?:[$>] )?(?:npx|uvx|bunx|docker run|[a-z-]+ mcp add|https?://)[^`]*)$")
                .captures(line);
        let after_lead_in = lead_in.and_then(|found| found.get(1)).map(|code| address::trim(code.as_str().trim()));
        let inline_json = line.find("{\"").filter(|_| !line.contains('`')).map(|start| &line[start..]);
        for code in markdown::code_spans(line).chain(after_lead_in).chain(inline_json) {
            let code = code.trim_start_matches("$ ");
            if json::starts(code) {
                self.add(entries::servers(&json::read(code)?.0, None, false));
            } else if !self.address(code, source) && (is_only_code || code.contains(' ')) {
                let objection = self.objection;
                self.commands(shell::read(code).0, source)?;
                if !is_only_code {
                    self.objection = objection;
                }
            }
        }
        let is_only_link = regex!(r"^\[(http|[^\[\]]*\]\([^()]*\)$)").is_match(trimmed);
        for found in regex!(r#"(\]\(|=["']|\]: )?((?:[a-z-]+://|vscode[a-z-]*:mcp/)[^\s"'`)\]]+)"#).captures_iter(line)
        {
            let url = address::trim(&found[2]);
            if let Some(servers) = link::servers(url.trim_end_matches('>')) {
                self.add_or_object(servers);
            } else if found.get(1).is_none() || is_only_link {
                self.address(if url.contains('<') { url } else { url.trim_end_matches(['>', '*']) }, Source::Sentence);
            }
        }
        Ok(())
    }
}

fn is_download(step: &[String]) -> bool {
    step.first().is_some_and(|program| words::listed("curl wget irm iwr", program))
}
