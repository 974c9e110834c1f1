/** Chinese and Japanese put no spaces between words, so each of their characters counts as one, as an emoji does. */
const SINGLE = String.raw`[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Extended_Pictographic}]`;
const WORD = new RegExp(String.raw`${SINGLE}|(?:(?!${SINGLE})[\p{L}\p{N}]\p{M}*)+`, 'gu');
const ACCENT = /[\u0300-\u036f]/g;

/** The distinct words of a text, as a search compares them: without regard to case or accents. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').toLowerCase().replace(ACCENT, '').normalize('NFC');
  return [...new Set(plain.match(WORD))];
}
