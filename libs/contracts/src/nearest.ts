import { distance } from 'fastest-levenshtein';

const LONGEST_NAME = 100;
const MAX_SLIPS = 3;
const SHORTEST_PART = 3;

/** A name's letters, the same for `lease_token`, `lease-token` and `leaseToken`. */
function lettersOf(name: string): string {
  return name
    .slice(0, LONGEST_NAME)
    .toLowerCase()
    .replace(/[\s._-]/g, '');
}

/** Whether `part` begins at a word of `name`, as `token` does in `lease_token`. */
function beginsAtWord(part: string, name: string): boolean {
  const words = name.slice(0, LONGEST_NAME).split(/[\s._-]|(?=\p{Lu})/u);
  return words.some((_, at) => words.slice(at).join('').toLowerCase().startsWith(part));
}

/** Two neighbours that change places are one slip. */
function slipsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  if (edits !== 2) return edits;
  const at = a.split('').findIndex((letter, index) => letter !== b[index]);
  return `${a.slice(0, at)}${a[at + 1]}${a[at]}${a.slice(at + 2)}` === b ? 1 : edits;
}

/**
 * The known name that a wrong one is a slip for: a typo in at most a third of its letters, another case or
 * separator, or a name cut short or drawn out. A guess that is further off misleads, so there may be none.
 */
export function nearest(wrong: string, known: readonly string[]): string | undefined {
  const written = lettersOf(wrong);
  const allowed = Math.min(Math.floor(written.length / 3), MAX_SLIPS);
  let best: { name: string; slips: number } | undefined;
  for (const name of known) {
    const meant = lettersOf(name);
    const slips = slipsBetween(written, meant);
    if (best && slips >= best.slips) continue;
    const isCutShort =
      written.length >= SHORTEST_PART && meant.includes(written) && beginsAtWord(written, name);
    const isDrawnOut =
      meant.length >= Math.max(written.length / 2, SHORTEST_PART) && written.startsWith(meant);
    if (slips <= allowed || isCutShort || isDrawnOut) best = { name, slips };
  }
  return best?.name;
}

/** A sentence that offers the nearest name, and a space to go on after. It is empty when no name is near. */
export function didYouMean(wrong: string, known: readonly string[]): string {
  const meant = nearest(wrong, known);
  return meant === undefined ? '' : `Did you mean ${JSON.stringify(abridged(meant))}? `;
}

/** A caller's name for something, cut so that an error that repeats it stays small. */
export function abridged(name: string): string {
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name;
}

/** A warning about a name that nothing has, such as: No harness has the role "writter". Did you mean "writer"? */
export function noneNamed(lack: string, wrong: string, known: readonly string[]): string {
  return `${lack} ${JSON.stringify(abridged(wrong))}. ${didYouMean(wrong, known)}`.trimEnd();
}
