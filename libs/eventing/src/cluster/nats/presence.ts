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
  /** It has no call in hand, and may leave out its next heartbeat. */
  resting?: boolean;
}

export function presenceText({ id, accepting, resting }: Presence): string {
  return `${id} ${accepting ? 'accepting' : 'draining'}${resting ? ' resting' : ''}`;
}

export function parsePresence(text: string): Presence | undefined {
  const [, id, state, rest] = /^(\w+) (\w+)( resting)?/.exec(text) ?? [];
  return id === undefined ? undefined : { id, accepting: state === 'accepting', resting: rest !== undefined };
}
