//! Which language a text is in, and how that language says "I".

use std::sync::LazyLock;

use regex::Regex;
use whatlang::{Lang, Script};

use crate::text::{is_unspaced, words};

/// A text's script, and its language where there is enough text to tell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Language {
    script: Option<Script>,
    lang: Option<Lang>,
}

impl Language {
    pub fn of(text: &str) -> Self {
        let prose = in_main_script(&without_code(text));
        let info = whatlang::detect(&prose);
        let script = info.as_ref().map(|info| match info.lang() {
            // Japanese is written in three, in any proportion.
            Lang::Jpn => Script::Hiragana,
            _ => info.script(),
        });
        Self { script, lang: info.filter(|info| info.is_reliable()).map(|info| info.lang()) }
    }

    pub fn name(self) -> Option<&'static str> {
        self.lang.map(|lang| if lang == Lang::Cmn { "Chinese" } else { lang.eng_name() })
    }

    /// Whether `text` is in this language rather than in another.
    ///
    /// A sentence or two seldom give a sure answer among all languages. But a model that strays
    /// goes to English, and between two languages they do.
    pub fn is_that_of(self, text: &str) -> bool {
        let theirs = Self::of(text);
        let is_english = |lang| {
            let detector = whatlang::Detector::with_allowlist(vec![lang, Lang::Eng]);
            detector.detect_lang(&without_code(text)) == Some(Lang::Eng)
        };
        self.script == theirs.script
            && match (self.lang, theirs.lang) {
                (Some(ours), Some(theirs)) => ours == theirs,
                (Some(Lang::Eng) | None, _) => true,
                (Some(ours), None) => self.script != Some(Script::Latin) || !is_english(ours),
            }
    }

    /// Whether only names are capitalised in mid-sentence.
    pub fn capitalises_only_names(self) -> bool {
        self.lang != Some(Lang::Deu)
    }

    pub fn may_be_english(self) -> bool {
        self.script == Some(Script::Latin) && self.lang.is_none_or(|lang| lang == Lang::Eng)
    }

    /// Whether `text` speaks as "I" or "we", outside code and quotations.
    pub fn is_first_person(self, text: &str) -> bool {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#""[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」"#).expect("the pattern is valid")
        });
        let text = without_code(&QUOTED.replace_all(text, " "));
        let mut pronouns = first_person(self.lang.unwrap_or(Lang::Eng)).split(' ');
        pronouns.any(|pronoun| {
            if pronoun.starts_with(is_unspaced) {
                return text.contains(pronoun);
            }
            // In capitals, "US" and "ME" are names.
            let is_acronym =
                |word: &str| word.len() > 1 && word.bytes().all(|b| b.is_ascii_uppercase());
            words(&text).any(|word| word.to_lowercase() == pronoun && !is_acronym(word))
        })
    }
}

fn first_person(lang: Lang) -> &'static str {
    match lang {
        Lang::Deu => "ich mich mir mein meine wir uns unser unsere",
        Lang::Fra => "je j moi mon ma mes nous notre nos",
        Lang::Spa => "yo me mi mis nosotros nuestro nuestra",
        Lang::Por => "eu meu minha nós nosso nossa",
        Lang::Ita => "io mi mio mia noi nostro nostra",
        Lang::Nld => "ik mij mijn wij we ons onze",
        Lang::Pol => "ja mnie mój moja my nasz nasza",
        Lang::Rus | Lang::Ukr => "я мне меня мой моя мы наш наша мені мій ми",
        Lang::Cmn => "我",
        Lang::Jpn => "私は 私が 私の 私たち 僕 俺",
        Lang::Kor => "제가 내가 우리는 우리가 저희",
        Lang::Eng => "i me my we us our",
        _ => "",
    }
}

/// Code, paths and addresses are English whatever is around them.
fn without_code(text: &str) -> String {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"`[^`]*`|(?-u:\w+(?:[./_:\\]+\w+)+)").expect("the pattern is valid")
    });
    CODE.replace_all(text, " ").into_owned()
}

/// Without the Latin words, if they are only terms within another script. By their count of
/// letters they would outweigh it.
fn in_main_script(text: &str) -> String {
    let is_latin = |c: char| c <= '\u{024F}' || ('\u{1E00}'..='\u{1EFF}').contains(&c);
    let latin = words(text).filter(|word| word.starts_with(is_latin)).count();
    if 3 * latin < 2 * words(text).count() {
        text.replace(|c: char| c.is_alphabetic() && is_latin(c), "")
    } else {
        text.to_owned()
    }
}
