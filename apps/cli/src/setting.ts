export interface Setting<Value = unknown> {
  description: string;
  /** Completes a sentence that starts with the setting's name. It stands in for the value, which may be secret. */
  rule: string;
  /** Undefined for text that breaks the rule. */
  parse(text: string): Value | undefined;
  default?: Value;
}

export function matching(pattern: RegExp): (text: string) => string | undefined {
  return (text) => (pattern.test(text) ? text : undefined);
}

export const anyPath = { rule: 'must be a path', parse: matching(/./) };

/** For `SYNOD_PORT` and `--port`. */
export const anyPort = {
  rule: 'must be a whole number from 0 to 65535',
  parse: (text: string) => (/^\d{1,5}$/.test(text) && Number(text) <= 65_535 ? Number(text) : undefined),
};
