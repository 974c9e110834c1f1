/** The text of a setting that holds a constant, bare or in an expression's quotes. A bare date is no subtraction. */
export function constantIn(source: unknown): string | undefined {
  const text = String(source).trim();
  return /^(\d+|\d{4}-\d\d-\d\d.*|true|false)$/.exec(text)?.[0] ?? /^(["'])([^"']*)\1$/.exec(text)?.[2];
}

/** A setting for a time as an expression. */
export function timeSource(source: string | number | boolean): string {
  const constant = constantIn(source);
  return constant === undefined ? String(source) : JSON.stringify(constant);
}
