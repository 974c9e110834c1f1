export const HEARTBEAT_MS = 1000;

/**
 * A peer is dead after this much silence. It is counted in turns of `Link.everyTurn`, not read from a clock, so
 * that time in which the listener could not have heard the peer is not held against it.
 */
export const MAX_SILENCE_MS = 5000;

export interface Presence {
  id: string;
  /** False while the replica drains: it is alive, and takes nothing new. */
  accepting: boolean;
}

export function presenceText({ id, accepting }: Presence): string {
  return `${id} ${accepting ? 'accepting' : 'draining'}`;
}

export function parsePresence(text: string): Presence | undefined {
  const [, id, state] = /^(\w+) (\w+)/.exec(text) ?? [];
  return id === undefined ? undefined : { id, accepting: state === 'accepting' };
}
