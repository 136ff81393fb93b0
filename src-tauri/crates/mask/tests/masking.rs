use kitbag_mask::{Known, MASK, Mask};

#[test]
fn a_short_password_is_masked_in_results_only_where_it_stands_as_one() {
    let mask = Mask::for_results(&Known::setting("DB_PASSWORD", "postgres"));
    for text in ["me:postgres@db", "PASSWORD=postgres", "\"token\": \"postgres\""] {
        assert_eq!(mask.text(text), text.replace("postgres", MASK));
    }
    for text in ["postgres://db", "We use postgres.", "password=postgres_old", "key: postgres", "user=postgres"] {
        assert_eq!(mask.text(text), text);
    }
}
