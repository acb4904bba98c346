//! Builds regular expressions, searches a made-up text with them, and takes what they find through JSON and back.

use regex::Regex;
use serde_json::{json, Value};
use std::collections::BTreeMap;

const PATTERNS: [&str; 8] = [
    r"\b[a-z]+tion\b",
    r"(?i)ete|tao|nis|shr|dlc|oin",
    r"(\d{3})(\d+) (\w+)",
    r"(?m)^([aeiou]\w*) .* (\w+)$",
    r"[a-q][^u-z]{7}k",
    r"\p{Greek}+|\pL{9}\s\d",
    r"ee[a-z]*?s",
    r"((",
];

fn text(size: usize) -> String {
    let mut state = 88172645463325252_u64;
    let mut random = |limit: usize| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 32) as usize % limit
    };
    let letters: Vec<char> = "eeettaaooiinnsshrdlcumwfgypbvk".chars().collect();
    let mut word = |_| (0..2 + random(9)).map(|_| letters[random(letters.len())]).collect();
    let words: Vec<String> = (0..2048).map(&mut word).collect();
    let mut text = String::new();
    while text.len() < size {
        match random(23) {
            0 => text += &random(1 << 20).to_string(),
            _ => text += &words[random(2048) >> random(8)],
        }
        text.push(if random(13) == 0 { '\n' } else { ' ' });
    }
    text
}

fn search(pattern: &str, text: &str) -> Value {
    let regex = match Regex::new(pattern) {
        Ok(regex) => regex,
        Err(error) => return json!({ "error": error.to_string() }),
    };
    let (mut counts, mut found) = (BTreeMap::new(), Vec::new());
    for captures in regex.captures_iter(text) {
        let groups: Vec<_> = captures.iter().flatten().collect();
        *counts.entry(groups[0].as_str()).or_insert(0) += 1;
        let words: Vec<_> = groups.iter().map(|group| group.as_str()).collect();
        found.push(json!({ "at": groups[0].start(), "share": groups[0].len() as f64 / 8.0, "groups": words }));
    }
    json!({ "counts": counts, "found": found, "left": regex.replace_all(text, "<$1>").len() })
}

#[no_mangle]
extern "C" fn main() -> i32 {
    let (text, mut sum) = (text(200_000), 14695981039346656037_u64);
    for pattern in PATTERNS {
        let value = search(pattern, &text);
        let printed = serde_json::to_string_pretty(&value).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), value);
        sum = printed.bytes().fold(sum, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(1099511628211));
    }
    println!("checksum {sum:016x}");
    0
}
