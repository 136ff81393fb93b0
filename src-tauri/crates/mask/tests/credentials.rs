use kitbag_mask::credentials::find;
use proptest::{prelude::*, test_runner::RngSeed};

fn found<'a>(name: Option<&str>, text: &'a str) -> Vec<&'a str> {
    find(name, text).into_iter().map(|range| &text[range]).collect()
}

#[test]
fn credentials_are_found_whole() {
    for (name, text, credential) in [
        (None, "--api-key=abc&def", "abc&def"),
        (Some("--token"), "abc", "abc"),
        (None, "https://example.com/mcp?token=abc&page=2#top", "abc"),
        (None, "postgres://me:p@ss@db/app?user=a@b", "p@ss"),
        (None, "postgres://me:aB/c+d=@db/app", "aB/c+d="),
        (None, "root:s3cret@tcp(db:3306)/app", "s3cret"),
        (None, "jdbc:oracle:thin:scott/tiger@db", "tiger"),
        (Some("--user"), "me:hunter2", "hunter2"),
        (Some("-p"), "Hunter2!", "Hunter2!"),
        (None, "Cookie: a=one; b=two", "a=one; b=two"),
        (None, "DB_PASS=x;more", "x;more"),
        (None, "Server=db;Password=x#y;Pooling=true", "x#y"),
        (None, "host=db password=x#y user=me", "x#y"),
        (None, "Authorization: Bearer abc", "abc"),
        (Some("Authorization"), "Basic bWU6cHc=", "bWU6cHc="),
        (Some("AWS_SECRET_ACCESS_KEY"), "/Xk3/abcDEF", "/Xk3/abcDEF"),
        (Some("PROJECT_ID"), "ghp_0123456789abcdefABCDEF", "ghp_0123456789abcdefABCDEF"),
    ] {
        assert_eq!(found(name, text), [credential], "in {text}");
    }
}

#[test]
fn other_settings_are_not_credentials() {
    for (name, text) in [
        (Some("SPREADSHEET_ID"), "1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms"),
        (Some("GOOGLE_APPLICATION_CREDENTIALS"), "credentials.json"),
        (Some("PWD"), "/data/projects/shop"),
        (Some("SSH_KEY"), "/mnt/keys/id_ed25519"),
        (Some("KEY_VAULT"), "contoso-production"),
        (Some("TOKEN_ADDRESS"), "0xdac17f958d2ee523a2206206994597c13d831ec7"),
        (Some("NODE_ENV"), "production"),
        (Some("-p"), "8080:80"),
        (Some("-p"), "@Scope/package2"),
        (Some("--user"), "1000:1000"),
        (None, "basic authentication"),
        (None, "https://example.com:8443/@scope/package"),
        (None, "example/image:1.2@sha256:abc"),
    ] {
        assert_eq!(found(name, text), [""; 0], "in {text}");
    }
}

#[test]
fn a_credential_with_no_flag_is_told_by_its_look() {
    for credential in [
        "Hunter2!x",
        "c0rrect-Horse#battery",
        "u7k2qv9wxz4mn8rt3ybh6jd5fgp1sa",
        "Q7K2QV9WXZ4MN8RT3YBH6JD5FGP1SAEC",
        "k3Jd9/Qm2Xz7Lp0+Vb5Nc8Rt/4Ws1Yh6Ga9Uf2Ke",
        "0123456789abcdef0123456789abcdef",
        "ya29.a0-made-up-for-this-test",
        "xai-0123456789abcdefgh",
    ] {
        for flag in [None, Some("--"), Some("--stdio")] {
            assert_eq!(found(flag, credential), [credential], "after {flag:?}");
        }
    }
}

#[test]
fn other_arguments_with_no_flag_are_not_credentials() {
    for text in [
        "@modelcontextprotocol/server-filesystem@2025.8.21",
        "awslabs.s3-tables-mcp-server@latest",
        "MyPackage2@^1.4",
        "Owner/Repo2#v1",
        "notes-mcp@0.0.0-20250821-3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
        "git+https://example.com/notes.git@3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
        "example/notes@sha256:3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b3f2a9c1d8e7b6a5f4c3d2e1f",
        "sha512-k3Jd9Qm2Xz7Lp0Vb5Nc8Rt4Ws1Yh6Ga9Uf2Ke==",
        "Documents/Projects2024/ClientWork/Invoices",
        "/nix/store/u7k2qv9wxz4mn8rt3ybh6jd5fgp1sa0c-notes/bin/notes",
        "01J8ZK3V9Q4M7N2P5R6S8T0WXY",
        "supercalifragilisticexpialidocious2",
        "*.Test1",
        "#General2",
        "%AppData2%",
        "Me2@example.com",
        "Hello there 2!",
    ] {
        assert_eq!(found(None, text), [""; 0], "in {text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

    #[test]
    fn no_text_breaks_the_search(name in prop::option::of("-p|--user|TOKEN|ID"), text in r#"(token|Cookie|://|[=:;&#@/ "'éx1]){0,16}"#) {
        let ranges = find(name.as_deref(), &text);
        prop_assert!(ranges.iter().all(|range| text.get(range.clone()).is_some_and(|part| !part.is_empty())));
        prop_assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start));
    }
}
