//! The words that carry a sentence's logic or its figures, in the model's commoner languages.
//!
//! The language of a text is not asked: pinning a word that means something else only costs a token.

use std::iter::repeat;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::is_unspaced;

/// How far a pin reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pin {
    Alone,
    /// The best word of its clause stays too.
    Connective,
    /// The words on both sides of it stay too.
    Figure,
    /// The whole statement stays.
    Negation,
}

const NEGATIONS: &str = "
    no not never none nor neither nothing nobody nowhere cannot without unable hardly avoid
    dont doesnt didnt cant wont isnt arent wasnt werent hasnt havent shouldnt wouldnt couldnt mustnt
    nicht nichts nie niemals niemand nein kein keine keinen keinem keiner keines ohne weder
    ne pas non jamais rien aucun aucune sans ni nunca jamás nada nadie ningún ninguna ninguno sin
    tampoco não nem nenhum nenhuma ninguém sem mai niente nulla nessun nessuno nessuna senza né
    niet geen nooit niets zonder inte ikke ej aldrig aldri ingen utan uten uden ei älä ilman
    nigdy bez żaden nikdy není nu fără değil yok asla hayır hiç không đừng chưa chẳng
    tidak bukan jangan belum tanpa не нет ни нельзя никогда ничего никто без ні немає ніколи
    δεν μην μη όχι χωρίς לא אל אין בלי لا ولا لم ولم لن ولن ليس ليست غير بدون نه نیست
    नहीं न मत बिना না নয় 안 못";

/// These turn a statement round as a negation does.
const REVERSALS: &str = "
    barely scarcely rarely seldom stop refrain cease forbid forbids forbidden prohibited disallowed
    refuse refused refuses deny denied denies impossible unlikely untrue doubt
    kaum selten rarement редко";

const CONNECTIVES: &str = "
    and or but if unless except because until before after only instead otherwise else either when
    although though however whether und oder aber wenn falls außer weil bis bevor nur sondern statt
    et ou mais si sauf car avant après seulement pero sino excepto salvo porque antes después solo
    sólo mas se exceto depois apenas só ma oppure tranne perché prima dopo maar tenzij behalve
    eller lub albo ale jeśli tylko nebo veya ama eğer hoặc nhưng nếu atau tetapi jika
    и или но если кроме только пока або але якщо או אבל אם أو لكن إذا إلا या और लेकिन अगर
    그리고 또는 하지만 만약";

/// Without one of these, a hope, a guess or an attempt reads as a fact, and some as all.
const QUALIFIERS: &str = "
    can could may might must shall should will would ought need needs going gonna had were was
    maybe perhaps possibly probably likely apparently allegedly supposedly seem seems seemed appears
    think thinks thought believe believes believed guess suspect assume assumed assuming suppose
    supposed expect expected hope hoped hopefully wish want wants wanted plans planned intend intended
    claim claims claimed pretend pretended try tries tried trying attempt attempted fail fails failed
    failing forgot forget stopped stops prevent prevents prevented avoids avoided skip skipped lacks
    missing almost nearly partly partially mostly sometimes usually often occasionally always too
    all every each some several many most least more less fewer above below between within
    kann können könnte muss müssen soll sollte darf würde wäre hätte wird vielleicht fast versucht
    peut pourrait doit devrait aurait serait presque puede podría debe debería habría quizás casi
    pode poderia deve talvez quase può potrebbe forse может мог могут должен должны бы возможно почти";

/// Like a figure, a comparison or `a few` needs the words on both sides of it.
const NUMBERS: &str = "
    than few als чем
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion trillion half once twice dozen minus percent
    zwei drei vier fünf sechs sieben acht neun zehn hundert tausend deux trois quatre cinq sept huit
    neuf dix cent mille dos tres cuatro cinco seis siete ocho nueve diez cien mil dois duas três
    quatro sete oito nove dez cem два две три четыре пять шесть семь восемь девять десять сто тысяча";

/// For scripts in which these are not set off by spaces.
const INNER_NEGATIONS: &str = "
    不 没 沒 无 無 非 未 别 別 勿 莫 否 禁 ない なかっ なく なけれ ません ず だめ ダメ いいえ
    않 없 아니 아닙 아닌 못하 못해 못했 못합 마세요 마십 마라 말고 말아 금지 ไม่ อย่า ห้าม";

const INNER_CONNECTIVES: &str = "
    或 和 但 若 如果 除 只 仅 僅 因为 因為 之前 之后 之後 または しかし でも もし なら だけ 以外
    หรือ แต่ ถ้า";

const HAN_NUMERALS: &str = "〇 零 一 二 两 兩 三 四 五 六 七 八 九 十 百 千 万 萬 亿 億 半";

/// Whether `c` is Han or kana. A run of these stays or goes whole: nothing marks its words.
pub(super) fn is_ideographic(c: char) -> bool {
    matches!(c, '々' | '〇') || is_unspaced(c) && !matches!(c, ..'\u{3000}' | '가'..='힯')
}

/// The pin of a word, or of a phrase in a script that has no spaces.
pub(super) fn of_word(word: &str) -> Option<Pin> {
    static PINS: LazyLock<FxHashMap<&str, Pin>> = LazyLock::new(|| {
        let lists = [
            (CONNECTIVES, Pin::Connective),
            (QUALIFIERS, Pin::Connective),
            (NUMBERS, Pin::Figure),
            (NEGATIONS, Pin::Negation),
            (REVERSALS, Pin::Negation),
        ];
        let pinned = |(list, pin): (&'static str, Pin)| list.split_whitespace().zip(repeat(pin));
        lists.into_iter().flat_map(pinned).collect()
    });
    let lower = word.to_lowercase().replace('’', "'");
    let has = |list: &str| !word.is_ascii() && list.split_whitespace().any(|it| word.contains(it));
    if lower.contains("n't") || lower.starts_with("n'") || has(INNER_NEGATIONS) {
        Some(Pin::Negation)
    } else if lower.ends_with("'d") || lower.ends_with("'ll") || has(INNER_CONNECTIVES) {
        Some(Pin::Connective)
    } else {
        let is_literal = || is_identifier(word) || has(HAN_NUMERALS);
        PINS.get(lower.as_str()).copied().or_else(|| is_literal().then_some(Pin::Alone))
    }
}

/// Whether a word in lower case, or a piece of an unspaced script, denies something.
pub(crate) fn is_negation(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| NEGATIONS.split_whitespace().collect());
    WORDS.contains(word)
        || !word.is_ascii() && INNER_NEGATIONS.split_whitespace().any(|inner| word.contains(inner))
}

/// `parseRow`, `HTTP`, `x`, or `left-pad`, which cannot be told from a compound such as `non-empty`.
fn is_identifier(word: &str) -> bool {
    word.chars().skip(1).any(char::is_uppercase)
        || word.len() == 1 && !matches!(word, "a" | "A" | "i" | "I")
        || word.contains('-')
}
