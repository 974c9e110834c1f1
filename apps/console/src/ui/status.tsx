import type { ReactNode } from 'react';
import { words } from '../text/format.ts';
import { Icon } from './icon.tsx';

export type Tone = 'good' | 'bad' | 'busy' | 'waiting' | 'quiet';

const STATUSES: Record<Exclude<Tone, 'quiet'>, string[]> = {
  good: [
    'completed',
    'merged',
    'approved',
    'done',
    'published',
    'applied',
    'delivered',
    'supported',
    'supports',
    'decided',
    'resolved',
    'allowed',
    'accepted',
    'started',
    'joined',
    'signalled',
    'online',
    'idle',
  ],
  bad: [
    'failed',
    'failing',
    'rejected',
    'expired',
    'timed_out',
    'interrupted',
    'contradicted',
    'contradicts',
    'blocking',
    'missed',
    'offline',
    'error',
  ],
  busy: ['running', 'in_progress', 'opening', 'open', 'confirmed'],
  waiting: [
    'waiting_for_user',
    'waiting_for_agent',
    'waiting_for_timer',
    'waiting_for_forge',
    'waiting_for_signal',
    'pending',
    'queued',
    'draft',
    'disputed',
    'major',
    'undecided',
    'no_quorum',
    'asking',
    'questioning',
  ],
};

/** One colour for one meaning, on every page. What is not listed is quiet. */
export function toneOf(status: string): Tone {
  const found = Object.entries(STATUSES).find(([, names]) => names.includes(status.toLowerCase()));
  return (found?.[0] as Tone | undefined) ?? 'quiet';
}

export function Status({ of, label }: { of: string; label?: string }): ReactNode {
  const tone = toneOf(of);
  return (
    <span className="badge" data-tone={tone}>
      <Icon name={tone} />
      {label ?? words(of)}
    </span>
  );
}

/** A status where there is no room for its word. It has a shape as well as a colour. */
export function StatusMark({ of }: { of: string }): ReactNode {
  return (
    <span className="mark" data-tone={toneOf(of)} role="img" aria-label={words(of)} title={words(of)}>
      <Icon name={toneOf(of)} />
    </span>
  );
}
