//! Where a server is, and how to name it without its secrets.

use url::{Host, Url};

/// Words by which hosts name the servers that people run for themselves.
const LOCAL_SERVERS: [&str; 7] =
    ["ollama", "lmstudio", "llamacpp", "vllm", "sglang", "mlx", "local"];

/// Whether a chat model at that provider, and address if known, runs on the user's own hardware.
pub fn is_local(provider: &str, base_url: Option<&str>) -> bool {
    let name = provider.to_lowercase().replace(['-', '_', '.'], "");
    (LOCAL_SERVERS.iter().any(|server| name.contains(server)) && !name.contains("cloud"))
        || base_url.and_then(|url| Url::parse(url).ok()).is_some_and(|url| is_loopback(&url))
}

/// `url` with its credentials and its query hidden. It need not be well formed.
pub fn mask_url(url: &str) -> String {
    let scheme = ["http://", "https://"].into_iter().find(|scheme| url.starts_with(scheme));
    let (scheme, rest) = url.split_at(scheme.map_or(0, str::len));
    // A secret may hold any character, so all up to the last `@` goes, and all from the first `?`.
    let (start, credentials) = rest.rfind('@').map_or((0, ""), |at| (at + 1, "***@"));
    let (end, query) = rest.find('?').map_or((rest.len(), ""), |at| (at, "?***"));
    [scheme, credentials, rest.get(start..end).unwrap_or_default(), query].concat()
}

/// Whether `url` is an address of this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_the_secret_parts_of_a_url_are_hidden() {
        assert_eq!(mask_url("http://box:11434/ollama"), "http://box:11434/ollama");
        assert_eq!(mask_url("https://ann:pw@box/v1?key=k"), "https://***@box/v1?***");
        assert_eq!(mask_url("token@box"), "***@box");
    }

    #[test]
    fn a_chat_model_is_local_by_its_provider_or_its_address() {
        assert!(is_local("ollama", None));
        assert!(is_local("LM-Studio", Some("http://192.168.1.9:1234")));
        assert!(is_local("mine", Some("http://[::1]:8080/v1")));
        assert!(is_local("mine", Some("http://localhost:8080/v1")));
        assert!(!is_local("ollama-cloud", None));
        assert!(!is_local("anthropic", Some("https://localhost.example.com")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn no_secret_shows_whatever_characters_it_has(
            scheme in "(https?://)?",
            secret in "[:/@?#%]{0,4}Z[:/@?#%]{0,4}Z[:/@?#%]{0,4}",
        ) {
            for url in [format!("{scheme}ann:{secret}@box"), format!("{scheme}box?key={secret}")] {
                prop_assert!(!mask_url(&url).contains('Z'), "{}", mask_url(&url));
            }
        }
    }
}
