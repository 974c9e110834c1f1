import {
  announceChanges,
  type Caller,
  type Input,
  type ListChange,
  type ListName,
  listApprovals,
  listArtifacts,
  listBoardNodes,
  listHarnesses,
  listName,
  listRuns,
  listSessions,
  listSubagentRuns,
  mayCall,
  type Operation,
  type Output,
  type Reach,
  randomHex,
  reachWith,
  waitForChanges,
} from '@synod/contracts';
import { type Clock, type Environment, handle, handleMethod, type Route, type Signal } from '@synod/eventing';
import { LRUCache } from 'lru-cache';

const FOLLOWED_ORGS = 10_000;

/** Whoever may call a list's operation may follow it. */
const READ_BY: Record<ListName, Operation> = {
  runs: listRuns,
  approvals: listApprovals,
  harnesses: listHarnesses,
  artifacts: listArtifacts,
  board: listBoardNodes,
  tasks: listSubagentRuns,
  sessions: listSessions,
};

type Question = Input<typeof waitForChanges>;
type Answer = Output<typeof waitForChanges>;

const [ANY_TEAM, SHARED] = ['*', '+'];

function markOf(list: ListName, team: string, owner = ''): string {
  return `${list} ${team} ${owner}`;
}

/** A change is marked for each kind of caller that may see it, so that a look costs nothing for other teams. */
function marksOf({ list, team, owner, shared }: ListChange): string[] {
  return [ANY_TEAM, shared ? SHARED : team]
    .filter((audience) => audience !== undefined)
    .flatMap((audience) => [markOf(list, audience), markOf(list, audience, owner)]);
}

function marksFor(caller: Caller, list: ListName): string[] {
  const within = ({ teams = [ANY_TEAM] }: Reach, owner?: string): string[] =>
    teams.map((team) => markOf(list, team, owner));
  // A worker lists artifacts only from a lease.
  const reach = reachWith(caller, list === 'artifacts' ? ['viewer'] : READ_BY[list].roles);
  return list === 'tasks' || list === 'sessions'
    ? [...within(reach, caller.principal), ...within(reachWith(caller, ['admin']))]
    : [...within(reach), markOf(list, SHARED)];
}

/** When one organisation's lists last changed. It is only in memory, so a cursor from elsewhere means "all of them". */
class Feed {
  private readonly epoch = randomHex(8);
  private count = 0;
  /** The count at the last change, by list and audience. */
  private readonly marks = new Map<string, number>();
  private readonly waiters = new Set<() => void>();

  record(changes: ListChange[]): void {
    this.count += 1;
    for (const change of changes) for (const mark of marksOf(change)) this.marks.set(mark, this.count);
    for (const wake of this.waiters) wake();
  }

  wait(clock: Clock, caller: Caller, question: Question, interrupted: Signal): Promise<Answer> {
    return new Promise((resolve) => {
      const answer = (): void => {
        cancel();
        this.waiters.delete(wake);
        interrupted.removeEventListener('abort', answer);
        resolve(this.look(caller, question));
      };
      const wake = (): void => void (this.look(caller, question).changed.length > 0 && answer());
      const cancel = clock.after(question.wait_ms ?? 0, answer);
      this.waiters.add(wake);
      interrupted.addEventListener('abort', answer);
      if (interrupted.aborted || !question.wait_ms) answer();
      else wake();
    });
  }

  private look(caller: Caller, { cursor = '', lists = [] }: Question): Answer {
    const [epoch, count] = cursor.split('.');
    const seen = epoch === this.epoch && Number(count) <= this.count ? Number(count) : -1;
    const latest = listName.options
      .filter((list) => mayCall(caller, READ_BY[list]))
      .map((list) => ({
        list,
        count: Math.max(0, ...marksFor(caller, list).map((mark) => this.marks.get(mark) ?? 0)),
      }));
    const changed = latest
      .filter(({ list, count }) => count > seen && (lists.length === 0 || lists.includes(list)))
      .map(({ list }) => list);
    // The cursor stands still while only other teams' lists change.
    return { changed, cursor: `${this.epoch}.${Math.max(0, seen, ...latest.map(({ count }) => count))}` };
  }
}

/** A caller that waits costs no read of any store, and an organisation that nobody follows takes no room. */
export function changeRoutes({ clock }: Environment): Route[] {
  const feeds = new LRUCache<string, Feed>({ max: FOLLOWED_ORGS, memoMethod: () => new Feed() });
  return [
    handle(waitForChanges, (question, { caller }, signals) =>
      feeds.memo(caller.org).wait(clock, caller, question, signals.interrupted()),
    ),

    handleMethod(announceChanges, async ({ org, changes }) => {
      feeds.peek(org)?.record(changes);
      return {};
    }),
  ];
}
