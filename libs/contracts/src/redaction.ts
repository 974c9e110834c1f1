import { isJsonObject, type Json } from './json.ts';

const REDACTED = '[redacted]';
/** A shorter value, such as `1` or `dummy`, would blot out ordinary text. */
const SHORTEST_SECRET = 8;

function escapeForRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Takes known secret values out of text, also as they look inside a JSON string. */
export class Redactor {
  /** Longest first, so that a secret which starts with another one goes whole. */
  private readonly forms: string[];
  private readonly pattern: RegExp;

  constructor(secrets: readonly string[], shortest: number = SHORTEST_SECRET) {
    const forms = secrets
      .map((secret) => secret.trim())
      .filter((secret) => secret.length >= shortest)
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
    this.forms = [...new Set(forms)].sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(this.forms.map(escapeForRegExp).join('|'), 'g');
  }

  text(text: string): string {
    return this.forms.length === 0 ? text : text.replace(this.pattern, REDACTED);
  }

  json(value: Json): Json {
    if (typeof value === 'string') return this.text(value);
    if (Array.isArray(value)) return value.map((inner) => this.json(inner));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [this.text(key), this.json(inner)]),
    );
  }

  /** For text that comes in pieces. Only an ending that may be the start of a secret is held back. */
  stream(): RedactingStream {
    let held = '';
    return {
      push: (piece) => {
        const text = held + piece;
        const settled = this.settledLength(text);
        held = text.slice(settled);
        return this.text(text.slice(0, settled));
      },
      end: () => this.text(held),
    };
  }

  /** How much of the text no later piece can change. */
  private settledLength(text: string): number {
    let settled = this.openEnding(text, 0);
    if (settled === text.length) return settled;
    for (const match of text.matchAll(this.pattern)) {
      if (match.index >= settled) break;
      const end = match.index + match[0].length;
      if (end > settled) settled = this.openEnding(text, end);
    }
    return settled;
  }

  /** The first place, from `from` on, where the rest of the text is an unfinished secret. */
  private openEnding(text: string, from: number): number {
    const longest = this.forms[0]?.length ?? 0;
    for (let at = Math.max(from, text.length - longest + 1); at < text.length; at++) {
      const rest = text.slice(at);
      if (this.forms.some((form) => form.length > rest.length && form.startsWith(rest))) return at;
    }
    return text.length;
  }
}

export interface RedactingStream {
  push(piece: string): string;
  end(): string;
}
