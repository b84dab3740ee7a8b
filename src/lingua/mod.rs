//! LLMLingua-2: drops the least informative words of prose.
