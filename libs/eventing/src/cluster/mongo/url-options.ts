/** Other names that the driver takes for an option. */
const ALIASES: Record<string, string> = { j: 'journal', writeconcern: 'w' };
/** With it, the driver would lift the server's limit on a write. So it raises each timeout instead. */
const OVERALL_TIMEOUT = 'timeoutms';

/**
 * A MongoDB URL that has the `fixed` options, and timeouts no shorter than `leastMs`. Its other options stay as they
 * were written. `overruled` names those of its own that lost.
 */
export function withOptions(
  url: string,
  fixed: Record<string, string>,
  leastMs: Record<string, number>,
): { url: string; overruled: string[] } {
  const [base = '', query = ''] = url.split(/\?(.*)/s);
  const pairs = new Set(query.split('&').filter(Boolean));
  const overruled = new Set<string>();

  function take(name: string): string | undefined {
    let found: string | undefined;
    for (const pair of pairs) {
      const [[key = '', value] = []] = new URLSearchParams(pair);
      if ((ALIASES[key.toLowerCase()] ?? key.toLowerCase()) !== name.toLowerCase()) continue;
      pairs.delete(pair);
      found = value;
    }
    return found;
  }

  function settle(name: string, given: string | undefined, value: string): string {
    if (given !== undefined && given !== value) overruled.add(name);
    return `${name}=${value}`;
  }

  const overall = take(OVERALL_TIMEOUT);
  const settled = [
    ...Object.entries(fixed).map(([name, value]) => settle(name, take(name), value)),
    ...Object.entries(leastMs).map(([name, ms]) => {
      const given = take(name) ?? overall;
      // 0 means no limit.
      return settle(
        name,
        given,
        given !== undefined && (given === '0' || Number(given) > ms) ? given : String(ms),
      );
    }),
  ];
  const path = /^[^/]+\/\/[^/]+$/.test(base) ? '/' : '';
  return { url: `${base}${path}?${[...pairs, ...settled].join('&')}`, overruled: [...overruled] };
}
