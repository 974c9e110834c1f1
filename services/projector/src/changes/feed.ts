import {
  announceChanges,
  type Caller,
  hasRole,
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
  type Operation,
  type Output,
  randomHex,
  waitForChanges,
} from '@synod/contracts';
import { type Clock, type Environment, handle, handleMethod, type Route } from '@synod/eventing';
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

/** When one organisation's lists last changed. It is only in memory, so a cursor from elsewhere means "all of them". */
class Feed {
  private readonly epoch = randomHex(8);
  private count = 0;
  /** The count at the last change, by list and audience. */
  private readonly marks = new Map<string, number>();
  private readonly waiters = new Set<() => void>();

  record(changes: ListChange[]): void {
    this.count += 1;
    for (const { list, owner } of changes) {
      this.marks.set(`${list} admins`, this.count);
      this.marks.set(owner === undefined ? `${list} all` : `${list} of ${owner}`, this.count);
    }
    for (const wake of this.waiters) wake();
  }

  wait(clock: Clock, caller: Caller, question: Question, interrupted: AbortSignal): Promise<Answer> {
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
    const audiences = hasRole(caller, 'admin') ? ['admins'] : ['all', `of ${caller.principal}`];
    const changed = listName.options
      .filter((list) => lists.length === 0 || lists.includes(list))
      .filter((list) => READ_BY[list].roles.some((role) => hasRole(caller, role)))
      .filter((list) => audiences.some((audience) => (this.marks.get(`${list} ${audience}`) ?? 0) > seen));
    return { changed, cursor: `${this.epoch}.${this.count}` };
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
