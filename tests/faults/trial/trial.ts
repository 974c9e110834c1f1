import { createToken, type Role } from '@synod/contracts';
import { pause, sha256 } from '@synod/eventing';
import type { Activity, Load, Scene, Turn } from './activity.ts';
import { Checker } from './checker.ts';
import { checkHistories } from './history-check.ts';
import { Journal } from './journal.ts';
import { checkEntries, checkSpend, Follower, notingChanges, readLedger } from './ledger-check.ts';
import { Patience } from './patience.ts';
import { breaking, type Violation } from './rules.ts';
import { Client, type Subject } from './subject.ts';

export interface Verdict {
  violations: Violation[];
  counts: Record<string, number>;
  /** Stands for all that clients were told, and so shows whether a replay went the same way. */
  digest: string;
}

/** Puts a Synod under load while it is harmed, lets it recover, and checks what is left. */
export async function runTrial(subject: Subject, loads: Load[]): Promise<Verdict> {
  const { clock } = subject;
  const journal = new Journal();
  const mended = new AbortController();
  const over = new AbortController();
  const noting = notingChanges(subject, journal);
  const admin = new Client(noting, subject.adminToken);
  const clients = [admin];
  const patience = (dueMs = 0): Patience =>
    new Patience(clock, mended.signal, dueMs + subject.patienceMs, subject.onLongWait);
  const checker = new Checker(admin, patience);

  async function clientOf(role: Role): Promise<Client> {
    const { token } = await admin.call(createToken, { name: `${role}-${clients.length}`, roles: [role] });
    const client = new Client(noting, token, over.signal);
    clients.push(client);
    return client;
  }

  async function repeatUntil(signal: AbortSignal, turn: Turn): Promise<void> {
    while (!signal.aborted) {
      await turn().catch((error: Error) => {
        if (!over.signal.aborted) journal.surprises.push(error.message);
        return pause(clock, 1000);
      });
    }
  }

  const scene: Scene = { subject, journal, checker, admin, clientOf, patience };
  const activities: Activity[] = [];
  for (const load of loads) activities.push(await load(scene));
  const follower = new Follower();
  const asking = activities.flatMap(({ asking = [] }) =>
    asking.map((turn) => repeatUntil(mended.signal, turn)),
  );
  const serving = [
    ...activities.flatMap(({ serving = [] }) => serving),
    () => follower.turn(admin, 2000),
  ].map((turn) => repeatUntil(over.signal, turn));
  const found: Violation[][] = [];
  try {
    await subject.harm().finally(() => mended.abort());
    await Promise.all(asking);
    found.push(...(await Promise.all(activities.map((activity) => activity.settle?.() ?? []))));
  } finally {
    over.abort();
  }
  await Promise.all(serving);

  const histories = await checker.histories();
  found.push(...(await Promise.all(activities.map((activity) => activity.check?.() ?? []))));
  const { entries, spend } = await readLedger(admin);
  await follower.turn(admin);
  await checker.checkEffects();
  await checker.checkViews(() => subject.rebuildViews());

  return {
    violations: [
      ...checkHistories(journal, histories),
      ...checker.violations,
      ...found.flat(),
      ...checkEntries(journal, entries, follower.entries),
      ...checkSpend(journal, histories, spend),
      ...breaking('coded errors', journal.surprises),
    ],
    counts: {
      ...Object.assign({}, ...activities.map((activity) => activity.counts())),
      'calls repeated': clients.reduce((sum, { repeats }) => sum + repeats, 0),
    },
    digest: sha256(JSON.stringify(journal)).slice(0, 12),
  };
}

export function describeVerdict({ counts, violations }: Verdict): string {
  const summary = Object.entries(counts).map(([what, count]) => `${count} ${what}`);
  const byRule = new Map<string, string[]>();
  for (const { rule, what } of violations) byRule.set(rule, [...(byRule.get(rule) ?? []), what]);
  const lines = [...byRule].map(
    ([rule, all]) => `  BROKEN ${rule} (${all.length}): ${[...new Set(all)].slice(0, 3).join(' ')}`,
  );
  return [summary.join(', '), ...lines].join('\n');
}
