import { TransientMap } from '@synod/eventing';
import pLimit, { type LimitFunction } from 'p-limit';

/**
 * Lets only so many tasks run at once, fewer of one organisation, and fewer still of one of its lanes, so that each
 * leaves room for the others.
 */
export class Places {
  private readonly limit: LimitFunction;
  private readonly queues = new TransientMap<string, { limit: LimitFunction; tasks: number }>();

  constructor(private readonly most: { inAll: number; perOrg: number; perLane?: number }) {
    this.limit = pLimit(most.inAll);
  }

  take<Result>(org: string, task: () => Promise<Result>, lane?: string): Promise<Result> {
    const { perOrg, perLane = perOrg } = this.most;
    const inOrg = (): Promise<Result> => this.queue(org, perOrg, () => this.limit(task));
    return lane === undefined ? inOrg() : this.queue(`${org}/${lane}`, perLane, inOrg);
  }

  private queue<Result>(name: string, most: number, task: () => Promise<Result>): Promise<Result> {
    const queue = this.queues.get(name) ?? { limit: pLimit(most), tasks: 0 };
    this.queues.set(name, queue);
    queue.tasks++;
    return queue.limit(task).finally(() => {
      if (--queue.tasks === 0) this.queues.delete(name);
    });
  }
}
