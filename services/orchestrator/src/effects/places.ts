import pLimit, { type LimitFunction } from 'p-limit';

/** Lets only so many tasks run at once, and fewer of one organisation, so that it leaves room for the others. */
export class Places {
  private readonly limit: LimitFunction;
  private readonly byOrg = new Map<string, { limit: LimitFunction; tasks: number }>();

  constructor(private readonly most: { inAll: number; perOrg: number }) {
    this.limit = pLimit(most.inAll);
  }

  take<Result>(org: string, task: () => Promise<Result>): Promise<Result> {
    const lane = this.byOrg.get(org) ?? { limit: pLimit(this.most.perOrg), tasks: 0 };
    this.byOrg.set(org, lane);
    lane.tasks++;
    return lane
      .limit(() => this.limit(task))
      .finally(() => {
        if (--lane.tasks === 0) this.byOrg.delete(org);
      });
  }
}
