export type Rule =
  | 'nothing lost'
  | 'one result'
  | 'one lease'
  | 'every run ends'
  | 'live descendants'
  | 'held slots'
  | 'effects'
  | 'tasks'
  | 'runners'
  | 'sessions'
  | 'triggers'
  | 'deliveries'
  | 'erasure'
  | 'views'
  | 'spend'
  | 'audit'
  | 'coded errors';

export interface Violation {
  rule: Rule;
  what: string;
}

/** A fault that is `false` is none, so that each can be written as `isBroken && what`. */
export function breaking(rule: Rule, faults: (string | false)[]): Violation[] {
  return faults.flatMap((what) => (what === false ? [] : { rule, what }));
}
