//! Transcripts and rule files as people and hosts really save them.

use serde_json::json;
use tokenranger::reduce::Rules;
use tokenranger::{CutOff, Transcript, read_transcript};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_last_line_cut_at_any_byte_is_left_out_with_a_note() {
    let first = json!({ "role": "user", "content": "Grüße" });
    let last =
        r#"{"role":"assistant","content":"你好 🙂 \ud83d\ude42\n","done":true,"cost":-1.5e3}"#;
    let (whole, start) = (format!("{first}\r\n\r\n{last}"), format!("{first}\r\n\r\n{{"));
    let encodings: [fn(&str) -> Vec<u8>; 2] = [|text| text.into(), utf16];
    for encode in encodings {
        let bytes = encode(&whole);
        for end in encode(&start).len()..bytes.len() {
            let Transcript { records, cut_off } = Transcript::read(&bytes[..end]).unwrap();
            assert_eq!(
                (records, cut_off),
                (vec![first.clone()], Some(CutOff { line: 3 })),
                "{end}"
            );
        }
        assert_eq!(Transcript::read(&bytes).unwrap().cut_off, None);
    }
}

#[test]
fn only_a_last_line_may_be_unfinished() {
    for text in ["{\"role\":\"us", "[{\"role\":\"user\"},\n{\"ro", "{}\n{\"role\":\n{\"role\":1}"] {
        let error = Transcript::read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains("invalid JSON"), "{text}: {error}");
    }
    assert!(Transcript::read(b"{}\n{\"role\":\"us\n\n").unwrap().cut_off.is_some());
}

#[test]
fn half_an_emoji_is_replaced_and_nothing_else_is() {
    let line = br#"{"role":"user","content":"\ud83d \uDE42 \ud83d\ude42 \\ud83d \\\ud83d"}"#;
    assert_eq!(
        read_transcript(line).unwrap()[0]["content"],
        "\u{FFFD} \u{FFFD} 🙂 \\ud83d \\\u{FFFD}"
    );
}

#[test]
fn a_rule_file_may_be_utf16_but_not_a_legacy_encoding() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, utf16("[a]\r\ndrop = ['构建 *']\r\n\r\n[b]\r\n")).unwrap();
    assert_eq!(Rules::check_file(file.path()).unwrap(), 2);

    std::fs::write(&file, b"[a]\ndrop = ['gepr\xFCft *']").unwrap();
    let error = Rules::check_file(file.path()).unwrap_err().to_string();
    assert!(error.contains("Save it as UTF-8"), "{error}");
}
